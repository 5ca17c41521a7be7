/** Gives routines functions of their own, and the entries by which threads share their tiles. */
import { range, repeated, sizeOf } from "../../../core/shape.js";
import { bytesIn, type Buffer, type Kernel } from "../../lower/index.js";
import { FunctionBuilder, type Callee, type Value } from "../assembly/function.js";
import type { ValueType } from "../assembly/instructions.js";
import type { ModuleBuilder } from "../assembly/module.js";
import { roundUp } from "../kernels/loops.js";
import { PARALLEL_WORK, WORK_PER_MICROSECOND, type Routine, type Schedule } from "../kernels/routine.js";
import { schedule } from "../kernels/schedule.js";
import { ARGUMENTS, JOB, THREAD } from "../runtime/address-map.js";
import { CACHE_LINE } from "./layout.js";

/** A kernel with fewer points calls the float functions, rather than holding a copy of each. */
const HOT_POINTS = 128;

/** A routine as a function of a tile, the scratch, each buffer and the partial results. */
interface Compiled {
  readonly callee: Callee;
  readonly tiles: number;
  readonly work: number;
  /** The export that threads run, if the routine is worth sharing. */
  readonly task: number | undefined;
}

/** It serves every kernel of the same signature. */
export interface CompiledKernel {
  readonly routines: readonly Compiled[];
  /** What it needs of the workspace: room for partial results, and after that each thread's scratch. */
  readonly partialBytes: number;
  readonly bytes: number;
}

/** An engine optimises only between calls, so a long first run gains from being one call for each tile. */
function routineFunction(
  module: ModuleBuilder,
  routine: Routine,
  buffers: readonly Buffer[],
  hot: boolean,
): FunctionBuilder {
  const fn = new FunctionBuilder(repeated<ValueType>(buffers.length + 2, "i32"));
  const [tile, scratch, ...pointers] = fn.params;
  const pointerOf = (buffer: Buffer): Value => pointers[buffers.indexOf(buffer)];
  const context = { module, fn, hot, scratch, pointerOf, cellOf: () => undefined };
  if (routine.attempt) {
    const exact = module.define(routineFunction(module, { ...routine, attempt: undefined }, buffers, hot));
    fn.when(routine.attempt(context, tile), () => fn.run(exact, ...fn.params));
  } else {
    routine.emit(context, tile);
  }
  return fn;
}

export function routineFunctions(
  module: ModuleBuilder,
  kernel: Kernel,
  { routines, partials }: Schedule,
  buffers: readonly Buffer[],
): FunctionBuilder[] {
  const taken = partials ? [...buffers, partials] : buffers;
  return routines.map((routine) => routineFunction(module, routine, taken, sizeOf(kernel.extents) >= HOT_POINTS));
}

const word = (fn: FunctionBuilder, base: Value, index: number): Value =>
  fn.load("i32.load", { base, delta: 4 * index });

/** A function of a thread's number that runs the tiles of its queue, then those left in the others, and counts them. */
function taskFunction(routine: Callee, buffers: number, scratchBytes: number): FunctionBuilder {
  const fn = new FunctionBuilder(["i32"], "i32");
  const done = fn.variable(0);
  const [thread] = fn.params;
  const [scratch, ...pointers] = range(buffers + 1).map((i) => word(fn, ARGUMENTS, i));
  const width = word(fn, 0, JOB.width);
  fn.loop(0, width, 1, (turn) => {
    const owner = fn.op("i32.rem_u", fn.add(thread, turn), width);
    const queue = fn.add(fn.times(owner, 4 * THREAD.words), 4 * THREAD.first);
    fn.doWhile((exitIf) => {
      const tile = fn.fetchAdd(fn.add(queue, 4 * THREAD.next), 1);
      exitIf(fn.op("i32.le_u", word(fn, queue, THREAD.end), tile));
      fn.run(routine, tile, fn.add(scratch, fn.times(thread, scratchBytes)), ...pointers);
      done.set(fn.add(done.get(), 1));
      return 1;
    });
  });
  fn.return(done.get());
  return fn;
}

export function compileKernel(
  module: ModuleBuilder,
  kernel: Kernel,
  buffers: readonly Buffer[],
  threads: number,
): CompiledKernel {
  const scheduled = schedule(kernel, threads);
  const partialBytes = scheduled.partials ? roundUp(bytesIn(scheduled.partials), CACHE_LINE) : 0;
  let bytes = partialBytes;
  const routines = routineFunctions(module, kernel, scheduled, buffers).map((fn, i): Compiled => {
    const { tiles, work, scratchBytes } = scheduled.routines[i];
    const [callee, share] = [module.define(fn), roundUp(scratchBytes, CACHE_LINE)];
    const width = work < PARALLEL_WORK ? 1 : Math.min(threads, tiles);
    bytes = Math.max(bytes, partialBytes + width * share);
    const task =
      width > 1 ? module.export(module.define(taskFunction(callee, fn.params.length - 2, share))) : undefined;
    return { callee, tiles, work, task };
  });
  return { routines, partialBytes, bytes };
}

/** `workspace` gives the address of a byte of the kernel's part of it. */
export function callKernel(
  module: ModuleBuilder,
  fn: FunctionBuilder,
  { routines, partialBytes, bytes }: CompiledKernel,
  pointers: readonly Value[],
  workspace: (offset: number) => Value,
): void {
  const args = [
    bytes > partialBytes ? workspace(partialBytes) : 0,
    ...pointers,
    ...(partialBytes > 0 ? [workspace(0)] : []),
  ];
  for (const { callee, tiles, work, task } of routines) {
    if (task === undefined) {
      fn.loop(0, tiles, 1, (tile) => fn.run(callee, tile, ...args));
    } else {
      args.forEach((arg, i) => fn.store("i32.store", { base: ARGUMENTS, delta: 4 * i }, arg));
      const micros = Math.min(Math.ceil(work / WORK_PER_MICROSECOND), 2 ** 30);
      fn.run(module.import("parallel", ["i32", "i32", "i32"]), task, tiles, micros);
    }
  }
}
