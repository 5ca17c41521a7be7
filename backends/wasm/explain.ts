import type { Explanation } from "../../core/backend.js";
import { showShape } from "../../core/shape.js";
import { allSteps, isKernel, planMemory, type Kernel, type Plan } from "../lower/index.js";
import { ModuleBuilder } from "./assembly/module.js";
import { showFunction } from "./assembly/text.js";
import { schedule } from "./kernels/schedule.js";
import { buffersOf, routineFunction } from "./program/routines.js";

/** A kernel's routines as functions of their own, although a small one is compiled into its caller. */
export function kernelSource(kernel: Kernel, threads: number): string {
  const [module, scheduled] = [new ModuleBuilder(), schedule(kernel, threads)];
  return scheduled.routines
    .map((routine) => {
      const fn = routineFunction(module, routine, buffersOf(kernel, scheduled));
      return `;; ${routine.tiles} ${routine.tiles === 1 ? "tile" : "tiles"}\n${showFunction(kernel.kind, fn)}`;
    })
    .join("\n");
}

export const explainPlan = (plan: Plan, threads: number): Explanation => ({
  backend: "wasm",
  kernels: allSteps(plan.steps)
    .filter(isKernel)
    .map((kernel) => ({
      name: `${kernel.kind} ${showShape(kernel.extents)}`,
      on: "wasm",
      source: kernelSource(kernel, threads),
    })),
  peakBytes: planMemory(plan).peakBytes,
});
