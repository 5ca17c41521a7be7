/** A small operation whose result is exact is interpreted, until it has cost as much as compiling it would. */
import { isFloat } from "../../core/dtype.js";
import type { Graph, Node } from "../../core/graph.js";
import { sizeOf } from "../../core/shape.js";
import { isMathFunction } from "../math/index.js";

/** Costs, counted in interpreted elements. */
const COMPILING = 16_000;
const ONE_CALL = 250;

function isExact({ op, inputs }: Node): boolean {
  const onFloats = inputs.some(({ dtype }) => isFloat(dtype));
  switch (op.name) {
    case "iota":
    case "convert":
    case "broadcast":
    case "transpose":
    case "pad":
    case "gather":
    case "sort":
      return true;
    case "elementwise":
      return !onFloats || !(isMathFunction(op.fn) || op.fn === "absorb");
    case "reduce":
    case "scatter":
      return !onFloats || !(op.combine === "sum" || op.combine === "prod");
    default:
      return false;
  }
}

export function callsToInterpret({ nodes }: Graph): number {
  if (nodes.length !== 1 || !isExact(nodes[0])) return 0;
  const [{ op, inputs, outputs }] = nodes;
  // A gather touches only what it gives, however large the whole.
  const touched = op.name === "gather" ? outputs : [...inputs, ...outputs];
  const elements = touched.reduce((most, { shape }) => Math.max(most, sizeOf(shape)), 0);
  return Math.floor(COMPILING / (ONE_CALL + elements * (op.name === "sort" ? 16 : 1)));
}
