/** Rough costs, in vector instructions, by which a kernel chooses its vectors, its unrolling and its tiles. */
import { isFloat } from "../../../core/dtype.js";
import type { Address, Expr } from "../../../compiler/lower/index.js";
import { isMathFunction } from "../../math/index.js";
import { MIN_LANES, type Processor } from "../processor.js";
import { LONGEST_PICKED_STRIDE } from "../vector/memory.js";
import { orderOf, variesAlong } from "./evaluate.js";
import { NO_AXIS, type Vectoring } from "./loops.js";

/** For each four lanes: read by an index, from neighbouring cache lines, and from distant ones. */
const [INDEXED_COST, NEAR_COST, DISTANT_COST] = [16, 7, 12];
/** The stride at which each element has a cache line to itself. */
const DISTANT_STRIDE = 16;
const [MATH_COST, DIVISION_COST, INTEGER_DIVISION_COST] = [24, 4, 8];
/** Bodies up to these costs are written four times, and twice, to hide the loop's own work and their latency. */
const [LIGHT_BODY, MODERATE_BODY] = [16, 48];

/** Of reading or writing one vector. */
export function accessCost({ strides, dynamic }: Address, { axis, lanes }: Vectoring): number {
  const [stride, quads] = [Math.abs(strides[axis] ?? 0), lanes / MIN_LANES];
  if (dynamic && variesAlong(dynamic, axis)) return INDEXED_COST * quads;
  // A wider vector saves instructions, but asks as much of the caches.
  if (stride <= 1) return 1 + stride * quads;
  if (quads > 1 && stride <= LONGEST_PICKED_STRIDE) return stride * (2 + quads);
  return (stride < DISTANT_STRIDE ? NEAR_COST : DISTANT_COST) * quads;
}

function ownCost(expr: Expr, vectoring: Vectoring): number {
  if (expr.kind === "load") return accessCost(expr.address, vectoring);
  if (expr.kind !== "apply") return expr.kind === "literal" ? 0 : 1;
  if (isMathFunction(expr.fn)) return isFloat(expr.dtype) ? MATH_COST : INTEGER_DIVISION_COST;
  return expr.fn === "div" || expr.fn === "sqrt" ? DIVISION_COST : 1;
}

/** Of evaluating `root` at one vector. */
export const exprCost = (root: Expr, vectoring: Vectoring): number =>
  orderOf(root).reduce((cost, expr) => cost + ownCost(expr, vectoring) * (expr.dtype === "float64" ? 2 : 1), 0);

/** The work that one instruction comes to at each point, idle lanes included. It is 1 where four lanes are all busy. */
export const workPerPoint = (extents: readonly number[], { axis, lanes }: Vectoring): number =>
  axis === NO_AXIS ? MIN_LANES : (MIN_LANES * Math.ceil(extents[axis] / lanes)) / extents[axis];

/** The last of the cheapest. */
export function cheapest<T>(options: readonly T[], costOf: (option: T) => number): T {
  if (options.length === 1) return options[0];
  const costs = options.map(costOf);
  return options[costs.lastIndexOf(Math.min(...costs))];
}

/** Each width of vector along each of these axes, with the narrowest last. */
export function vectoringsOf(processor: Processor, axes: readonly number[]): Vectoring[] {
  if (axes.length === 0) return [{ axis: NO_AXIS, lanes: MIN_LANES }];
  const widths = [16, 8, 4].filter((lanes) => lanes <= processor.lanes);
  return axes.flatMap((axis) => widths.map((lanes) => ({ axis, lanes })));
}

/** How many vectors of this cost to handle in one iteration of a loop. */
export const unrolling = (cost: number): number => (cost <= LIGHT_BODY ? 4 : cost <= MODERATE_BODY ? 2 : 1);

/** The addresses that `root` loads from. */
export const addressesIn = (root: Expr): Address[] =>
  orderOf(root).flatMap((expr) => (expr.kind === "load" ? [expr.address] : []));
