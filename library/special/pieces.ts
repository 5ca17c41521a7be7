/** What the special functions are put together from. */
import { checkBroadcast } from "../../core/functions/promotion.js";
import { abs, expm1, less, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { valueOf, wrap, type Operand } from "../../core/operand.js";
import { absorb } from "../../core/operations.js";
import { range } from "../../core/shape.js";
import { onFloats } from "../fused.js";

export const HALF_LOG_TWO_PI = Math.log(2 * Math.PI) / 2;

/** An elementwise function of floats that broadcast together. */
export const onElements = (
  caller: string,
  operands: readonly Operand[],
  f: (...floats: NDArray[]) => NDArray,
): NDArray =>
  onFloats(caller, operands, (...floats) => {
    checkBroadcast(caller, floats.map(valueOf));
    return f(...floats);
  });

/** The choice for the precision of `x`. */
export const byPrecision = <T>(x: NDArray, single: T, double: T): T => (x.dtype === "float64" ? double : single);

/** A tangent times a slope, in which zero absorbs NaN and infinity. */
export const sloped = (tangent: NDArray, slope: NDArray): NDArray => wrap(absorb(valueOf(tangent), valueOf(slope)));

/** `Σ cₖ xᵏ` by Horner's rule, for two coefficients or more. */
export function polynomial(x: NDArray, coefficients: readonly number[]): NDArray {
  const [leading, next, ...rest] = coefficients.toReversed();
  return rest.reduce((total: NDArray, coefficient) => total.mul(x).add(coefficient), x.mul(leading).add(next));
}

/** The first `count` coefficients of a series that starts at 1, from the ratio of each to the one before. */
export function coefficientsBy(count: number, ratio: (k: number) => number): number[] {
  let coefficient = 1;
  return [1, ...range(count - 1, 1).map((k) => (coefficient *= ratio(k)))];
}

/**
 * `f(x)` where the test holds, and `otherwise` elsewhere. There `f` is given the harmless point `safe`, so that neither
 * it nor its derivatives overflow on the way to a result that is dropped.
 */
export const piece = (
  test: NDArray,
  [x, safe]: readonly [NDArray, number],
  f: (x: NDArray) => NDArray,
  otherwise: Operand,
): NDArray => where(test, f(where(test, x, safe)), otherwise);

/** `eˣ - 1 - x`, by its series where that would cancel. */
export function expm1MinusX(x: NDArray): NDArray {
  const series = coefficientsBy(byPrecision(x, 6, 12), (k) => 1 / (k + 2));
  return piece(less(abs(x), 0.25), [x, 0], (s) => polynomial(s, series).mul(s).mul(s).mul(0.5), expm1(x).sub(x));
}
