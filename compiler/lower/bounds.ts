/** Bounds on int32 values that follow from the graph alone. They spare most indices their range check. */
import { RANGES } from "../../core/dtype.js";
import { isRearrangement, type Op } from "../../core/primitive.js";
import type { ScalarFunction } from "../../core/scalar.js";

/** The least and the greatest value. `undefined` where nothing is known. */
export type Bounds = readonly [number, number] | undefined;

/** Functions whose extremes over a box lie at its corners. */
const AT_CORNERS: Partial<Record<ScalarFunction, (a: number, b: number) => number>> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  maximum: Math.max,
  minimum: Math.min,
};

/** The bounds of an operation's int32 result. */
export function boundsAfter(op: Op, [a, b]: readonly Bounds[]): Bounds {
  if (op.name === "literal") return [op.value, op.value];
  if (op.name === "iota") return [0, op.size - 1];
  if (isRearrangement(op) || op.name === "slice") return a;
  const f = op.name === "elementwise" ? AT_CORNERS[op.fn] : undefined;
  if (!f) return undefined;
  const corners = (a ?? RANGES.int32).flatMap((x) => (b ?? RANGES.int32).map((y) => f(x, y)));
  const [least, most] = [Math.min(...corners), Math.max(...corners)];
  return least >= RANGES.int32[0] && most <= RANGES.int32[1] ? [least, most] : undefined;
}

export const isWithin = (bounds: Bounds, size: number): boolean =>
  bounds !== undefined && bounds[0] >= 0 && bounds[1] < size;
