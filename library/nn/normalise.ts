/** Functions that rescale an array along some of its axes. */
import { checkAxesOrAll } from "../../core/functions/arguments.js";
import { scaledDeviations } from "../../core/functions/moments.js";
import { sqrt, square } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { valueOf, wrap } from "../../core/operand.js";
import { checkOptions } from "../../core/options.js";
import type { Checked, NoOptions, Options, Result } from "../../core/types/verdict.js";
import { onFloats, specialised } from "../fused.js";
import { checkSetting, NON_NEGATIVE } from "../settings.js";
import type { Normalised } from "../types/nn.js";
import type { SoftmaxOptions } from "./softmax.js";

export interface LayerNormOptions extends SoftmaxOptions {
  /** What is added to the variance: 1e-5 by default. */
  readonly eps?: number | undefined;
}

/** `x / sqrt(mean(x²) + eps)`, from `scale · x`. */
const overRootMeanSquare = (axis: readonly number[], scaled: NDArray, scale: NDArray, eps: NDArray): NDArray =>
  scaled.div(sqrt(square(scaled).mean({ axis, keepDims: true }).add(eps.mul(scale).mul(scale))));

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
