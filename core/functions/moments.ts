/** Sums of floats, arranged so that nothing cancels, overflows or underflows on the way to a result that a float holds. */
import * as op from "../operations.js";
import { repeated, sizeOf, type Shape } from "../shape.js";
import type { Value } from "../trace.js";
import { formula } from "./formula.js";

type Axes = readonly number[];

export const countOf = (shape: Shape, axes: Axes): number => sizeOf(axes.map((axis) => shape[axis]));

/** More would make denormals of the least normal floats, which lose digits in silence, where overflow at least shows. */
const MOST_HEADROOM = 64;

/** A power of two, and so an exact factor, that keeps a sum of `count` terms finite, up to 64 times the greatest float. */
export const headroom = (count: number): number =>
  2 ** -Math.ceil(Math.log2(Math.min(Math.max(count, 1), MOST_HEADROOM)));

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

/**
 * The first element along the axes, which stay. Deviations do not depend on the origin, so it has no derivative, and
 * from this one they carry no rounding error of a common offset.
 */
function firstOf(x: Value, axes: Axes): Value {
  const rank = x.shape.length;
  const shape = x.shape.map((extent, axis) => (axes.includes(axis) ? Math.min(extent, 1) : extent));
  return op.slice(op.stopGradient(x), { starts: repeated(rank, 0), steps: repeated(rank, 1) }, shape);
}

/** `(x - mean) / 2`. The half keeps the distance between any two floats finite. */
export function halfDeviations(x: Value, axes: Axes): Value {
  const halves = op.sub(op.mul(x, 0.5), op.mul(firstOf(x, axes), 0.5));
  return op.sub(halves, op.keepAxes(meanOf([halves], axes), x.shape, axes));
}

/** `scale · (x - mean)`, and that scale with the axes kept. Neither their squares nor that of `scale · floor` leave the range. */
export function scaledDeviations(x: Value, axes: Axes, floor: op.Term = 0): { deviations: Value; scale: Value } {
  const first = firstOf(x, axes);
  const reach = magnitudeOf(op.sub(x, first), axes);
  // Equal elements may be huge however small the floor is, so they are not scaled up.
  const scale = safeScale(op.select(op.equal(reach, 0), 0, op.apply("maximum", reach, floor)));
  const distances = op.sub(op.mul(x, scale), op.mul(first, scale));
  const mean = op.div(op.reduce("sum", distances, axes), countOf(x.shape, axes));
  return { deviations: op.sub(distances, op.keepAxes(mean, x.shape, axes)), scale };
}

function freedomOf(x: Value, axes: Axes, ddof: number): number {
  const freedom = countOf(x.shape, axes) - ddof;
  return freedom > 0 ? freedom : NaN;
}

/**
 * Σ (x - mean)² = Σ (x - c)² - n (mean - c)² for any constant c. With the float nearest the mean for c, no element is
 * nearer, so at most a bit cancels. Each deviation is scaled by the root of the headroom.
 */
export const varianceOf = /* @__PURE__ */ formula(([x], axes: Axes, ddof: number) => {
  const [count, freedom] = [countOf(x.shape, axes), freedomOf(x, axes, ddof)];
  if (count === 0) return quotient(axes, freedom, x);
  const [share, scale] = [headroom(2 * count), 2 ** Math.floor(Math.log2(headroom(count)) / 2)];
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
