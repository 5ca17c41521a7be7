/** The modes of differentiation that a function allows: `customVjp` rules out one, and an unbounded `whileLoop` the other. */
import { silenced } from "../core/effects.js";
import { TraceError } from "../core/errors.js";
import { allNodes } from "../core/graph.js";
import { runsOf } from "../core/mask.js";
import { prune, pruneTo } from "../core/prune.js";
import { buildGraph, inline, type Closure } from "../core/trace.js";
import { forwardGraph } from "./forward/rules.js";
import { reverseGraph } from "./reverse/linearize.js";

/** The map that `derive` makes, with the arguments among its captured values as unknowns. */
function linearMap({ graph, captured }: Closure, derive: () => Closure["graph"]): Closure | undefined {
  try {
    const map = silenced(derive());
    if (allNodes(map).some(({ op }) => op.name === "adjoint")) return undefined;
    return { graph: map, captured: [...captured, ...graph.inputs.slice(captured.length)] };
  } catch (error) {
    if (error instanceof TraceError) return undefined;
    throw error;
  }
}

/** From the tangents of a closure's arguments to those of its outputs, if it has a forward derivative. */
export const tangentMap = (closure: Closure): Closure | undefined =>
  linearMap(closure, () => {
    const { inputs, outputs } = closure.graph;
    const present = inputs.map((_, i) => i >= closure.captured.length);
    const graph = forwardGraph(closure.graph, present);
    return pruneTo(
      graph,
      graph.outputs.map((_, i) => i >= outputs.length),
    ).graph;
  });

/** From the cotangents of its outputs to those of its arguments, if it has a reverse derivative. */
export const cotangentMap = (closure: Closure): Closure | undefined =>
  linearMap(closure, () => {
    const { inputs, outputs } = closure.graph;
    const { primal, backward } = reverseGraph(closure, outputs.length);
    return prune(
      buildGraph([...inputs, ...outputs], (all) => {
        const [primals, cotangents] = runsOf(all, inputs.length);
        return inline(backward, [...inline(primal, primals).slice(outputs.length), ...cotangents]);
      }),
    );
  });
