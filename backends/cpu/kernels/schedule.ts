/**
 * How each kind of kernel runs on a CPU.
 * - `map`: Vectors lie along the cheapest axis, and work that does not vary along a loop is done outside it.
 *   Transposes go in 64 × 64 tiles, through 4 × 4 blocks in registers.
 * - `reduce`: Vectors lie along whichever axis is contiguous, in several accumulators. Matrix-vector products are
 *   reductions.
 * - `contract`: A block of rows by vectors in registers, over packed panels. Transposes, batches and convolution
 *   patches are read through their strides, and the elementwise work that follows is done while the tile is in cache.
 *   Of a large `xᵀx`, half is computed.
 * - `scatter`: Linear in the updates. Whole rows move as vectors, and threads share them out by their target.
 * - `cumulate`: Separate sequences run in separate lanes.
 * - `sort`: Rows of up to 96 elements are ranked by comparing all pairs, and longer ones are sorted by radix. Both are
 *   stable.
 */
import type { Kernel } from "../../../compiler/lower/index.js";
import type { Processor } from "../processor.js";
import { scheduleContract } from "./contract.js";
import { cumulateRoutine } from "./cumulate.js";
import { mapRoutine } from "./map.js";
import { scheduleReduce } from "./reduce.js";
import type { Schedule } from "./routine.js";
import { scheduleScatter } from "./scatter.js";
import { sortRoutine } from "./sort.js";

/** The routines that carry out a kernel. */
export function schedule(kernel: Kernel, processor: Processor): Schedule {
  switch (kernel.kind) {
    case "map":
      return { routines: [mapRoutine(kernel, processor)] };
    case "reduce":
      return scheduleReduce(kernel, processor);
    case "contract":
      return scheduleContract(kernel, processor);
    case "scatter":
      return scheduleScatter(kernel, processor);
    case "cumulate":
      return { routines: [cumulateRoutine(kernel, processor)] };
    case "sort":
      return { routines: [sortRoutine(kernel, processor)] };
  }
}
