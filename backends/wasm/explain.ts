import type { Explanation } from "../../core/backend.js";
import { showShape } from "../../core/shape.js";
import { allSteps, isKernel, planMemory, showKernel, type Kernel, type Plan } from "../../compiler/lower/index.js";
import { compileKernel } from "../cpu/program/kernel.js";
import { signatureOf } from "../cpu/program/signature.js";
import { wasmProcessor } from "./assembly/processor.js";
import { showFunction } from "./assembly/text.js";

/** A kernel's routines as functions of their own, although a small one is compiled into its caller. */
function kernelSource(kernel: Kernel, threads: number): string {
  const { routines } = compileKernel(kernel, signatureOf(kernel).buffers, wasmProcessor(threads));
  return [
    ...showKernel(kernel).map((line) => `;; ${line}`),
    ...routines.map(({ fn, tiles }) => `;; tiles: ${tiles}\n${showFunction(kernel.kind, fn)}`),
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
