/** The same computation in double precision. */
import { once } from "../../core/cache.js";
import type { Graph } from "../../core/graph.js";
import { convert } from "../../core/operations.js";
import { mapSubgraphs, type Op } from "../../core/primitive.js";
import type { ArrayType } from "../../core/shape.js";
import { bind, buildGraph, interpret, type Value } from "../../core/trace.js";

export const wideType = ({ shape, dtype }: ArrayType): ArrayType => ({
  shape,
  dtype: dtype === "float32" ? "float64" : dtype,
});

const wideValue = (value: Value): Value => convert(value, wideType(value).dtype);

const widenGraph = (graph: Graph): Graph => buildGraph(graph.inputs.map(wideType), (args) => inlineWide(graph, args));

function widenOp(op: Op): Op {
  if ("dtype" in op) return op.dtype === "float32" ? { ...op, dtype: "float64" } : op;
  if (op.name === "custom") return { ...op, body: widenGraph(op.body), rule: once(() => widenGraph(op.rule())) };
  return op.name === "adjoint" ? { ...op, backward: widenGraph(op.backward) } : mapSubgraphs(op, widenGraph);
}

/** Copies a graph into the open trace with float64 wherever it has float32, in its loops and custom rules too. */
export function inlineWide(graph: Graph, args: readonly Value[]): Value[] {
  return interpret(graph, args.map(wideValue), ({ op }, operands) => bind(widenOp(op), operands).map(wideValue));
}
