/** Elementwise functions of one array. Those that need floats turn integers and bools into float32. */
import { isFloat } from "../dtype.js";
import { NDArray } from "../ndarray.js";
import { checkOperand, valueAs, valueOf, type Operand } from "../operand.js";
import { full } from "../operations.js";
import type { ScalarFunction } from "../scalar.js";
import { refuseExtra } from "./arguments.js";
import { elementwise, truthOf } from "./elementwise.js";
import { dtypeOf } from "./promotion.js";

const unary = (fn: ScalarFunction, x: Operand): NDArray => elementwise(fn, fn, [x]);

const holdsFloats = (caller: string, x: Operand): boolean => isFloat(dtypeOf(checkOperand(caller, x)));
const holdsBools = (caller: string, x: Operand): boolean => dtypeOf(checkOperand(caller, x)) === "bool";

/** Integers and bools are whole already, and keep their dtype. */
const rounding = (fn: ScalarFunction, x: Operand): NDArray =>
  holdsFloats(fn, x) ? unary(fn, x) : new NDArray(valueOf(x));

/** `-x`. Integers wrap. */
export function neg(x: Operand): NDArray {
  return unary("neg", x);
}

/** The absolute value. */
export function abs(x: Operand): NDArray {
  return holdsBools("abs", x) ? new NDArray(valueOf(x)) : unary("abs", x);
}

/** -1, 0 or 1 by the sign of each element, and NaN for NaN. */
export function sign(x: Operand): NDArray {
  return unary("sign", x);
}

/** `x * x`. Bools become int32. */
export function square(x: Operand): NDArray {
  const factor = holdsBools("square", x) ? new NDArray(valueAs("square", x, "int32")) : x;
  return elementwise("square", "mul", [factor, factor]);
}

/** The square root. */
export function sqrt(x: Operand): NDArray {
  return unary("sqrt", x);
}

/** `1 / x`. */
export function reciprocal(x: Operand): NDArray {
  return elementwise("reciprocal", "div", [1, x]);
}

/** `e` to the power `x`. */
export function exp(x: Operand): NDArray {
  return unary("exp", x);
}

/** `exp(x) - 1`, accurate near 0. */
export function expm1(x: Operand): NDArray {
  return unary("expm1", x);
}

/** The natural logarithm. */
export function log(x: Operand): NDArray {
  return unary("log", x);
}

/** `log(1 + x)`, accurate near 0. */
export function log1p(x: Operand): NDArray {
  return unary("log1p", x);
}

/** The logarithm to base 2. */
export function log2(x: Operand): NDArray {
  return unary("log2", x);
}

/** The logarithm to base 10. */
export function log10(x: Operand): NDArray {
  return unary("log10", x);
}

/** The sine of an angle in radians. */
export function sin(x: Operand): NDArray {
  return unary("sin", x);
}

/** The cosine of an angle in radians. */
export function cos(x: Operand): NDArray {
  return unary("cos", x);
}

/** The tangent of an angle in radians. */
export function tan(x: Operand): NDArray {
  return unary("tan", x);
}

/** The inverse sine, in radians. */
export function asin(x: Operand): NDArray {
  return unary("asin", x);
}

/** The inverse cosine, in radians. */
export function acos(x: Operand): NDArray {
  return unary("acos", x);
}

/** The inverse tangent, in radians. */
export function atan(x: Operand): NDArray {
  return unary("atan", x);
}

/** The hyperbolic sine. */
export function sinh(x: Operand): NDArray {
  return unary("sinh", x);
}

/** The hyperbolic cosine. */
export function cosh(x: Operand): NDArray {
  return unary("cosh", x);
}

/** The hyperbolic tangent. */
export function tanh(x: Operand): NDArray {
  return unary("tanh", x);
}

/** The inverse hyperbolic sine. */
export function asinh(x: Operand): NDArray {
  return unary("asinh", x);
}

/** The inverse hyperbolic cosine. */
export function acosh(x: Operand): NDArray {
  return unary("acosh", x);
}

/** The inverse hyperbolic tangent. */
export function atanh(x: Operand): NDArray {
  return unary("atanh", x);
}

/** The error function. */
export function erf(x: Operand): NDArray {
  return unary("erf", x);
}

/** The logarithm of the absolute value of the gamma function. */
export function lgamma(x: Operand): NDArray {
  return unary("lgamma", x);
}

/** Rounds down. */
export function floor(x: Operand): NDArray {
  return rounding("floor", x);
}

/** Rounds up. */
export function ceil(x: Operand): NDArray {
  return rounding("ceil", x);
}

/** Rounds to the nearest whole number, and halves to the even one. */
export function round(x: Operand): NDArray {
  refuseExtra("round", arguments, 1);
  return rounding("round", x);
}

/** Rounds toward zero. */
export function trunc(x: Operand): NDArray {
  return rounding("trunc", x);
}

/** Whether each element is NaN. */
export function isnan(x: Operand): NDArray {
  return elementwise("isnan", "notEqual", [x, x]);
}

/** Whether each element is neither infinite nor NaN. */
export function isfinite(x: Operand): NDArray {
  if (holdsFloats("isfinite", x)) return elementwise("isfinite", "less", [abs(x), Infinity]);
  return new NDArray(full({ shape: valueOf(x).shape, dtype: "bool" }, 1));
}

/** Whether each element is false or zero. */
export function logicalNot(x: Operand): NDArray {
  return elementwise("logicalNot", "not", [truthOf("logicalNot", x)]);
}
