/** Elementwise functions that are a formula over the primitive ones. */
import { isComplex, isFloat, isInexact, STORED, type AnyDType } from "../dtype.js";
import { NDArray } from "../ndarray.js";
import type { Operand } from "../operand.js";
import * as op from "../operations.js";
import { checkOptions } from "../options.js";
import { range } from "../shape.js";
import type { Value } from "../trace.js";
import type { Binary, Mapped, Unary } from "../types/broadcast.js";
import type { Result } from "../types/verdict.js";
import { formula, onFloats, onInexact, onPromoted } from "./formula.js";
import { asOrdered, checkBroadcast, checkedBroadcast, checkedValue, onValue, storedAs } from "./promotion.js";

/**
 * 2 to the power `x`, which is exact at integers.
 * @example exp2(array([-1, 10])); // [0.5, 1024]
 */
export const exp2 = ((x: Operand) =>
  onInexact("exp2", [x], ([power]) =>
    isComplex(power.dtype) ? op.apply("exp", op.mul(power, Math.LN2)) : op.apply("pow", 2, power),
  )) as Unary<"float">;

/** Enough of the series of sin t / t for float64, up to t = π/2. */
const SINC_TERMS = 11;

/** Near 0 the quotient's derivatives would cancel, so there it is a series. Elsewhere sin πx = (-1)ⁿ sin π(x - n). */
const sincOf = /* @__PURE__ */ formula(([x]) => {
  const n = op.apply("round", x);
  const [isNear, angle] = [op.equal(n, 0), op.mul(op.sub(x, n), Math.PI)];
  const square = op.mul(angle, angle);
  const series = range(SINC_TERMS, 1).reduceRight(
    (tail, k) => op.sub(1, op.mul(op.mul(square, 1 / (2 * k * (2 * k + 1))), tail)),
    op.literal(1, x.dtype),
  );
  const [sine, half] = [op.mul(op.apply("sin", angle), 1 / Math.PI), op.mul(n, 0.5)];
  const signed = op.select(op.equal(op.apply("floor", half), half), sine, op.sub(0, sine));
  return op.select(isNear, series, op.div(signed, op.select(isNear, 1, x)));
});

/**
 * `sin(πx) / (πx)`, which is 1 at 0 and exactly 0 at the other integers.
 * @example sinc(array([0, 0.5, 1]));
 */
export const sinc = ((x: Operand) => onFloats("sinc", [x], sincOf)) as Unary<"realFloat", "sinc">;

/** Only its reciprocal tells -0 from 0. */
const withSignOf = /* @__PURE__ */ formula(([x, sign]) => {
  const [size, known] = [op.apply("abs", x), op.stopGradient(sign)];
  return op.select(op.apply("or", op.less(known, 0), op.less(op.div(1, known), 0)), op.neg(size), size);
});

/**
 * The magnitude of `a` with the sign of `b`, which counts as negative if it is -0.
 * @example copysign(array([1, -2]), -1); // [-1, -2]
 */
export const copysign = ((a: Operand, b: Operand) =>
  onFloats("copysign", [a, b], (values) => {
    checkBroadcast("copysign", values);
    return withSignOf(values);
  })) as Binary<"realFloat", "copysign">;

const truncatedRemainder = /* @__PURE__ */ formula(([a, b]) => {
  const isAgainst = op.apply("xor", op.less(a, 0), op.less(b, 0));
  if (isFloat(a.dtype)) return op.apply("mod", a, op.select(isAgainst, op.neg(b), b));
  // The least integer has no negative.
  const floored = op.apply("mod", a, b);
  return op.select(op.apply("and", isAgainst, op.apply("notEqual", floored, 0)), op.sub(floored, b), floored);
});

/**
 * The remainder of `a / b` with the sign of `a`, as JavaScript's `%` gives it. An integer divisor of 0 gives 0.
 * @example fmod(array([-5, 5]), 3); // [-2, 2]
 */
export const fmod = ((a: Operand, b: Operand) =>
  onPromoted("fmod", [a, b], (values) => {
    checkBroadcast("fmod", values);
    return truncatedRemainder(values.map((value) => asOrdered("fmod", value)));
  })) as Binary<"realCounting", "fmod">;

const partsOf = (x: Value): Value[] => (isComplex(x.dtype) ? [op.realPart(x), op.imagPart(x)] : [x]);

/**
 * Whether each element is infinite, of either sign or in either part.
 * @example isinf(array([1, -Infinity, NaN])); // [false, true, false]
 */
export const isinf = ((x: Operand) => {
  const value = checkedValue("isinf", x);
  if (!isInexact(value.dtype)) return new NDArray(op.zeros({ shape: value.shape, dtype: "bool" }));
  const flags = partsOf(value).map((part) => op.equal(op.apply("abs", part), Infinity));
  return new NDArray(flags.reduce((a, b) => op.apply("or", a, b)));
}) as Unary<"test">;

/** The options of `nanToNum`. */
export interface NanToNumOptions {
  /** What replaces NaN: 0 by default. */
  readonly nan?: Operand | undefined;
  /** What replaces infinity: the greatest finite value by default. */
  readonly posinf?: Operand | undefined;
  /** What replaces minus infinity: the least finite value by default. */
  readonly neginf?: Operand | undefined;
}

const replaced = /* @__PURE__ */ formula(([x, nan, posinf, neginf]) => {
  const finite = op.select(op.equal(x, Infinity), posinf, op.select(op.equal(x, -Infinity), neginf, x));
  return op.select(op.equal(x, x), finite, nan);
});

/**
 * `x` with finite numbers in place of NaN and the infinities.
 * @example nanToNum(array([NaN, Infinity, 2]), { posinf: 9 }); // [0, 9, 2]
 */
export function nanToNum<X extends Operand, G = unknown>(
  x: X,
  options?: NanToNumOptions,
): Result<Mapped<G, "nanToNum", "same", X>>;
export function nanToNum(x: Operand, options?: NanToNumOptions): NDArray {
  const given = checkOptions("nanToNum", options, ["nan", "posinf", "neginf"]);
  return onValue("nanToNum", x, (value) => {
    if (!isInexact(value.dtype)) return value;
    const parts = partsOf(value);
    const most = greatestFinite(parts[0].dtype);
    const { nan = 0, posinf = most, neginf = -most } = given;
    const fills = [nan, posinf, neginf].map((fill) => storedAs("nanToNum", fill, parts[0].dtype));
    for (const fill of fills) if (fill.shape.length > 0) checkedBroadcast("nanToNum", fill, value.shape);
    const [re, im] = parts.map((part) => replaced([part, ...fills]));
    return im ? op.apply("complex", re, im) : re;
  });
}

/** Found from the dtype's rounding: the last power of two that it holds, and then each lower bit that it holds too. */
function greatestFinite(dtype: AnyDType): number {
  const holds = (value: number): boolean => Number.isFinite(value) && STORED[dtype](value) === value;
  let most = 1;
  while (holds(2 * most)) most *= 2;
  for (let bit = most / 2; most + bit > most && holds(most + bit); bit /= 2) most += bit;
  return most;
}
