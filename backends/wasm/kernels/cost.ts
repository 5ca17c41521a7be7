/** Rough costs, by which a kernel chooses its vector axis, its unrolling and its tiles. */
import { isFloat } from "../../../core/dtype.js";
import type { Address, Expr } from "../../lower/index.js";
import { isMathFunction } from "../../math/index.js";
import { LANES } from "../vector/lanes.js";
import { orderOf, variesAlong } from "./evaluate.js";
import { NO_AXIS, roundUp } from "./loops.js";

/** Of one vector along `axis`. */
export function accessCost({ strides, dynamic }: Address, axis: number): number {
  if (dynamic && variesAlong(dynamic, axis)) return 16;
  const stride = Math.abs(strides[axis] ?? 0);
  return stride === 0 ? 1 : stride === 1 ? 2 : stride < 16 ? 7 : 12;
}

function ownCost(expr: Expr, axis: number): number {
  if (expr.kind === "load") return accessCost(expr.address, axis);
  if (expr.kind !== "apply") return expr.kind === "literal" ? 0 : 1;
  if (isMathFunction(expr.fn)) return isFloat(expr.dtype) ? 24 : 8;
  return expr.fn === "div" || expr.fn === "sqrt" ? 4 : 1;
}

/** Of evaluating `root` at one vector along `axis`. */
export const exprCost = (root: Expr, axis: number): number =>
  orderOf(root).reduce((cost, expr) => cost + ownCost(expr, axis) * (expr.dtype === "float64" ? 2 : 1), 0);

/** How many lanes are spent on each point, once an axis is padded to whole vectors. */
export const padding = (extents: readonly number[], axis: number): number =>
  axis === NO_AXIS ? LANES : roundUp(extents[axis], LANES) / extents[axis];

/** The last of the cheapest. */
export function cheapestAxis(axes: readonly number[], costOf: (axis: number) => number): number {
  if (axes.length < 2) return axes[0] ?? NO_AXIS;
  const costs = axes.map(costOf);
  return axes[costs.lastIndexOf(Math.min(...costs))];
}

/** How many vectors of this cost to handle in one turn of a loop. */
export const unrolling = (cost: number): number => (cost <= 16 ? 4 : cost <= 48 ? 2 : 1);

/** The addresses that `root` loads from. */
export const addressesIn = (root: Expr): Address[] =>
  orderOf(root).flatMap((expr) => (expr.kind === "load" ? [expr.address] : []));
