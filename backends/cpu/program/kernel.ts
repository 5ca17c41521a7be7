/** Gives each routine of a kernel a function of its own. */
import { repeated, sizeOf } from "../../../core/shape.js";
import { bytesIn, type Buffer, type Kernel } from "../../../compiler/lower/index.js";
import { FunctionBuilder, type Value } from "../code/function.js";
import type { ValueType } from "../code/operations.js";
import { roundUp } from "../kernels/loops.js";
import type { Routine } from "../kernels/routine.js";
import { schedule } from "../kernels/schedule.js";
import { CACHE_LINE, type Processor } from "../processor.js";

/** A kernel with fewer points calls the float functions, rather than holding a copy of each. */
const HOT_POINTS = 128;

export interface CompiledRoutine {
  /** Takes a tile, the thread's scratch, each buffer, and the partial results if the kernel has any. */
  readonly fn: FunctionBuilder;
  readonly tiles: number;
  readonly work: number;
  /** The most threads that it is worth sharing among, and the scratch that each takes. */
  readonly threads: number;
  readonly scratchBytes: number;
}

/** It serves every kernel of the same signature. */
export interface CompiledKernel {
  readonly routines: readonly CompiledRoutine[];
  /** What it needs of the workspace: room for partial results, and after that each thread's scratch. */
  readonly partialBytes: number;
  readonly bytes: number;
}

/** A Wasm engine optimises only between calls, so a long first run gains from being one call for each tile. */
function routineFunction(
  processor: Processor,
  routine: Routine,
  buffers: readonly Buffer[],
  hot: boolean,
): FunctionBuilder {
  const fn = new FunctionBuilder(processor, repeated<ValueType>(buffers.length + 2, "int"), routine.lanes);
  const [tile, scratch, ...pointers] = fn.params;
  const pointerOf = (buffer: Buffer): Value => pointers[buffers.indexOf(buffer)];
  const context = { fn, hot, scratch, pointerOf, cellOf: () => undefined };
  if (routine.attempt) {
    const exact = routineFunction(processor, { ...routine, attempt: undefined }, buffers, hot);
    fn.when(routine.attempt(context, tile), () => fn.run(exact, ...fn.params));
  } else {
    routine.emit(context, tile);
  }
  return fn;
}

/** `buffers` are those of the kernel's signature. */
export function compileKernel(kernel: Kernel, buffers: readonly Buffer[], processor: Processor): CompiledKernel {
  const scheduled = schedule(kernel, processor);
  const { partials } = scheduled;
  const [taken, hot] = [partials ? [...buffers, partials] : buffers, sizeOf(kernel.extents) >= HOT_POINTS];
  const routines = scheduled.routines.map((routine) => ({
    fn: routineFunction(processor, routine, taken, hot),
    tiles: routine.tiles,
    work: routine.work,
    threads: routine.work < processor.parallelWork ? 1 : Math.min(processor.threads, routine.tiles),
    scratchBytes: roundUp(routine.scratchBytes, CACHE_LINE),
  }));
  const partialBytes = partials ? roundUp(bytesIn(partials), CACHE_LINE) : 0;
  const scratchBytes = Math.max(...routines.map((routine) => routine.threads * routine.scratchBytes));
  return { routines, partialBytes, bytes: partialBytes + scratchBytes };
}
