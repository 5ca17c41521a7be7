/** The `"wasm"` backend: fused SIMD WebAssembly, generated at run time, on all cores. */
import {
  runWhenLoaded,
  type Backend,
  type BackendSource,
  type Executable,
  type Explanation,
} from "../../core/backend.js";
import { once } from "../../core/cache.js";
import type { Elements } from "../../core/dtype.js";
import type { Graph } from "../../core/graph.js";
import { HostStorage } from "../../core/tensor.js";
import { CPU_TARGET, lower, type Plan } from "../lower/index.js";
import { referenceBackend } from "../reference/index.js";
import { asCopy } from "./copies.js";
import { explainPlan } from "./explain.js";
import { callsToInterpret } from "./interpret.js";
import { Runner } from "./runner.js";
import type { Run } from "./runtime/machine.js";
import { detectPlatform } from "./runtime/platform.js";

const runner = new Runner(detectPlatform);

function interpretedAtFirst(graph: Graph, compiled: () => Run): Executable["run"] {
  const interpreted = once(() => referenceBackend.compile(graph));
  let callsLeft = callsToInterpret(graph);
  return (inputs) => {
    if (callsLeft === 0) return compiled()(inputs);
    callsLeft--;
    return interpreted().run(inputs);
  };
}

function compile(graph: Graph): Executable {
  const plan = once(() => lower(graph, CPU_TARGET));
  const run =
    asCopy(graph) ??
    interpretedAtFirst(
      graph,
      once(() => runner.prepare(plan())),
    );
  return {
    run: (inputs) => runWhenLoaded(inputs, graph.outputs.length, run),
    explain: () => explainPlan(plan(), runner.machine.threads),
  };
}

export const wasmBackend: Backend = { name: "wasm", compile };

export const wasmSource: BackendSource = {
  get: () => wasmBackend,
  // Running an empty plan shows that the engine gives a memory and compiles modules.
  open: async () => {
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
