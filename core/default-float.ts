/** The dtype of a float that is given none: float32, but float64 in a function of `cotangent/float64`. */
import type { FloatDType } from "./dtype.js";
import { dynamicVariable } from "./interruption.js";

/** The declarations of `cotangent/float64` are a copy in which this differs: see `scripts/float64-types.mjs`. */
export type DefaultFloat = "float32";
export type DefaultComplex = { float32: "complex64"; float64: "complex128" }[DefaultFloat];

const current = dynamicVariable<FloatDType>("float32");

export const defaultFloat = (): FloatDType => current.get();

export const withDefaultFloat = <T>(dtype: FloatDType, run: () => T): T => current.during(dtype, run);
