/** Continuous distributions. */
import { defaultFloat } from "../../core/default-float.js";
import { computeDTypeOf, type FloatDType, type HalfDType } from "../../core/dtype.js";
import { ShapeError } from "../../core/errors.js";
import { checkShape } from "../../core/functions/arguments.js";
import { bitwiseAnd, div, isfinite, log, maximum, onesLike, rightShift, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { checkOperand, valueAs, wrap, type Operand } from "../../core/operand.js";
import { checkOptions } from "../../core/options.js";
import { broadcastsTo, showShape, type Shape } from "../../core/shape.js";
import type { Filled } from "../../core/types/create.js";
import type { Checked, NoOptions, Options, Result } from "../../core/types/verdict.js";
import { specialised } from "../fused.js";
import { EPSILON, TINY } from "../precision.js";
import { checkChoice } from "../settings.js";
import { inverseErf } from "../special/inverse-erf.js";
import { checkKey, type Key } from "./keys.js";
import { wordPairs, words } from "./threefry.js";

export interface NormalOptions {
  /** `"float32"` by default, or that of a distribution's parameters. The two dtypes draw different numbers from one key. */
  readonly dtype?: FloatDType | undefined;
}

export interface RoundedOptions {
  /** `"float32"` by default. Normal halves are the float32 draw, rounded. Otherwise each dtype draws its own numbers. */
  readonly dtype?: FloatDType | HalfDType | undefined;
}

export interface UniformOptions extends RoundedOptions {
  /** The least value, 0 by default. It may be an array that broadcasts to the shape. */
  readonly min?: Operand | undefined;
  /** The upper end, 1 by default. */
  readonly max?: Operand | undefined;
}

export interface Draw {
  readonly shape: Shape;
  readonly dtype: FloatDType;
  /** What the result will be rounded to, if anything. */
  readonly half?: HalfDType;
}

export const checkDraw = (caller: string, shape: unknown, dtype: unknown = defaultFloat()): Draw => ({
  shape: checkShape(caller, shape),
  dtype: checkChoice(caller, "dtype", dtype, ["float32", "float64"]),
});

/** Runs `sample`, in float32 if a half is asked for. */
function rounded(caller: string, shape: unknown, given: unknown, sample: (draw: Draw) => NDArray): NDArray {
  const dtype = checkChoice(caller, "dtype", given ?? defaultFloat(), ["float32", "float64", "float16", "bfloat16"]);
  const draw = checkDraw(caller, shape, computeDTypeOf(dtype));
  return dtype === "float16" || dtype === "bfloat16" ? sample({ ...draw, half: dtype }).astype(dtype) : sample(draw);
}

/** Throws unless a distribution's parameter broadcasts to the shape that is drawn. */
export function checkFits<P extends { readonly shape: Shape }>(caller: string, parameter: P, shape: Shape): P {
  if (broadcastsTo(parameter.shape, shape)) return parameter;
  throw new ShapeError(
    `${caller}: cannot broadcast ${showShape(parameter.shape)} to ${showShape(shape)}; give the shape of the whole draw`,
  );
}

/** Uniform on [0, 1): the leading 23 or 52 bits, as a fraction. */
export function fractions({ shape, dtype }: Draw, key: NDArray): NDArray {
  if (dtype === "float32") return rightShift(words(key, shape), 9).astype("int32").astype(dtype).mul(EPSILON[dtype]);
  const [high, low] = wordPairs(key, shape);
  return high
    .astype(dtype)
    .mul(2 ** 20)
    .add(rightShift(low, 12).astype(dtype))
    .mul(EPSILON[dtype]);
}

export const gumbels = (draw: Draw, key: NDArray): NDArray =>
  log(log(maximum(fractions(draw, key), TINY[draw.dtype])).neg()).neg();

/** JAX takes the bits of a half's fraction from the top of the lowest two bytes, or of the lowest one. */
const HALF_BITS = { float16: { taken: 16, kept: 10 }, bfloat16: { taken: 8, kept: 7 } };

/** Fractions that the result holds exactly, so that none rounds up to 1. */
function heldFractions(draw: Draw, key: NDArray): NDArray {
  if (!draw.half) return fractions(draw, key);
  const { taken, kept } = HALF_BITS[draw.half];
  const bits = rightShift(bitwiseAnd(words(key, draw.shape), 2 ** taken - 1), taken - kept);
  return bits.astype(draw.dtype).mul(2 ** -kept);
}

const drawUniform = specialised((draw: Draw, key: NDArray, min: NDArray, max: NDArray): NDArray => {
  // Where the span overflows, half of it does not.
  const unit = where(isfinite(max.sub(min)), onesLike(min), 0.5);
  const least = min.mul(unit);
  return maximum(min, heldFractions(draw, key).mul(max.mul(unit).sub(least)).add(least).mul(div(1, unit)));
});

/**
 * Uniform values from `min` up to `max`, which rounding can reach, as in JAX. They are differentiable in both.
 * @example random.uniform(random.key(0), [2, 3], { min: -1, max: 1 });
 */
export function uniform<const S extends Shape | number = [], const O extends UniformOptions = NoOptions, G = unknown>(
  key: Key,
  shape?: Checked<S, Filled<G, "random.uniform", S, O>>,
  options?: Options<G, "random.uniform", O, UniformOptions>,
): Result<Filled<G, "random.uniform", S, O>>;
export function uniform(key: Key, shape: Shape | number = [], options?: UniformOptions): NDArray {
  const caller = "random.uniform";
  const { min = 0, max = 1, dtype } = checkOptions(caller, options, ["min", "max", "dtype"]);
  return rounded(caller, shape, dtype, (draw) => {
    const bound = (name: string, x: Operand): NDArray =>
      checkFits(caller, wrap(valueAs(caller, checkOperand(caller, x, name), draw.dtype)), draw.shape);
    return drawUniform(draw, checkKey(caller, key), bound("min", min), bound("max", max));
  });
}

export const drawNormal = specialised((draw: Draw, key: NDArray): NDArray => {
  const nextAfterMinusOne = EPSILON[draw.dtype] / 2 - 1;
  return inverseErf(fractions(draw, key).mul(2).add(nextAfterMinusOne)).mul(Math.SQRT2);
});

/**
 * Standard normal values.
 * @example random.normal(random.key(0), [4]);
 */
export function normal<const S extends Shape | number = [], const O extends RoundedOptions = NoOptions, G = unknown>(
  key: Key,
  shape?: Checked<S, Filled<G, "random.normal", S, O>>,
  options?: Options<G, "random.normal", O, RoundedOptions>,
): Result<Filled<G, "random.normal", S, O>>;
export function normal(key: Key, shape: Shape | number = [], options?: RoundedOptions): NDArray {
  const { dtype } = checkOptions("random.normal", options, ["dtype"]);
  return rounded("random.normal", shape, dtype, (draw) => drawNormal(draw, checkKey("random.normal", key)));
}
