/**
 * The integer functions that processors lack or leave undefined, written in those that all of them have: wrapping
 * arithmetic, bit operations, comparisons, shifts by 0 to 31, and unsigned division by a divisor other than 0.
 */
import { isSigned } from "../../core/dtype.js";
import type { ScalarFunction } from "../../core/scalar.js";
import type { Expressions } from "./expression.js";
import type { Expr } from "./plan.js";

type Expansion = (exprs: Expressions, a: Expr, b: Expr) => Expr;

const BITS = 32;

/** k, for a literal 2ᵏ. */
const exponentOf = (x: Expr): number | undefined =>
  x.kind === "literal" && x.value > 0 && (x.value & (x.value - 1)) === 0 ? BITS - 1 - Math.clz32(x.value) : undefined;

const isShiftCount = (e: Expressions, count: Expr): Expr => e.apply("equal", e.apply("and", count, -BITS), 0);

const unlessZero = (e: Expressions, divisor: Expr, value: Expr): Expr =>
  e.apply("select", e.apply("equal", divisor, 0), 0, value);

/** Divides the bits of two integers as uint32. A divisor of 0 counts as 1. */
function unsignedQuotient(e: Expressions, a: Expr, b: Expr): Expr {
  const divisor = e.apply("maximum", e.convert(b, "uint32"), 1);
  return e.convert(e.basic("floorDiv", e.convert(a, "uint32"), divisor), a.dtype);
}

/** The quotient rounded down, for a divisor other than 0. */
function quotient(e: Expressions, a: Expr, b: Expr): Expr {
  const shift = exponentOf(b);
  if (shift !== undefined) return e.apply("shiftRight", a, shift);
  if (!isSigned(a.dtype)) return unsignedQuotient(e, a, b);
  if (b.kind === "literal" && b.value > 0) {
    // For a negative a, floor(a / b) = ~(~a / b).
    const sign = e.apply("shiftRight", a, BITS - 1);
    return e.apply("xor", unsignedQuotient(e, e.apply("xor", a, sign), b), sign);
  }
  const [dividend, divisor] = [e.apply("abs", a), e.apply("abs", b)];
  const size = unsignedQuotient(e, dividend, divisor);
  const isExact = e.apply("equal", e.apply("mul", size, divisor), dividend);
  const below = e.apply("select", isExact, e.apply("neg", size), e.apply("xor", size, -1));
  return e.apply("select", e.apply("less", e.apply("xor", a, b), 0), below, size);
}

/** By squaring. A negative exponent leaves ±1 right, and makes 0 of any other base. */
function power(e: Expressions, base: Expr, exponent: Expr): Expr {
  let [product, square] = [e.literal(1, base.dtype), base];
  for (let bit = 0; bit < BITS; bit++, square = e.apply("mul", square, square)) {
    const isClear = e.apply("equal", e.apply("and", exponent, 1 << bit), 0);
    product = e.apply("mul", product, e.apply("select", isClear, 1, square));
  }
  if (!isSigned(base.dtype)) return product;
  const fraction = e.apply("select", e.apply("equal", e.apply("abs", base), 1), product, 0);
  return e.apply("select", e.apply("less", exponent, 0), fraction, product);
}

const shiftOrZero =
  (fn: "shiftLeft" | "shiftRight"): Expansion =>
  (e, a, count) =>
    e.apply("select", isShiftCount(e, count), e.basic(fn, a, e.apply("and", count, BITS - 1)), 0);

export const INTEGER_EXPANSIONS: Partial<Record<ScalarFunction, Expansion>> = {
  neg: (e, a) => e.apply("sub", 0, a),
  abs: (e, a) => (isSigned(a.dtype) ? e.apply("maximum", a, e.apply("neg", a)) : a),
  sign: (e, a) => e.apply("minimum", isSigned(a.dtype) ? e.apply("maximum", a, -1) : a, 1),
  floorDiv: (e, a, b) => unlessZero(e, b, quotient(e, a, b)),
  mod: (e, a, b) =>
    exponentOf(b) === undefined
      ? unlessZero(e, b, e.apply("sub", a, e.apply("mul", quotient(e, a, b), b)))
      : e.apply("and", a, e.apply("sub", b, 1)),
  pow: power,
  shiftLeft: shiftOrZero("shiftLeft"),
  shiftRight: (e, a, count) =>
    isSigned(a.dtype)
      ? e.basic("shiftRight", a, e.apply("select", isShiftCount(e, count), count, BITS - 1))
      : shiftOrZero("shiftRight")(e, a, count),
};
