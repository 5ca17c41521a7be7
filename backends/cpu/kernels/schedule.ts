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
