/** Elementwise functions of two arrays, which are broadcast together and promoted to one dtype. */
import { isComplex, isInexact } from "../dtype.js";
import { DTypeError } from "../errors.js";
import { NDArray } from "../ndarray.js";
import { checkNumber, knownNumber, valueAs, type Operand } from "../operand.js";
import { apply, integerPower } from "../operations.js";
import type { Binary } from "../types/broadcast.js";
import { elementwise, truthOf } from "./elementwise.js";
import { commonDType, isWeak } from "./promotion.js";

/** `a + b`. Integers wrap, and two bools give their `or`. */
export const add = ((a: Operand, b: Operand) => elementwise("add", "add", [a, b])) as Binary<"same", "add">;

/** `a - b`. Integers wrap. */
export const sub = ((a: Operand, b: Operand) => elementwise("sub", "sub", [a, b])) as Binary<"signed", "sub">;

/** `a * b`. Integers wrap, and two bools give their `and`. */
export const mul = ((a: Operand, b: Operand) => elementwise("mul", "mul", [a, b])) as Binary<"same", "mul">;

/** `a / b`. Integers become float32; `floorDiv` keeps them whole. */
export const div = ((a: Operand, b: Operand) => elementwise("div", "div", [a, b])) as Binary<"float", "div">;

/** Beyond this, as in NumPy, repeated products are no more accurate than exp(b log a). */
const MOST_COMPLEX_FACTORS = 100;

/** `a` to the power `b`. An integer cannot be raised to a negative plain number. */
export const pow = ((a: Operand, b: Operand): NDArray => {
  const dtype = commonDType("pow", [a, b]);
  const exponent = knownNumber(b) ?? NaN;
  // A few products cost far less than a logarithm and an exponential, and keep a power of i exact.
  const isMultiplied = isComplex(dtype) ? Math.abs(exponent) <= MOST_COMPLEX_FACTORS : exponent >= 2 && exponent <= 4;
  if (!isWeak(a) && isMultiplied && Number.isInteger(exponent) && exponent !== 0) {
    const base = valueAs("pow", a, dtype);
    return new NDArray(integerPower(exponent < 0 ? apply("div", 1, base) : base, Math.abs(exponent)));
  }
  if (!isInexact(dtype)) {
    checkNumber(b, (power) => {
      if (power < 0)
        throw new DTypeError(`pow: cannot raise ${dtype} to the power ${power}; convert with astype first`);
    });
  }
  return elementwise("pow", "pow", [a, b]);
}) as Binary<"counting", "pow">;

/** The remainder of `floorDiv`, which has the sign of `b`. An integer divisor of 0 gives 0. */
export const mod = ((a: Operand, b: Operand) => elementwise("mod", "mod", [a, b])) as Binary<"realCounting", "mod">;

/** `a / b`, rounded down. An integer divisor of 0 gives 0. */
export const floorDiv = ((a: Operand, b: Operand) => elementwise("floorDiv", "floorDiv", [a, b])) as Binary<
  "realCounting",
  "floorDiv"
>;

/** The greater of each pair, or NaN if either is NaN. */
export const maximum = ((a: Operand, b: Operand) => elementwise("maximum", "maximum", [a, b])) as Binary<
  "ordered",
  "maximum"
>;

/** The lesser of each pair, or NaN if either is NaN. */
export const minimum = ((a: Operand, b: Operand) => elementwise("minimum", "minimum", [a, b])) as Binary<
  "ordered",
  "minimum"
>;

/** The angle of the point `(x, y)` = `(b, a)`, in radians from -π to π. */
export const atan2 = ((a: Operand, b: Operand) => elementwise("atan2", "atan2", [a, b])) as Binary<
  "realFloat",
  "atan2"
>;

/** `sqrt(a² + b²)`, with no overflow on the way. */
export const hypot = ((a: Operand, b: Operand) => elementwise("hypot", "hypot", [a, b])) as Binary<
  "realFloat",
  "hypot"
>;

/** `log(exp(a) + exp(b))`, with no overflow on the way. */
export const logaddexp = ((a: Operand, b: Operand) => elementwise("logaddexp", "logaddexp", [a, b])) as Binary<
  "realFloat",
  "logaddexp"
>;

/** Whether `a == b`. NaN equals nothing. */
export const equal = ((a: Operand, b: Operand) => elementwise("equal", "equal", [a, b])) as Binary<"test", "equal">;

/** Whether `a != b`. NaN differs from everything. */
export const notEqual = ((a: Operand, b: Operand) => elementwise("notEqual", "notEqual", [a, b])) as Binary<
  "test",
  "notEqual"
>;

/** Whether `a < b`. */
export const less = ((a: Operand, b: Operand) => elementwise("less", "less", [a, b])) as Binary<"comparison", "less">;

/** Whether `a <= b`. */
export const lessEqual = ((a: Operand, b: Operand) => elementwise("lessEqual", "lessEqual", [a, b])) as Binary<
  "comparison",
  "lessEqual"
>;

/** Whether `a > b`. */
export const greater = ((a: Operand, b: Operand) => elementwise("greater", "less", [a, b], true)) as Binary<
  "comparison",
  "greater"
>;

/** Whether `a >= b`. */
export const greaterEqual = ((a: Operand, b: Operand) =>
  elementwise("greaterEqual", "lessEqual", [a, b], true)) as Binary<"comparison", "greaterEqual">;

/** Whether both are true. Any number but zero is true. */
export const logicalAnd = ((a: Operand, b: Operand) =>
  elementwise("logicalAnd", "and", [truthOf("logicalAnd", a), truthOf("logicalAnd", b)])) as Binary<
  "logical",
  "logicalAnd"
>;

/** Whether either is true. Any number but zero is true. */
export const logicalOr = ((a: Operand, b: Operand) =>
  elementwise("logicalOr", "or", [truthOf("logicalOr", a), truthOf("logicalOr", b)])) as Binary<"logical", "logicalOr">;

/**
 * Whether just one is true. Any number but zero is true.
 * @example logicalXor(array([true, true]), array([true, false])); // [false, true]
 */
export const logicalXor = ((a: Operand, b: Operand) =>
  elementwise("logicalXor", "xor", [truthOf("logicalXor", a), truthOf("logicalXor", b)])) as Binary<
  "logical",
  "logicalXor"
>;

/** `a & b`, on integers or bools. */
export const bitwiseAnd = ((a: Operand, b: Operand) => elementwise("bitwiseAnd", "and", [a, b])) as Binary<
  "bitwise",
  "bitwiseAnd"
>;

/** `a | b`, on integers or bools. */
export const bitwiseOr = ((a: Operand, b: Operand) => elementwise("bitwiseOr", "or", [a, b])) as Binary<
  "bitwise",
  "bitwiseOr"
>;

/** `a ^ b`, on integers or bools. */
export const bitwiseXor = ((a: Operand, b: Operand) => elementwise("bitwiseXor", "xor", [a, b])) as Binary<
  "bitwise",
  "bitwiseXor"
>;

/** `a << b`. A count outside 0 to 31 shifts every bit out. */
export const leftShift = ((a: Operand, b: Operand) => elementwise("leftShift", "shiftLeft", [a, b])) as Binary<
  "shift",
  "leftShift"
>;

/** `a >> b`, keeping the sign of an int32. A count outside 0 to 31 shifts every bit out. */
export const rightShift = ((a: Operand, b: Operand) => elementwise("rightShift", "shiftRight", [a, b])) as Binary<
  "shift",
  "rightShift"
>;
