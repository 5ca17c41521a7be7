/** The `"wasm"` backend: fused SIMD WebAssembly, generated at run time, on all cores. */
import type { BackendSource, Explanation } from "../../core/backend.js";
import type { Elements } from "../../core/dtype.js";
import { HostStorage } from "../../core/tensor.js";
import { hostBackend, type Engine } from "../host/index.js";
import type { Plan } from "../../compiler/lower/index.js";
import { explainPlan } from "./explain.js";
import { Runner } from "./runner.js";
import { detectPlatform } from "./runtime/platform.js";
import { expectWasm } from "./runtime/support.js";

const runner = new Runner(detectPlatform);

export const wasmEngine: Engine = {
  name: "wasm",
  device: () => `128-bit SIMD, threads: ${runner.machine.threads}`,
  load: (plan) => runner.prepare(plan),
  build: (plan) => runner.build(plan),
  runInBackground: (plan, inputs) => runner.runInBackground(plan, inputs),
  explain: (plan) => explainPlan(plan, runner.machine.threads),
};

export const wasmBackend = hostBackend(wasmEngine);

export const wasmSource: BackendSource = {
  // Small operations are interpreted at first, so without this a program would fail only once it had warmed up.
  get: () => {
    expectWasm("wasm");
    return wasmBackend;
  },
  // Running an empty plan shows that the engine gives a memory and compiles modules.
  open: async () => {
    expectWasm("wasm");
    runner.prepare({ inputs: [], steps: [], outputs: [] })([]);
    return wasmBackend;
  },
};

export interface CompiledPlan {
  /** Takes one array for each of the plan's inputs, and gives one for each output. An output may be an input. */
  run(inputs: readonly Elements[]): Elements[];
  explain(): Explanation;
}

/** Runs a plan that was lowered for any target: for the steps that another backend leaves to the CPU. */
export function compilePlan(plan: Plan): CompiledPlan {
  const run = runner.prepare(plan);
  return {
    run: (inputs) => run(inputs.map((elements) => new HostStorage(elements))).map((result) => result.peek()!),
    explain: () => explainPlan(plan, runner.machine.threads),
  };
}
