/** Elementwise functions of one array. Those that need floats turn integers and bools into float32. */
import { isComplex, isInexact, isSigned, RANGES } from "../dtype.js";
import { DTypeError } from "../errors.js";
import { NDArray } from "../ndarray.js";
import { checkOperand, valueAs, valueOf, weaknessOf, type Operand } from "../operand.js";
import { full, imagPart, magnitude, realPart } from "../operations.js";
import type { ScalarFunction } from "../scalar.js";
import type { Mapped, Unary } from "../types/broadcast.js";
import type { Checked, Result } from "../types/verdict.js";
import { refuseExtra } from "./arguments.js";
import * as forms from "./complex-forms.js";
import { elementwise, truthOf } from "./elementwise.js";
import { dtypeOf } from "./promotion.js";

const unary = (fn: ScalarFunction, x: Operand): NDArray => elementwise(fn, fn, [x]);

/** A function that is no primitive on complex numbers. */
const unaryOr = (form: forms.ComplexForm, fn: ScalarFunction, x: Operand): NDArray =>
  isComplex(dtypeOf(checkOperand(fn, x))) ? new NDArray(form(valueOf(x))) : unary(fn, x);

const holdsFloats = (caller: string, x: Operand): boolean => isInexact(dtypeOf(checkOperand(caller, x)));
const holdsBools = (caller: string, x: Operand): boolean => dtypeOf(checkOperand(caller, x)) === "bool";

/** Integers and bools need no rounding, and keep their dtype. */
const rounding = (fn: ScalarFunction, x: Operand): NDArray =>
  holdsFloats(fn, x) ? unary(fn, x) : new NDArray(valueOf(x));

/** `-x`. Integers wrap. */
export const neg = ((x: Operand) => unary("neg", x)) as Unary<"signed", "neg">;

/** The absolute value, or the modulus of a complex number. */
export const abs = ((x: Operand) =>
  holdsBools("abs", x) ? new NDArray(valueOf(x)) : unaryOr(magnitude, "abs", x)) as Unary<"part">;

/** -1, 0 or 1 by the sign of each element, and NaN for NaN. A complex `z` gives `z / abs(z)`. */
export const sign = ((x: Operand) => unaryOr(forms.sign, "sign", x)) as Unary<"signed", "sign">;

/** `x * x`. Bools become int32. */
export const square = ((x: Operand) => {
  const factor = holdsBools("square", x) ? new NDArray(valueAs("square", x, "int32")) : x;
  return elementwise("square", "mul", [factor, factor]);
}) as Unary<"counting">;

/** The square root. */
export const sqrt = ((x: Operand) => unary("sqrt", x)) as Unary<"float">;

/**
 * The real cube root, which has the sign of `x`.
 * @example cbrt(array([-8, 27])); // [-2, 3]
 */
export const cbrt = ((x: Operand) => unary("cbrt", x)) as Unary<"realFloat", "cbrt">;

/** `1 / x`. */
export const reciprocal = ((x: Operand) => elementwise("reciprocal", "div", [1, x])) as Unary<"float">;

/** `e` to the power `x`. */
export const exp = ((x: Operand) => unary("exp", x)) as Unary<"float">;

/** `exp(x) - 1`, accurate near 0. */
export const expm1 = ((x: Operand) => unary("expm1", x)) as Unary<"float">;

/** The natural logarithm. */
export const log = ((x: Operand) => unary("log", x)) as Unary<"float">;

/** `log(1 + x)`, accurate near 0. */
export const log1p = ((x: Operand) => unary("log1p", x)) as Unary<"float">;

/** The logarithm to base 2. */
export const log2 = ((x: Operand) => unaryOr(forms.log2, "log2", x)) as Unary<"float">;

/** The logarithm to base 10. */
export const log10 = ((x: Operand) => unaryOr(forms.log10, "log10", x)) as Unary<"float">;

/** The sine of an angle in radians. */
export const sin = ((x: Operand) => unary("sin", x)) as Unary<"float">;

/** The cosine of an angle in radians. */
export const cos = ((x: Operand) => unary("cos", x)) as Unary<"float">;

