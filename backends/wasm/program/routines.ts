/** Gives a routine a function of its own, and the entry by which threads share its tiles. */
import { range, repeated } from "../../../core/shape.js";
import { readsOf, writesOf, type Buffer, type Kernel } from "../../lower/index.js";
import { FunctionBuilder, type Callee, type Value } from "../assembly/function.js";
import type { ValueType } from "../assembly/instructions.js";
import type { ModuleBuilder } from "../assembly/module.js";
import type { Routine, Schedule } from "../kernels/routine.js";
import { ARGUMENTS, JOB, THREAD } from "../runtime/address-map.js";

/** The buffers whose addresses a kernel's routines take. */
export function buffersOf(kernel: Kernel, { partials }: Schedule): Buffer[] {
  const step = { ...kernel, onHost: false };
  return [...new Set([...readsOf(step), ...writesOf(step), ...(partials ? [partials] : [])])];
}

/**
 * A function of a tile, the scratch and each buffer. An engine optimises only between calls, so a long first run
 * gains from being many calls, and kernels that differ only in their buffers become one function.
 */
export function routineFunction(module: ModuleBuilder, routine: Routine, buffers: readonly Buffer[]): FunctionBuilder {
  const fn = new FunctionBuilder(repeated<ValueType>(buffers.length + 2, "i32"));
  const [tile, scratch, ...pointers] = fn.params;
  const pointerOf = (buffer: Buffer): Value => pointers[buffers.indexOf(buffer)];
  const context = { module, fn, hot: true, scratch, pointerOf, cellOf: () => undefined };
  if (routine.attempt) {
    const exact = module.define(routineFunction(module, { ...routine, attempt: undefined }, buffers));
    fn.when(routine.attempt(context, tile), () => fn.run(exact, ...fn.params));
  } else {
    routine.emit(context, tile);
  }
  return fn;
}

const word = (fn: FunctionBuilder, base: Value, index: number): Value =>
  fn.load("i32.load", { base, delta: 4 * index });

/** A function of the thread's number that runs tiles, from its own queue and then from each other one, until none is left. */
function taskFunction(kernel: Callee, buffers: number, scratchBytes: number): FunctionBuilder {
  const fn = new FunctionBuilder(["i32"]);
  const [thread] = fn.params;
  const [scratch, ...pointers] = range(buffers + 1).map((i) => word(fn, ARGUMENTS, i));
  const width = word(fn, 0, JOB.width);
  fn.loop(0, width, 1, (turn) => {
    const owner = fn.op("i32.rem_u", fn.add(thread, turn), width);
    const queue = fn.add(fn.times(owner, 4 * THREAD.words), 4 * THREAD.first);
    fn.doWhile((exitIf) => {
      const tile = fn.fetchAdd(fn.add(queue, 4 * THREAD.next), 1);
      exitIf(fn.op("i32.le_u", word(fn, queue, THREAD.end), tile));
      fn.run(kernel, tile, fn.add(scratch, fn.times(thread, scratchBytes)), ...pointers);
      return 1;
    });
  });
  return fn;
}

/** Runs all the tiles of `kernel` on the pool. `args` are the first thread's scratch, then the buffers. */
export function runInParallel(
  module: ModuleBuilder,
  fn: FunctionBuilder,
  kernel: Callee,
  { tiles, scratchBytes }: Pick<Routine, "tiles" | "scratchBytes">,
  args: readonly Value[],
): void {
  const task = module.export(module.define(taskFunction(kernel, args.length - 1, scratchBytes)));
  args.forEach((arg, i) => fn.store("i32.store", { base: ARGUMENTS, delta: 4 * i }, arg));
  fn.run(module.import("parallel", ["i32", "i32"]), task, tiles);
}
