/** Functions that rescale an array along some of its axes. */
import { DTypeError, ShapeError } from "../../core/errors.js";
import { checkAxesOrAll, checkRank, isAbsent, type Axes } from "../../core/functions/arguments.js";
import { countOf, magnitudeOf, safeScale, scaledDeviations } from "../../core/functions/moments.js";
import { maximum, reciprocal, sqrt, square } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { valueOf, wrap, type Operand } from "../../core/operand.js";
import { checkOptions } from "../../core/options.js";
import { broadcastsTo, range, showShape } from "../../core/shape.js";
import type { Checked, NoOptions, Options, Result } from "../../core/types/verdict.js";
import { fused, onFloats, specialised } from "../fused.js";
import { checkSetting, NON_NEGATIVE } from "../settings.js";
import type { BatchNormalised, Normalised } from "../types/nn.js";
import type { SoftmaxOptions } from "./softmax.js";

export interface LayerNormOptions extends SoftmaxOptions {
  /** What is added to the variance: 1e-5 by default. */
  readonly eps?: number | undefined;
}

/** `x / sqrt(mean(x²) + eps)`, from `scale · x`. */
function overRootMeanSquare(axis: readonly number[], scaled: NDArray, scale: NDArray, eps: NDArray): NDArray {
  const meanSquare = square(scaled).sum({ axis, keepDims: true }).div(countOf(scaled.shape, axis));
  return scaled.mul(reciprocal(sqrt(meanSquare.add(eps.mul(scale).mul(scale)))));
}

const standardised = specialised((axes: readonly number[], x: NDArray, eps: NDArray): NDArray => {
  const { deviations, scale } = scaledDeviations(valueOf(x), axes, valueOf(sqrt(eps)));
  return overRootMeanSquare(axes, wrap(deviations), wrap(scale), eps);
});

/**
 * `(x - mean) / sqrt(variance + eps)`. Multiply and add to it for a learned scale and offset.
 * @example nn.layerNorm(array([[1, 2, 6]]));
 */
export function layerNorm<X extends NDArray, const O extends LayerNormOptions = NoOptions, G = unknown>(
  x: Checked<X, Normalised<G, "nn.layerNorm", X, O>>,
  options?: Options<G, "nn.layerNorm", O, LayerNormOptions>,
): Result<Normalised<G, "nn.layerNorm", X, O>>;
export function layerNorm(x: NDArray, options?: LayerNormOptions): NDArray {
  const caller = "nn.layerNorm";
  const { axis = -1, eps = 1e-5 } = checkOptions(caller, options, ["axis", "eps"]);
  return onFloats(caller, [x, checkSetting(caller, "eps", eps, NON_NEGATIVE)], (floats, floor) =>
    standardised(checkAxesOrAll(caller, axis, floats.shape), floats, floor),
  );
}

export interface RmsNormOptions extends SoftmaxOptions {
  /** What is added to the mean square: 1e-6 by default. */
  readonly eps?: number | undefined;
}

const rescaled = specialised((axes: readonly number[], x: NDArray, eps: NDArray): NDArray => {
  const scale = wrap(safeScale(valueOf(maximum(wrap(magnitudeOf(valueOf(x), axes)), sqrt(eps)))));
  return overRootMeanSquare(axes, x.mul(scale), scale, eps);
});

/**
 * `x / sqrt(mean(x²) + eps)`. Multiply it for a learned scale.
 * @example nn.rmsNorm(array([[3, 4]]));
 */
export function rmsNorm<X extends NDArray, const O extends RmsNormOptions = NoOptions, G = unknown>(
  x: Checked<X, Normalised<G, "nn.rmsNorm", X, O>>,
  options?: Options<G, "nn.rmsNorm", O, RmsNormOptions>,
): Result<Normalised<G, "nn.rmsNorm", X, O>>;
export function rmsNorm(x: NDArray, options?: RmsNormOptions): NDArray {
  const caller = "nn.rmsNorm";
  const { axis = -1, eps = 1e-6 } = checkOptions(caller, options, ["axis", "eps"]);
  return onFloats(caller, [x, checkSetting(caller, "eps", eps, NON_NEGATIVE)], (floats, floor) =>
    rescaled(checkAxesOrAll(caller, axis, floats.shape), floats, floor),
  );
}

export interface BatchNormOptions {
  /** The axes to take the statistics over: all but the last by default. */
  readonly axis?: Axes | undefined;
  /** What is added to the variance: 1e-5 by default. */
  readonly eps?: number | undefined;
  /** The mean to use in place of the batch's own, such as a running one at inference. It broadcasts to `x`. */
  readonly mean?: Operand | undefined;
  /** The variance that goes with `mean`. */
  readonly variance?: Operand | undefined;
}

const byStatistics = fused((x: NDArray, eps: NDArray, mean: NDArray, variance: NDArray): NDArray =>
  x.sub(mean).div(sqrt(variance.add(eps))),
);

/**
 * `(x - mean) / sqrt(variance + eps)` for each channel, by the statistics of the batch unless others are given. It keeps no state.
 * @example nn.batchNorm(ones([8, 4, 4, 3]));
 * @example nn.batchNorm(ones([1, 4, 4, 3]), { mean: zeros([3]), variance: ones([3]) });
 */
export function batchNorm<X extends NDArray, const O extends BatchNormOptions = NoOptions, G = unknown>(
  x: Checked<X, BatchNormalised<G, X, O>>,
  options?: Options<G, "nn.batchNorm", O, BatchNormOptions>,
): Result<BatchNormalised<G, X, O>>;
export function batchNorm(x: NDArray, options?: BatchNormOptions): NDArray {
  const caller = "nn.batchNorm";
  const { axis, eps = 1e-5, mean, variance } = checkOptions(caller, options, ["axis", "eps", "mean", "variance"]);
  const given = [mean, variance].filter((each) => !isAbsent(each));
  if (given.length === 1) throw new DTypeError(`${caller}: got only one of mean and variance; give both, or neither`);
  return onFloats(
    caller,
    [x, checkSetting(caller, "eps", eps, NON_NEGATIVE), ...given],
    (floats, floor, ...statistics) => {
      const { shape } = floats;
      const misfit = statistics.find((each) => !broadcastsTo(each.shape, shape));
      if (misfit) throw new ShapeError(`${caller}: cannot broadcast ${showShape(misfit.shape)} to ${showShape(shape)}`);
      if (statistics.length > 0) return byStatistics(floats, floor, statistics[0], statistics[1]);
      if (isAbsent(axis)) checkRank(caller, shape, 2);
      return standardised(checkAxesOrAll(caller, axis ?? range(shape.length - 1), shape), floats, floor);
    },
  );
}
