/** Sums of floats, arranged so that nothing cancels, overflows or underflows on the way to a result that a float holds. */
import * as op from "../operations.js";
import { repeated, sizeOf, type Shape } from "../shape.js";
import type { Value } from "../trace.js";
import { formula } from "./formula.js";

type Axes = readonly number[];

export const countOf = (shape: Shape, axes: Axes): number => sizeOf(axes.map((axis) => shape[axis]));

/** A power of two, and so an exact factor, that keeps a sum of `count` finite terms finite. */
export const headroom = (count: number): number => 2 ** -Math.ceil(Math.log2(Math.max(count, 1)));

/** The sum of `x`, or of `x · y`, over `divisor`. */
function quotient(axes: Axes, divisor: number, x: Value, y?: Value): Value {
  const share = headroom(divisor || 1);
  const scaled = op.mul(x, share);
  return op.div(op.reduce("sum", y ? op.mul(scaled, y) : scaled, axes), divisor * share);
}

export const meanOf = /* @__PURE__ */ formula(([x], axes: Axes) => quotient(axes, countOf(x.shape, axes), x));

/** The power of two that brings a magnitude to where squares can be summed: 1 for all but the outer thirds of the exponents. */
export function safeScale(magnitude: Value): Value {
  const edge = magnitude.dtype === "float64" ? 2 ** 341 : 2 ** 42;
  const isTiny = op.apply("and", op.less(0, magnitude), op.less(magnitude, 1 / edge));
  const raised = op.select(isTiny, edge ** 2, op.seeded(1, magnitude.dtype));
  return op.select(op.less(edge, magnitude), edge ** -2, raised);
}

/** The greatest magnitude along the axes, which stay. It has no derivative. */
export const magnitudeOf = (x: Value, axes: Axes): Value =>
  op.keepAxes(op.reduce("max", op.apply("abs", op.stopGradient(x)), axes), x.shape, axes);

/** The first element along the axes, which stay. It has no derivative. */
function firstOf(x: Value, axes: Axes): Value {
  const rank = x.shape.length;
  const shape = x.shape.map((extent, axis) => (axes.includes(axis) ? Math.min(extent, 1) : extent));
  return op.slice(op.stopGradient(x), { starts: repeated(rank, 0), steps: repeated(rank, 1) }, shape);
}

/**
 * Half of each element's distance from the first one. Deviations do not depend on the origin, and from this one they
 * carry no rounding error of a common offset. The half keeps the distance between any two floats finite.
 */
const halfDistances = (x: Value, axes: Axes): Value => op.sub(op.mul(x, 0.5), op.mul(firstOf(x, axes), 0.5));

const centred = (x: Value, axes: Axes): Value => op.sub(x, op.keepAxes(meanOf([x], axes), x.shape, axes));

/** `(x - mean) / 2`. */
export const halfDeviations = (x: Value, axes: Axes): Value => centred(halfDistances(x, axes), axes);

/** `scale · (x - mean)`, and that scale with the axes kept. Neither their squares nor that of `scale · floor` leave the range. */
export function scaledDeviations(x: Value, axes: Axes, floor: op.Term = 0): { deviations: Value; scale: Value } {
  const halves = halfDistances(x, axes);
  const scale = safeScale(op.apply("maximum", magnitudeOf(halves, axes), floor));
  return { deviations: centred(op.mul(halves, op.mul(scale, 2)), axes), scale };
}

function freedomOf(x: Value, axes: Axes, ddof: number): number {
  const freedom = countOf(x.shape, axes) - ddof;
  return freedom > 0 ? freedom : NaN;
}

/**
 * Σ (x - mean)² = Σ (x - c)² - n (mean - c)² for any constant c. With the float nearest the mean for c, no element is
 * nearer, so at most a bit cancels. The terms are scaled by about 1 / √n, to keep their sum finite.
 */
export const varianceOf = /* @__PURE__ */ formula(([x], axes: Axes, ddof: number) => {
  const [count, freedom] = [countOf(x.shape, axes), freedomOf(x, axes, ddof)];
  if (count === 0) return quotient(axes, freedom, x);
  const [share, scale] = [headroom(2 * count), headroom(Math.sqrt(count))];
  const first = firstOf(x, axes);
  const distances = op.reduce("sum", op.sub(op.mul(x, share), op.mul(first, share)), axes);
  const [origin, halfWay] = [op.mul(op.reshape(first, distances.shape), 0.5), op.div(distances, 2 * count * share)];
  const halfCentre = op.stopGradient(op.add(origin, halfWay));
  const miss = op.mul(op.add(op.sub(origin, halfCentre), halfWay), 2 * scale);
  const deviations = op.mul(op.sub(x, op.keepAxes(op.mul(halfCentre, 2), x.shape, axes)), scale);
  const squares = op.reduce("sum", op.mul(deviations, deviations), axes);
  // miss², with its value dropped where that would give ∞ - ∞, and its derivatives kept.
  const fixed = op.stopGradient(miss);
  const value = op.select(op.less(squares, Infinity), op.mul(fixed, fixed), 0);
  const surplus = op.add(value, op.mul(op.sub(miss, fixed), op.add(miss, fixed)));
  return op.div(op.sub(squares, op.mul(surplus, count)), freedom * scale ** 2);
});

export const deviationOf = /* @__PURE__ */ formula(([x], axes: Axes, ddof: number) => {
  const { deviations, scale } = scaledDeviations(x, axes);
  const squares = op.reduce("sum", op.mul(deviations, deviations), axes);
  return op.div(op.apply("sqrt", op.div(squares, freedomOf(x, axes, ddof))), op.reshape(scale, squares.shape));
});

/** `Σ exp(x) - 1`, for an `x` whose greatest element is 0. That element's 1 stays out of the sum, where it would swamp the rest. */
export function excessOf(x: Value, axes: Axes): Value {
  const peaks = op.seeded(op.equal(x, 0), x.dtype);
  const rest = op.reduce("sum", op.sub(op.apply("exp", x), peaks), axes);
  return op.add(rest, op.sub(op.reduce("sum", peaks, axes), 1));
}

/** Any finite shift gives the same function, so the shift has no part in the derivative. */
export const logSumExpOf = /* @__PURE__ */ formula(([x], axes: Axes) => {
  const peak = op.reduce("max", op.realPart(op.stopGradient(x)), axes);
  const shift = op.convert(op.select(op.less(op.apply("abs", peak), Infinity), peak, 0), x.dtype);
  return op.add(op.apply("log1p", excessOf(op.sub(x, op.keepAxes(shift, x.shape, axes)), axes)), shift);
});
