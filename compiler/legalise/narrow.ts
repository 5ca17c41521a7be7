/**
 * Narrow dtypes are only moved and converted: arithmetic widens its operands and narrows its result. The conversions
 * fuse into the kernels around them, and each operation rounds, so a result does not depend on what was fused.
 */
import { computeDTypeOf, isNarrow } from "../../core/dtype.js";
import type { Graph } from "../../core/graph.js";
import { apply, convert, gather, scatter } from "../../core/operations.js";
import type { Op } from "../../core/primitive.js";
import { COMBINERS } from "../../core/scalar.js";
import { sizeOf } from "../../core/shape.js";
import { bind, buildGraph, interpret, type Value } from "../../core/trace.js";

const widened = (x: Value): Value => convert(x, computeDTypeOf(x.dtype));

const computes = (op: Op): boolean =>
  op.name === "elementwise" ||
  op.name === "contract" ||
  op.name === "sort" ||
  ("combine" in op && op.combine !== "set");

function bindWidening(op: Op, operands: readonly Value[]): readonly Value[] {
  const narrow = computes(op) && operands.find(({ dtype }) => isNarrow(dtype));
  if (!narrow) return bind(op, operands);
  const [x, update, ...indices] = operands;
  if (
    op.name === "scatter" &&
    op.combine !== "set" &&
    (op.unique || indices.every(({ shape }) => sizeOf(shape) === 1))
  ) {
    // Where no place is named twice, only the elements that change are widened.
    const combined = apply(COMBINERS[op.combine], widened(gather(x, indices, op)), widened(update));
    return [scatter("set", x, convert(combined, x.dtype), indices, op)];
  }
  const [result, ...order] = bind(op, operands.map(widened));
  return [result.dtype === "bool" ? result : convert(result, narrow.dtype), ...order];
}

/** The graphs that this one holds are left as they are. */
export const withoutNarrowArithmetic = (graph: Graph): Graph =>
  buildGraph(graph.inputs, (inputs) =>
    interpret<Value>(graph, inputs, ({ op }, operands) => bindWidening(op, operands)),
  );