/** The tangent of an angle in radians. */
export const tan = ((x: Operand) => unary("tan", x)) as Unary<"float">;

/** The inverse sine, in radians. */
export const asin = ((x: Operand) => unaryOr(forms.asin, "asin", x)) as Unary<"float">;

/** The inverse cosine, in radians. */
export const acos = ((x: Operand) => unaryOr(forms.acos, "acos", x)) as Unary<"float">;

/** The inverse tangent, in radians. */
export const atan = ((x: Operand) => unaryOr(forms.atan, "atan", x)) as Unary<"float">;

/** The hyperbolic sine. */
export const sinh = ((x: Operand) => unary("sinh", x)) as Unary<"float">;

/** The hyperbolic cosine. */
export const cosh = ((x: Operand) => unary("cosh", x)) as Unary<"float">;

/** The hyperbolic tangent. */
export const tanh = ((x: Operand) => unary("tanh", x)) as Unary<"float">;

/** The inverse hyperbolic sine. */
export const asinh = ((x: Operand) => unaryOr(forms.asinh, "asinh", x)) as Unary<"float">;

/** The inverse hyperbolic cosine. */
export const acosh = ((x: Operand) => unaryOr(forms.acosh, "acosh", x)) as Unary<"float">;

/** The inverse hyperbolic tangent. */
export const atanh = ((x: Operand) => unaryOr(forms.atanh, "atanh", x)) as Unary<"float">;

/** The error function. */
export const erf = ((x: Operand) => unary("erf", x)) as Unary<"realFloat", "erf">;

/** The logarithm of the absolute value of the gamma function. */
export const lgamma = ((x: Operand) => unary("lgamma", x)) as Unary<"realFloat", "lgamma">;

/** Rounds down. */
export const floor = ((x: Operand) => rounding("floor", x)) as Unary<"ordered", "floor">;

/** Rounds up. */
export const ceil = ((x: Operand) => rounding("ceil", x)) as Unary<"ordered", "ceil">;

/** Rounds to the nearest integer, and halves to the even one. */
export function round<X extends Operand, G = unknown>(
  x: Checked<X, Mapped<G, "round", "ordered", X>>,
): Result<Mapped<G, "round", "ordered", X>>;
export function round(x: Operand): NDArray {
  refuseExtra("round", arguments, 1);
  return rounding("round", x);
}

/** Rounds toward zero. */
export const trunc = ((x: Operand) => rounding("trunc", x)) as Unary<"ordered", "trunc">;

/** Whether each element is NaN. */
export const isnan = ((x: Operand) => elementwise("isnan", "notEqual", [x, x])) as Unary<"test">;

/** Whether each element is neither infinite nor NaN. */
export const isfinite = ((x: Operand) => {
  if (!holdsFloats("isfinite", x)) return new NDArray(full({ shape: valueOf(x).shape, dtype: "bool" }, 1));
  const parts = isComplex(dtypeOf(x)) ? [realPart, imagPart].map((part) => new NDArray(part(valueOf(x)))) : [x];
  return parts
    .map((part) => elementwise("isfinite", "less", [abs(part), Infinity]))
    .reduce((a, b) => elementwise("isfinite", "and", [a, b]));
}) as Unary<"test">;

/** Whether each element is false or zero. */
export const logicalNot = ((x: Operand) =>
  elementwise("logicalNot", "not", [truthOf("logicalNot", x)])) as Unary<"test">;

/**
 * `~x` on integers, and `logicalNot` on bools.
 * @example bitwiseNot(arange(2)); // [-1, -2]
 */
export const bitwiseNot = ((x: Operand) => {
  if (holdsBools("bitwiseNot", x)) return logicalNot(x);
  const dtype = dtypeOf(x);
  if (isInexact(dtype) && !weaknessOf(x)?.isInteger) {
    throw new DTypeError(
      `bitwiseNot: needs integers or bools, got ${typeof x === "number" ? x : dtype}; convert with astype`,
    );
  }
  return elementwise("bitwiseNot", "xor", [x, isSigned(dtype) ? -1 : RANGES[dtype][1]]);
}) as Unary<"bitwise", "bitwiseNot">;
