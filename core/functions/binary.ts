/** Elementwise functions of two arrays, which are broadcast together and promoted to one dtype. */
import { isFloat } from "../dtype.js";
import { DTypeError } from "../errors.js";
import { NDArray } from "../ndarray.js";
import { checkNumber, knownNumber, valueAs, type Operand } from "../operand.js";
import { elementwise, truthOf } from "./elementwise.js";
import { commonDType, isWeak } from "./promotion.js";

/** `a + b`. Integers wrap, and two bools give their `or`. */
export function add(a: Operand, b: Operand): NDArray {
  return elementwise("add", "add", [a, b]);
}

/** `a - b`. Integers wrap. */
export function sub(a: Operand, b: Operand): NDArray {
  return elementwise("sub", "sub", [a, b]);
}

/** `a * b`. Integers wrap, and two bools give their `and`. */
export function mul(a: Operand, b: Operand): NDArray {
  return elementwise("mul", "mul", [a, b]);
}

/** `a / b`. Integers become float32; `floorDiv` keeps them whole. */
export function div(a: Operand, b: Operand): NDArray {
  return elementwise("div", "div", [a, b]);
}

/** `a` to the power `b`. An integer cannot be raised to a negative plain number. */
export function pow(a: Operand, b: Operand): NDArray {
  const dtype = commonDType("pow", [a, b]);
  const exponent = knownNumber(b);
  if (!isWeak(a) && (exponent === 2 || exponent === 3 || exponent === 4)) {
    // A few products cost far less than a logarithm and an exponential.
    const base = new NDArray(valueAs("pow", a, dtype));
    const squared = mul(base, base);
    return exponent === 2 ? squared : mul(squared, exponent === 3 ? base : squared);
  }
  if (!isFloat(dtype)) {
    checkNumber(b, (power) => {
      if (power < 0)
        throw new DTypeError(`pow: cannot raise ${dtype} to the power ${power}; convert with astype first`);
    });
  }
  return elementwise("pow", "pow", [a, b]);
}

/** The remainder of `floorDiv`, which has the sign of `b`. An integer divisor of 0 gives 0. */
export function mod(a: Operand, b: Operand): NDArray {
  return elementwise("mod", "mod", [a, b]);
}

/** `a / b`, rounded down. An integer divisor of 0 gives 0. */
export function floorDiv(a: Operand, b: Operand): NDArray {
  return elementwise("floorDiv", "floorDiv", [a, b]);
}

/** The greater of each pair, or NaN if either is NaN. */
export function maximum(a: Operand, b: Operand): NDArray {
  return elementwise("maximum", "maximum", [a, b]);
}

/** The lesser of each pair, or NaN if either is NaN. */
export function minimum(a: Operand, b: Operand): NDArray {
  return elementwise("minimum", "minimum", [a, b]);
}

/** The angle of the point `(x, y)`, in radians from -π to π. */
export function atan2(y: Operand, x: Operand): NDArray {
  return elementwise("atan2", "atan2", [y, x]);
}

/** `sqrt(a² + b²)`, with no overflow on the way. */
export function hypot(a: Operand, b: Operand): NDArray {
  return elementwise("hypot", "hypot", [a, b]);
}

/** `log(exp(a) + exp(b))`, with no overflow on the way. */
export function logaddexp(a: Operand, b: Operand): NDArray {
  return elementwise("logaddexp", "logaddexp", [a, b]);
}

/** Whether `a == b`. NaN equals nothing. */
export function equal(a: Operand, b: Operand): NDArray {
  return elementwise("equal", "equal", [a, b]);
}

/** Whether `a != b`. NaN differs from everything. */
export function notEqual(a: Operand, b: Operand): NDArray {
  return elementwise("notEqual", "notEqual", [a, b]);
}

/** Whether `a < b`. */
export function less(a: Operand, b: Operand): NDArray {
  return elementwise("less", "less", [a, b]);
}

/** Whether `a <= b`. */
export function lessEqual(a: Operand, b: Operand): NDArray {
  return elementwise("lessEqual", "lessEqual", [a, b]);
}

/** Whether `a > b`. */
export function greater(a: Operand, b: Operand): NDArray {
  return elementwise("greater", "less", [a, b], true);
}

/** Whether `a >= b`. */
export function greaterEqual(a: Operand, b: Operand): NDArray {
  return elementwise("greaterEqual", "lessEqual", [a, b], true);
}

/** Whether both are true. Any number but zero is true. */
export function logicalAnd(a: Operand, b: Operand): NDArray {
  return elementwise("logicalAnd", "and", [truthOf("logicalAnd", a), truthOf("logicalAnd", b)]);
}

/** Whether either is true. Any number but zero is true. */
export function logicalOr(a: Operand, b: Operand): NDArray {
  return elementwise("logicalOr", "or", [truthOf("logicalOr", a), truthOf("logicalOr", b)]);
}

/** `a & b`, on integers or bools. */
export function bitwiseAnd(a: Operand, b: Operand): NDArray {
  return elementwise("bitwiseAnd", "and", [a, b]);
}

/** `a | b`, on integers or bools. */
export function bitwiseOr(a: Operand, b: Operand): NDArray {
  return elementwise("bitwiseOr", "or", [a, b]);
}

/** `a ^ b`, on integers or bools. */
export function bitwiseXor(a: Operand, b: Operand): NDArray {
  return elementwise("bitwiseXor", "xor", [a, b]);
}

/** `a << b`. A count outside 0 to 31 shifts every bit out. */
export function leftShift(a: Operand, b: Operand): NDArray {
  return elementwise("leftShift", "shiftLeft", [a, b]);
}

/** `a >> b`, keeping the sign of an int32. A count outside 0 to 31 shifts every bit out. */
export function rightShift(a: Operand, b: Operand): NDArray {
  return elementwise("rightShift", "shiftRight", [a, b]);
}
