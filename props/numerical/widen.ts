/** The same computation in double precision. */
import { silenced } from "../../core/effects.js";
import { isComplex, isFloat } from "../../core/dtype.js";
import type { Graph } from "../../core/graph.js";
import { convert, zeros } from "../../core/operations.js";
import { mapDefinition, type Op } from "../../core/primitive.js";
import type { ArrayType } from "../../core/shape.js";
import { bind, buildGraph, interpret, type Value } from "../../core/trace.js";
import { lazyRule, mapRule } from "../../transforms/custom-rules.js";

export const wideType = ({ shape, dtype }: ArrayType): ArrayType => ({
  shape,
  dtype: isFloat(dtype) ? "float64" : isComplex(dtype) ? "complex128" : dtype,
});

const wideValue = (value: Value): Value => convert(value, wideType(value).dtype);

/**
 * A `stopGradient` that is written in a rule is no part of the function, so differences must not hold its value still.
 * As the body of a custom function it stays unheld, and its rule still stops the derivative.
 */
function unheldStop(type: ArrayType): Op {
  const body = buildGraph([type], (operands) => bind({ name: "stopGradient" }, operands));
  const jvp = lazyRule(() => buildGraph([type, type], ([x]) => [...bind(op, [x]), zeros(type)]));
  const op: Op = { name: "call", label: "stopGradient", body, consts: 0, jvp };
  return op;
}

function widenOp(op: Op, [first]: readonly Value[], isInRule: boolean): Op {
  const widened = (graph: Graph, isRule = isInRule): Graph =>
    buildGraph(graph.inputs.map(wideType), (args) => inlineWide(graph, args, isRule));
  if ("dtype" in op) return { ...op, dtype: wideType({ shape: [], dtype: op.dtype }).dtype };
  if (op.name === "stopGradient" && isInRule) return unheldStop(first);
  if (op.name !== "call") return mapDefinition(op, (graph) => widened(graph));
  const [jvp, transpose] = [op.jvp, op.transpose].map((rule) => mapRule(rule, (graph) => widened(graph, true)));
  const identity = op.identity && `wide(${op.identity}, ${isInRule})`;
  return { ...op, body: widened(op.body), jvp, transpose, identity, claimable: undefined };
}

/** Copies a graph into the open trace with float64 wherever it has a lesser float, in its loops and custom rules too. */
export function inlineWide(graph: Graph, args: readonly Value[], isRule = false): Value[] {
  return interpret(silenced(graph), args.map(wideValue), ({ op }, operands) =>
    bind(widenOp(op, operands, isRule), operands).map(wideValue),
  );
}
