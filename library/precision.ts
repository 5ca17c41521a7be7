import { realDTypeOf, type AnyDType, type FloatDType } from "../core/dtype.js";

/** The gap between 1 and the next float. */
export const EPSILON = { float32: 2 ** -23, float64: 2 ** -52 } as const;

/** The least float that has full precision. */
export const TINY = { float32: 2 ** -126, float64: 2 ** -1022 } as const;

/** The float dtype in which arithmetic on an array, or on its parts, is done. */
export const floatDTypeOf = ({ dtype }: { readonly dtype: AnyDType }): FloatDType =>
  realDTypeOf(dtype) === "float64" ? "float64" : "float32";
