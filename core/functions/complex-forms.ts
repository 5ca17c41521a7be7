/**
 * Functions of a complex z = x + iy that are written in other operations, and so need no rules of their own. The inverse
 * functions follow Kahan, "Branch cuts for complex elementary functions" (1987), in which nothing cancels or is squared.
 */
import { add, apply, convert, div, equal, imagPart, magnitude, mul, neg, realPart } from "../operations.js";
import { select, sub } from "../operations.js";
import type { Value } from "../trace.js";

export type ComplexForm = (z: Value) => Value;

const join = (re: Value, im: Value): Value => apply("complex", re, im);
const split = (z: Value): [Value, Value] => [realPart(z), imagPart(z)];

/** i conj(z). For an odd function f that is real on the real axis, -i f(iz) is f between two of these. */
const swapped = (z: Value): Value => join(imagPart(z), realPart(z));

/** c + z and c - z, with the sign of a zero y kept. */
const shifted = (c: number, z: Value): Value => join(add(realPart(z), c), imagPart(z));
const reflected = (c: number, z: Value): Value => join(sub(c, realPart(z)), neg(imagPart(z)));

const rootParts = (z: Value): [Value, Value] => split(apply("sqrt", z));

export function asin(z: Value): Value {
  const [[a, b], [c, d]] = [reflected(1, z), shifted(1, z)].map(rootParts);
  return join(apply("atan2", realPart(z), sub(mul(a, c), mul(b, d))), apply("asinh", sub(mul(a, d), mul(b, c))));
}

export function acos(z: Value): Value {
  const [[a, b], [c, d]] = [reflected(1, z), shifted(1, z)].map(rootParts);
  return join(mul(2, apply("atan2", a, c)), apply("asinh", sub(mul(c, b), mul(d, a))));
}

export function acosh(z: Value): Value {
  const [[a, b], [c, d]] = [shifted(-1, z), shifted(1, z)].map(rootParts);
  return join(apply("asinh", add(mul(a, c), mul(b, d))), mul(2, apply("atan2", b, c)));
}

export function atanh(z: Value): Value {
  const [[a, b], [c, d]] = [z, neg(z)].map((each) => split(apply("log1p", each)));
  return join(mul(0.5, sub(a, c)), mul(0.5, sub(b, d)));
}

export const asinh: ComplexForm = (z) => swapped(asin(swapped(z)));
export const atan: ComplexForm = (z) => swapped(atanh(swapped(z)));

const scaled = (z: Value, factor: number): Value => join(mul(realPart(z), factor), mul(imagPart(z), factor));

export const log2: ComplexForm = (z) => scaled(apply("log", z), Math.LOG2E);
export const log10: ComplexForm = (z) => scaled(apply("log", z), Math.LOG10E);

/** z / |z|, and 0 at 0. */
export function sign(z: Value): Value {
  const size = magnitude(z);
  return select(equal(size, 0), 0, div(z, convert(select(equal(size, 0), 1, size), z.dtype)));
}
