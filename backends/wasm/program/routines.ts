/** Calls a kernel's routines, and makes the entries by which threads share their tiles. */
import { range } from "../../../core/shape.js";
import { FunctionBuilder, type Value } from "../../cpu/code/function.js";
import { WORK_PER_MICROSECOND } from "../../cpu/kernels/routine.js";
import type { CompiledKernel, CompiledRoutine } from "../../cpu/program/kernel.js";
import { ARGUMENTS, JOB, THREAD } from "../runtime/address-map.js";

const word = (fn: FunctionBuilder, base: Value, index: number): Value =>
  fn.load("int.load", { base, delta: 4 * index });

/** A function of a thread's number that runs the tiles of its queue, then those left in the others, and counts them. */
export function taskFunction({ fn: routine, scratchBytes }: CompiledRoutine): FunctionBuilder {
  const fn = new FunctionBuilder(routine.processor, ["int"]);
  const done = fn.variable(0);
  const [thread] = fn.params;
  const [scratch, ...pointers] = range(routine.params.length - 1).map((i) => word(fn, ARGUMENTS, i));
  const width = word(fn, 0, JOB.width);
  fn.loop(0, width, 1, (distance) => {
    const owner = fn.op("int.rem_u", fn.add(thread, distance), width);
    const queue = fn.add(fn.times(owner, 4 * THREAD.words), 4 * THREAD.first);
    fn.doWhile((exitIf) => {
      const tile = fn.fetchAdd(fn.add(queue, 4 * THREAD.next), 1);
      exitIf(fn.op("int.le_u", word(fn, queue, THREAD.end), tile));
      fn.run(routine, tile, fn.add(scratch, fn.times(thread, scratchBytes)), ...pointers);
      done.set(fn.add(done.get(), 1));
      return 1;
    });
  });
  fn.return(done.get());
  return fn;
}

/** `workspace` gives the address of a byte of the kernel's part of it, and `taskOf` the export that threads run. */
export function callKernel(
  fn: FunctionBuilder,
  { routines, partialBytes, bytes }: CompiledKernel,
  pointers: readonly Value[],
  workspace: (offset: number) => Value,
  taskOf: (routine: CompiledRoutine) => number,
): void {
  const args = [
    bytes > partialBytes ? workspace(partialBytes) : 0,
    ...pointers,
    ...(partialBytes > 0 ? [workspace(0)] : []),
  ];
  for (const routine of routines) {
    const { tiles, work, threads } = routine;
    if (threads === 1) {
      fn.loop(0, tiles, 1, (tile) => fn.run(routine.fn, tile, ...args));
    } else {
      args.forEach((arg, i) => fn.store({ base: ARGUMENTS, delta: 4 * i }, arg));
      fn.run("parallel", taskOf(routine), tiles, Math.min(Math.ceil(work / WORK_PER_MICROSECOND), 2 ** 30));
    }
  }
}
