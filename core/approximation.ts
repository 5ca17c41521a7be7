import { isInteger, type AnyDType } from "./dtype.js";
import type { ScalarFunction } from "./scalar.js";

/** The float functions that each backend computes by an algorithm, so that their last bit is the backend's own. */
const APPROXIMATED = [
  ...(["exp", "expm1", "log", "log1p", "log2", "log10", "logaddexp", "pow", "cbrt", "hypot"] as const),
  ...([
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "atan2",
    "sinh",
    "cosh",
    "tanh",
    "asinh",
    "acosh",
    "atanh",
  ] as const),
  ...(["erf", "erfc", "lgamma", "mod", "floorDiv"] as const),
];

export type Approximated = (typeof APPROXIMATED)[number];

const approximated: ReadonlySet<ScalarFunction> = new Set(APPROXIMATED);

/**
 * Whether a function has one right result on operands of this dtype. Only then may JavaScript stand in for a kernel, as
 * in constant folding: otherwise a result would depend on whether a number was compiled in or passed in.
 */
export const hasOneResult = (fn: ScalarFunction, dtype: AnyDType): boolean => isInteger(dtype) || !approximated.has(fn);
