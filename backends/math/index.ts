/** The float functions that hardware lacks or gets wrong, written once for every code generator. */
import type { Approximated } from "../../core/approximation.js";
import type { ScalarFunction } from "../../core/scalar.js";
import type { Arithmetic } from "./arithmetic.js";
import { cosh, exp, expm1, sinh, tanh } from "./exponential.js";
import { acosh, asinh, atanh, log, log10, log1p, log2, logaddexp } from "./logarithm.js";
import { cbrt, hypot, pow } from "./power.js";
import { Real, type Test } from "./real.js";
import { floorDiv, mod } from "./remainder.js";
import { roundBfloat16, roundFloat16 } from "./rounding.js";
import { erf, erfc, lgamma } from "./special.js";
import { acos, asin, atan, atan2, cos, sin, tan } from "./trigonometric.js";

export { HOST_FUNCTIONS, type Arithmetic, type FloatType, type HostFunction } from "./arithmetic.js";

const ALGORITHMS = {
  exp,
  expm1,
  log,
  log1p,
  log2,
  log10,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  tanh,
  asinh,
  acosh,
  atanh,
  erf,
  erfc,
  lgamma,
  cbrt,
  pow,
  atan2,
  hypot,
  logaddexp,
  mod,
  floorDiv,
  roundFloat16,
  roundBfloat16,
} satisfies Record<Approximated | "roundFloat16" | "roundBfloat16", (...operands: Real[]) => Real>;

export type MathFunction = keyof typeof ALGORITHMS;

export const isMathFunction = (fn: ScalarFunction): fn is MathFunction => Object.hasOwn(ALGORITHMS, fn);

/** Where a function's result does not depend on the other operand, even if that is NaN. */
const ABSORBS: Partial<Record<MathFunction, (a: Real, b: Real) => Test>> = {
  pow: (x, y) => x.equal(1).or(y.equal(0)),
  hypot: (a, b) => a.abs().equal(Infinity).or(b.abs().equal(Infinity)),
};

/** `fn`, where a clamp or a comparison might turn a NaN into a number. */
function keepingNaN(fn: MathFunction, operands: readonly Real[]): Real {
  const algorithm: (...operands: Real[]) => Real = ALGORITHMS[fn];
  const [absorbs, isNaN] = [ABSORBS[fn], operands.map((x) => x.isNaN()).reduce((a, b) => a.or(b))];
  if (!absorbs) return isNaN.select(NaN, algorithm(...operands));
  // Any number would do that absorbs nothing.
  const [a, b] = operands.map((x) => x.isNaN().select(2, x));
  return isNaN.and(absorbs(a, b).not()).select(NaN, algorithm(a, b));
}

/** Emits `fn` of float operands through `target`, and returns the result. */
export function emitMath<T, Mask>(target: Arithmetic<T, Mask>, fn: MathFunction, operands: readonly T[]): T {
  const algorithm: (...operands: Real[]) => Real = ALGORITHMS[fn];
  const reals = operands.map((name) => new Real(target, name));
  return (target.comparesLoosely ? keepingNaN(fn, reals) : algorithm(...reals)).name as T;
}
