import type { Explanation } from "../../core/backend.js";
import { showShape } from "../../core/shape.js";
import { allSteps, isKernel, planMemory, showKernel, type Kernel, type Plan } from "../lower/index.js";
import { ModuleBuilder } from "./assembly/module.js";
import { showFunction } from "./assembly/text.js";
import { schedule } from "./kernels/schedule.js";
import { routineFunctions } from "./program/routines.js";
import { signatureOf } from "./program/signature.js";

/** A kernel's routines as functions of their own, although a small one is compiled into its caller. */
function kernelSource(kernel: Kernel, threads: number): string {
  const scheduled = schedule(kernel, threads);
  const functions = routineFunctions(new ModuleBuilder(), kernel, scheduled, signatureOf(kernel).buffers);
  return [
    ...showKernel(kernel).map((line) => `;; ${line}`),
    ...functions.map((fn, i) => `;; tiles: ${scheduled.routines[i].tiles}\n${showFunction(kernel.kind, fn)}`),
  ].join("\n");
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
