import type { Kernel } from "../../lower/index.js";
import { scheduleContract } from "./contract.js";
import { cumulateRoutine } from "./cumulate.js";
import { mapRoutine } from "./map.js";
import { scheduleReduce } from "./reduce.js";
import type { Schedule } from "./routine.js";
import { scheduleScatter } from "./scatter.js";
import { sortRoutine } from "./sort.js";

/** The routines that carry out a kernel. */
export function schedule(kernel: Kernel, threads: number): Schedule {
  switch (kernel.kind) {
    case "map":
      return { routines: [mapRoutine(kernel)] };
    case "reduce":
      return scheduleReduce(kernel);
    case "contract":
      return scheduleContract(kernel, threads);
    case "scatter":
      return scheduleScatter(kernel, threads);
    case "cumulate":
      return { routines: [cumulateRoutine(kernel)] };
    case "sort":
      return { routines: [sortRoutine(kernel)] };
  }
}
