/** The frequency that each element of a spectrum stands for, and moving zero to the middle. */
import { defaultFloat, type DefaultFloat } from "../../core/default-float.js";
import type { FloatDType } from "../../core/dtype.js";
import { checkAxesOrAll, checkChoice } from "../../core/functions/arguments.js";
import { checkedValue } from "../../core/functions/promotion.js";
import { arange, div, less, mul, roll, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Operand } from "../../core/operand.js";
import { checkOptions } from "../../core/options.js";
import type { Half } from "../types/fft.js";
import { checkSetting, POSITIVE_COUNT } from "../settings.js";

export interface ShiftOptions {
  /** All of them, by default. */
  readonly axes?: number | readonly number[] | undefined;
}

export interface FrequencyOptions<D> {
  /** The time between samples. 1 by default. */
  readonly d?: Operand | undefined;
  readonly dtype?: D | undefined;
}

function shifted(caller: string, sign: number, x: NDArray, options: ShiftOptions | undefined): NDArray {
  const { shape } = checkedValue(caller, x);
  const axes = checkAxesOrAll(caller, checkOptions(caller, options, ["axes"]).axes, shape);
  return axes.reduce((y, axis) => roll(y, sign * (shape[axis] >> 1), { axis }), x);
}

/**
 * A spectrum with frequency zero moved to the middle.
 * @example fft.fftshift(array([0, 1, 2, -2, -1])); // [-2, -1, 0, 1, 2]
 */
export function fftshift<X extends NDArray>(x: X, options?: ShiftOptions): X {
  return shifted("fft.fftshift", 1, x, options) as X;
}

/** The inverse of `fftshift`, from which it differs where a length is odd. */
export function ifftshift<X extends NDArray>(x: X, options?: ShiftOptions): X {
  return shifted("fft.ifftshift", -1, x, options) as X;
}

function frequencies(
  caller: string,
  n: number,
  options: FrequencyOptions<FloatDType> | undefined,
  cycles: () => NDArray,
): NDArray {
  checkSetting(caller, "n", n, POSITIVE_COUNT);
  const { d = 1, dtype = defaultFloat() } = checkOptions(caller, options, ["d", "dtype"]);
  return div(cycles().astype(checkChoice(caller, "dtype", dtype, ["float32", "float64"])), mul(d, n));
}

/**
 * The frequency of each element of the spectrum of `n` samples, in cycles for each unit of `d`.
 * @example fft.fftfreq(4, { d: 0.5 }); // [0, 0.5, -1, -0.5]
 */
export function fftfreq<const N extends number, D extends FloatDType = DefaultFloat>(
  n: N,
  options?: FrequencyOptions<D>,
): NDArray<[N], D>;
export function fftfreq(n: number, options?: FrequencyOptions<FloatDType>): NDArray {
  return frequencies("fft.fftfreq", n, options, () => where(less(arange(n), (n + 1) >> 1), arange(n), arange(-n, 0)));
}

/**
 * The same for `rfft`, which has none that is negative.
 * @example fft.rfftfreq(4); // [0, 0.25, 0.5]
 */
export function rfftfreq<const N extends number, D extends FloatDType = DefaultFloat>(
  n: N,
  options?: FrequencyOptions<D>,
): NDArray<[Half<N>], D>;
export function rfftfreq(n: number, options?: FrequencyOptions<FloatDType>): NDArray {
  return frequencies("fft.rfftfreq", n, options, () => arange((n >> 1) + 1));
}
