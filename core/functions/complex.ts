/** Making complex arrays and taking them apart. */
import { defaultFloat } from "../default-float.js";
import { complexDTypeOf, isComplex, realDTypeOf } from "../dtype.js";
import { DTypeError } from "../errors.js";
import { NDArray } from "../ndarray.js";
import { valueAs, type Operand } from "../operand.js";
import { apply, conjugate, imagPart, realPart } from "../operations.js";
import type { Binary, Unary } from "../types/broadcast.js";
import { asFloats, checkBroadcast, commonDType, inexact, onValue } from "./promotion.js";

/**
 * `re + i·im`, broadcast together: complex128 from float64, and else complex64.
 * @example complex(array([1, 2]), array([0, -1]));
 * @example complex(0, 1);
 */
export const complex = ((re: Operand, im: Operand) => {
  const common = commonDType("complex", [re, im], defaultFloat());
  if (isComplex(common)) throw new DTypeError(`complex: the parts must be real, got ${common}; take real or imag`);
  const parts = [re, im].map((part) => valueAs("complex", part, realDTypeOf(complexDTypeOf(inexact(common)))));
  checkBroadcast("complex", parts);
  return new NDArray(apply("complex", ...parts));
}) as Binary<"complex", "complex">;

/**
 * The real part. A real array is its own.
 * @example real(complex(3, 4)); // 3
 */
export const real = ((z: Operand) => onValue("real", z, realPart)) as Unary<"part">;

/**
 * The imaginary part, which is zero for a real array.
 * @example imag(complex(3, 4)); // 4
 */
export const imag = ((z: Operand) => onValue("imag", z, imagPart)) as Unary<"part">;

/**
 * The complex conjugate. A real array is its own.
 * @example conj(complex(3, 4));
 */
export const conj = ((z: Operand) => onValue("conj", z, conjugate)) as Unary<"same">;

/**
 * The angle from the positive real axis, in radians from -π to π.
 * @example angle(complex(0, 1)); // π / 2
 */
export const angle = ((z: Operand) =>
  onValue("angle", z, (value) => {
    const floats = asFloats(value);
    return apply("atan2", imagPart(floats), realPart(floats));
  })) as Unary<"floatPart">;
