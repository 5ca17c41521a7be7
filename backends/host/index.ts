/** What the backends that compile for the CPU share: all that lies between a graph and the running of a plan. */
import {
  deferredStorages,
  runWhenLoaded,
  type Backend,
  type Executable,
  type Explanation,
  type Use,
} from "../../core/backend.js";
import { once } from "../../core/cache.js";
import type { Graph } from "../../core/graph.js";
import { nextMacrotask, sequencer } from "../../core/sequence.js";
import type { Storage } from "../../core/tensor.js";
import { CPU_TARGET, type Plan } from "../../compiler/lower/index.js";
import { lowerPrepared, prepare } from "../../compiler/passes.js";
import { explainNodes } from "../reference/index.js";
import { evaluateDirectly } from "./direct.js";
import { updatingInPlace } from "./in-place.js";
import { interpreted, isExact } from "./tiers.js";

/** Its inputs have all been peeked at. */
export type Run = Executable["run"];

/** What is particular to one such backend. */
export interface Engine {
  readonly name: Backend["name"];
  readonly device: () => string;
  /** The plan may write to an input, which then shares its elements with no other, and puts it back before it ends. */
  readonly load: (plan: Plan, use: Use) => Run;
  readonly explain: (plan: Plan, use: Use) => Explanation;
  /** Makes the first run of a plan quick, and leaves to other threads what it can. */
  readonly build: (plan: Plan) => Promise<void>;
  /** For a built plan that writes to no input, and inputs that have loaded. No later update may reach the call. */
  readonly runInBackground: (plan: Plan, inputs: readonly Storage[]) => Promise<readonly Storage[]>;
}

const inTurn = sequencer();

/** Runs the stages unless they once succeeded. The event loop runs between any two, of this program or of another. */
function inStages(...stages: readonly (() => unknown)[]): () => Promise<void> {
  let pending: Promise<void> | undefined;
  async function runAll(): Promise<void> {
    for (const stage of stages) await nextMacrotask().then(stage);
  }
  return () =>
    (pending ??= inTurn(runAll).catch((error: unknown) => {
      pending = undefined;
      throw error;
    }));
}

/** For tests that hold the kernels to account: whether work is ever left to JavaScript. */
export const TIERS = { interprets: true };

export function hostBackend(engine: Engine): Backend {
  function compile(graph: Graph, use: Use = "staged"): Executable {
    const first = interpreted(graph, backend);
    const target = { ...CPU_TARGET, isolatesSums: first?.isolatesSums === true };
    const prepared = once(() => prepare(graph, target));
    const compiled = once(() => updatingInPlace(prepared(), target, (plan) => engine.load(plan, use)));
    let callsLeft = first?.calls ?? 0;
    const isInterpreted = (): boolean => callsLeft > 0 && TIERS.interprets;
    const run: Run = (inputs) => {
      if (!isInterpreted()) return compiled().run(inputs);
      callsLeft--;
      return first!.run(inputs);
    };
    // This thread may read an argument while another runs, so there it is copied instead of updated in place.
    const copying = once(() => (compiled().isInPlace ? lowerPrepared(prepared(), target) : compiled().plan()));
    const buildCopying = inStages(prepared, copying, () => engine.build(copying()));
    const buildInPlace = inStages(() => engine.build(compiled().plan()));
    const runInBackground = async (inputs: readonly Storage[]): Promise<readonly Storage[]> => {
      await Promise.all([buildCopying(), ...inputs.map((input) => input.load())]);
      return engine.runInBackground(copying(), inputs);
    };
    return {
      async build() {
        await buildCopying();
        if (compiled().isInPlace) await buildInPlace();
        if (callsLeft < Infinity) callsLeft = 0;
      },
      runInBackground: (inputs) => deferredStorages(graph.outputs.length, runInBackground(inputs)),
      run: (inputs) => runWhenLoaded(inputs, graph.outputs.length, run),
      explain: () =>
        isInterpreted()
          ? explainNodes(graph, engine.name, (node) => (isExact(node) ? "reference" : engine.name))
          : engine.explain(compiled().plan(), use),
    };
  }

  const backend: Backend = {
    name: engine.name,
    device: engine.device,
    compile,
    evaluate: (op, operands) => (TIERS.interprets ? evaluateDirectly(op, operands) : undefined),
  };
  return backend;
}
