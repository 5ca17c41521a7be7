/** What the backends that compile for the CPU share: all that lies between a graph and the running of a plan. */
import { runWhenLoaded, type Backend, type Executable, type Explanation, type Use } from "../../core/backend.js";
import { once } from "../../core/cache.js";
import type { Graph } from "../../core/graph.js";
import { CPU_TARGET, type Plan } from "../../compiler/lower/index.js";
import { prepare } from "../../compiler/passes.js";
import { explainNodes } from "../reference/index.js";
import { evaluateDirectly } from "./direct.js";
import { updatingInPlace } from "./in-place.js";
import { interpreted, isExact } from "./tiers.js";

/** Its inputs have all been peeked at. */
export type Run = Executable["run"];

/** What is particular to one such backend. */
export interface Engine {
  readonly name: Backend["name"];
  /** The plan may write to an input, which then shares its elements with no other, and puts it back before it ends. */
  readonly load: (plan: Plan, use: Use) => Run;
  readonly explain: (plan: Plan, use: Use) => Explanation;
}

/** For tests that hold the kernels to account: whether work is ever left to JavaScript. */
export const TIERS = { interprets: true };

export function hostBackend(engine: Engine): Backend {
  function compile(graph: Graph, use: Use = "staged"): Executable {
    const first = interpreted(graph, backend);
    const target = { ...CPU_TARGET, isolatesSums: first?.isolatesSums === true };
    const compiled = once(() => updatingInPlace(prepare(graph, target), target, (plan) => engine.load(plan, use)));
    let callsLeft = first?.calls ?? 0;
    const isInterpreted = (): boolean => callsLeft > 0 && TIERS.interprets;
    const run: Run = (inputs) => {
      if (!isInterpreted()) return compiled().run(inputs);
      callsLeft--;
      return first!.run(inputs);
    };
    return {
      run: (inputs) => runWhenLoaded(inputs, graph.outputs.length, run),
      explain: () =>
        isInterpreted()
          ? explainNodes(graph, engine.name, (node) => (isExact(node) ? "reference" : engine.name))
          : engine.explain(compiled().plan(), use),
    };
  }

  const backend: Backend = {
    name: engine.name,
    compile,
    evaluate: (op, operands) => (TIERS.interprets ? evaluateDirectly(op, operands) : undefined),
  };
  return backend;
}
