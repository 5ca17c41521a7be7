/** Helpers for the rules of nodes that hold graphs. */
import { Graph, Variable } from "../core/graph.js";
import { mapSubgraphs, type Op } from "../core/primitive.js";
import { bind, buildGraph, type Closure, type Value } from "../core/trace.js";

/** Cuts a list into runs of these lengths, and the rest. */
export function runsOf<T>(items: readonly T[], ...lengths: readonly number[]): T[][] {
  let start = 0;
  return [...lengths.map((length) => items.slice(start, (start += length))), items.slice(start)];
}

/** The same graph with its inputs and outputs in another order. */
export const rearranged = (
  { inputs, nodes, outputs }: Graph,
  orderInputs: (inputs: readonly Variable[]) => readonly Variable[],
  orderOutputs: (outputs: readonly Variable[]) => readonly Variable[] = (same) => same,
): Graph => new Graph(orderInputs(inputs), nodes, orderOutputs(outputs));

/** A closure's graph with a leading input for each of `outer`, which holds all that it captured, and perhaps more. */
export const takingAll = (outer: readonly Value[], { graph, captured }: Closure): Graph =>
  rearranged(graph, (inputs) => [
    ...outer.map((value) => inputs[captured.indexOf(value)] ?? new Variable(value)),
    ...inputs.slice(captured.length),
  ]);

/** `op`, for graphs that take `count` more leading inputs, which stay the same throughout. */
export const withLeadingInputs = (op: Op, count: number): Op =>
  "consts" in op ? { ...op, consts: op.consts + count } : op;

/** Binds `op` with each of its graphs rebuilt by `rebuild`, which is also handed the `extra` values. */
export function bindWithExtra(
  op: Op,
  extra: readonly Value[],
  operands: readonly Value[],
  rebuild: (graph: Graph, extra: readonly Value[], inputs: readonly Value[]) => readonly Value[],
): readonly Value[] {
  const widened = mapSubgraphs(op, (graph) =>
    buildGraph([...extra, ...graph.inputs], (all) =>
      rebuild(graph, all.slice(0, extra.length), all.slice(extra.length)),
    ),
  );
  return bind(withLeadingInputs(widened, extra.length), [...extra, ...operands]);
}
