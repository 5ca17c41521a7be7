/** The derivative of each elementwise function, written once, as what each operand's tangent adds to the result's. */
import { absorb, add, apply, div, equal, less, literal, mul, neg, select, sub } from "../../core/operations.js";
import type { Term } from "../../core/operations.js";
import type { ScalarFunction } from "../../core/scalar.js";
import type { Value } from "../../core/trace.js";
import { digamma } from "./digamma.js";
import { times } from "./tangent.js";

/** The operands and the result. */
export interface Point {
  readonly x: Value;
  readonly y: Value;
  readonly out: Value;
}

export type Contribution = (tangent: Value, point: Point) => Value;

/** The tangent times a slope. */
const slope =
  (of: (point: Point) => Term): Contribution =>
  (tangent, point) =>
    times(tangent, of(point));

const same: Contribution = (tangent) => tangent;
const CONSTANT: readonly Contribution[] = [];

const sqrt = (x: Value): Value => apply("sqrt", x);
const oneMinusSquare = (x: Value): Value => mul(sub(1, x), add(1, x));
const gaussian = (height: number, x: Value): Value => mul(height, apply("exp", neg(mul(x, x))));
const orOne = (x: Value): Value => select(equal(x, 0), 1, x);

/** 1 where `a` is the greater, and a half at a tie. */
const share = (a: Value, b: Value): Value => select(less(b, a), 1, select(equal(a, b), 0.5, literal(0, a.dtype)));

/** a / (x² + y²), without overflow in the squares. */
function overSquaredNorm(a: Value, { x, y }: Point): Value {
  const norm = apply("hypot", x, y);
  return div(div(a, norm), norm);
}

/** eᵃ / (eᵃ + eᵇ), which is a half for equal infinities too. */
function weight(a: Value, b: Value): Value {
  const gap = sub(b, a);
  const areSameInfinity = apply("and", equal(a, b), apply("notEqual", gap, 0));
  return div(1, add(1, apply("exp", select(areSameInfinity, 0, gap))));
}

export const CONTRIBUTIONS: Record<ScalarFunction, readonly (Contribution | undefined)[]> = {
  neg: [neg],
  abs: [(t, { x }) => select(less(x, 0), neg(t), t)],
  sqrt: [slope(({ out }) => div(0.5, out))],
  cbrt: [slope(({ out }) => div(1 / 3, mul(out, out)))],
  exp: [slope(({ out }) => out)],
  expm1: [slope(({ x }) => apply("exp", x))],
  log: [slope(({ x }) => div(1, x))],
  log1p: [slope(({ x }) => div(1, add(1, x)))],
  log2: [slope(({ x }) => div(Math.LOG2E, x))],
  log10: [slope(({ x }) => div(Math.LOG10E, x))],
  sin: [slope(({ x }) => apply("cos", x))],
  cos: [slope(({ x }) => neg(apply("sin", x)))],
  tan: [slope(({ out }) => add(1, mul(out, out)))],
  asin: [slope(({ x }) => div(1, sqrt(oneMinusSquare(x))))],
  acos: [slope(({ x }) => div(-1, sqrt(oneMinusSquare(x))))],
  atan: [slope(({ x }) => div(1, add(1, mul(x, x))))],
  sinh: [slope(({ x }) => apply("cosh", x))],
  cosh: [slope(({ x }) => apply("sinh", x))],
  tanh: [slope(({ out }) => oneMinusSquare(out))],
  asinh: [slope(({ x }) => div(1, apply("hypot", x, 1)))],
  acosh: [slope(({ x }) => div(1, mul(sqrt(sub(x, 1)), sqrt(add(x, 1)))))],
  atanh: [slope(({ x }) => div(1, oneMinusSquare(x)))],
  erf: [slope(({ x }) => gaussian(2 / Math.sqrt(Math.PI), x))],
  erfc: [slope(({ x }) => gaussian(-2 / Math.sqrt(Math.PI), x))],
  lgamma: [slope(({ x }) => digamma(x))],
  add: [same, same],
  sub: [same, neg],
  mul: [slope(({ y }) => y), slope(({ x }) => x)],
  absorb: [slope(({ y }) => y), slope(({ x }) => x)],
  // -out / y rather than -x / y², whose square would underflow.
  div: [slope(({ y }) => div(1, y)), slope(({ y, out }) => neg(div(out, y)))],
  pow: [
    slope(({ x, y }) => absorb(y, apply("pow", x, sub(y, 1)))),
    slope(({ x, out }) => absorb(out, apply("log", orOne(x)))),
  ],
  mod: [same, slope(({ x, y }) => neg(apply("floorDiv", x, y)))],
  maximum: [slope(({ x, y }) => share(x, y)), slope(({ x, y }) => share(y, x))],
  minimum: [slope(({ x, y }) => share(y, x)), slope(({ x, y }) => share(x, y))],
  atan2: [slope((point) => overSquaredNorm(point.y, point)), slope((point) => neg(overSquaredNorm(point.x, point)))],
  hypot: [slope(({ x, out }) => div(x, orOne(out))), slope(({ y, out }) => div(y, orOne(out)))],
  logaddexp: [slope(({ x, y }) => weight(x, y)), slope(({ x, y }) => weight(y, x))],
  select: [undefined, (t, { x }) => select(x, t, 0), (t, { x }) => select(x, 0, t)],
  complex: [(t) => apply("complex", t, 0), (t) => apply("complex", 0, t)],
  real: [(t) => apply("real", t)],
  imag: [(t) => apply("imag", t)],
  sign: CONSTANT,
  floor: CONSTANT,
  ceil: CONSTANT,
  round: CONSTANT,
  trunc: CONSTANT,
  roundFloat16: [same],
  roundBfloat16: [same],
  floorDiv: CONSTANT,
  equal: CONSTANT,
  notEqual: CONSTANT,
  less: CONSTANT,
  lessEqual: CONSTANT,
  not: CONSTANT,
  and: CONSTANT,
  or: CONSTANT,
  xor: CONSTANT,
  shiftLeft: CONSTANT,
  shiftRight: CONSTANT,
};
