/** Functions that rescale an array along some of its axes. */
import { ShapeError } from "../../core/errors.js";
import { checkAxesOrAll, checkRank, refuseExtra, type Axes } from "../../core/functions/arguments.js";
import { indexInto } from "../../core/functions/indices.js";
import { equal, exp, expandDims, log, sqrt, takeAlongAxis, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { wrap, type Operand } from "../../core/operand.js";
import { checkOptions } from "../../core/options.js";
import { sameShape, showShape } from "../../core/shape.js";
import type { Checked, NoOptions, Options, Result } from "../../core/types/verdict.js";
import { stopGradient } from "../../transforms/index.js";
import { floatsOf, fused, onFloats, specialised } from "../fused.js";
import { checkSetting, NON_NEGATIVE } from "../settings.js";
import type { CrossEntropy, Normalised } from "../types/nn.js";

export interface SoftmaxOptions {
  /** The axis or axes to normalise over: the last by default, and all of them for `null`. */
  readonly axis?: Axes | null | undefined;
}

export interface LayerNormOptions extends SoftmaxOptions {
  /** What is added to the variance: 1e-5 by default. */
  readonly eps?: number | undefined;
}

/** An integer array, or whole numbers. */
type Labels = NDArray | number | readonly number[];

interface Exponentials {
  readonly shifted: NDArray;
  readonly terms: NDArray;
  readonly total: NDArray;
}

/** Any finite shift gives the same softmax. A row that is masked whole has no shift, and a total of 1 in place of 0. */
function exponentials(axis: Axes, x: NDArray): Exponentials {
  const peak = x.size === 0 ? x : stopGradient(x).max({ axis, keepDims: true });
  const isMasked = equal(peak, -Infinity);
  const shifted = x.sub(where(isMasked, 0, peak));
  const terms = exp(shifted);
  return { shifted, terms, total: where(isMasked, 1, terms.sum({ axis, keepDims: true })) };
}

export const probabilities = specialised((axis: Axes, x: NDArray): NDArray => {
  const { terms, total } = exponentials(axis, x);
  return terms.div(total);
});

const logProbabilities = specialised((axis: Axes, x: NDArray): NDArray => {
  const { shifted, total } = exponentials(axis, x);
  return shifted.sub(log(total));
});

const standardised = specialised((axis: Axes, x: NDArray, eps: NDArray): NDArray => {
  const deviations = x.sub(x.mean({ axis, keepDims: true }));
  return deviations.div(sqrt(deviations.mul(deviations).mean({ axis, keepDims: true }).add(eps)));
});

function alongAxes(
  caller: string,
  x: Operand,
  options: SoftmaxOptions | undefined,
  formula: typeof probabilities,
): NDArray {
  const { axis = -1 } = checkOptions(caller, options, ["axis"]);
  return onFloats(caller, [x], (floats) => formula(checkAxesOrAll(caller, axis, floats.shape), floats));
}

/**
 * `exp(x)`, scaled to sum to 1. A logit of `-Infinity` gives 0, even where its whole row is masked.
 * @example nn.softmax(array([1, 2, -Infinity]));
 */
export function softmax<X extends NDArray, const O extends SoftmaxOptions = NoOptions, G = unknown>(
  x: Checked<X, Normalised<G, "nn.softmax", X, O>>,
  options?: Options<G, "nn.softmax", O, SoftmaxOptions>,
): Result<Normalised<G, "nn.softmax", X, O>>;
export function softmax(x: NDArray, options?: SoftmaxOptions): NDArray {
  return alongAxes("nn.softmax", x, options, probabilities);
}

/** `log(softmax(x))`, which stays finite where the softmax underflows. */
export function logSoftmax<X extends NDArray, const O extends SoftmaxOptions = NoOptions, G = unknown>(
  x: Checked<X, Normalised<G, "nn.logSoftmax", X, O>>,
  options?: Options<G, "nn.logSoftmax", O, SoftmaxOptions>,
): Result<Normalised<G, "nn.logSoftmax", X, O>>;
export function logSoftmax(x: NDArray, options?: SoftmaxOptions): NDArray {
  return alongAxes("nn.logSoftmax", x, options, logProbabilities);
}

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

const losses = fused((logits: NDArray, labels: NDArray): NDArray => {
  const { shifted, total } = exponentials(-1, logits);
  return log(total)
    .sub(takeAlongAxis(shifted, expandDims(labels, -1), -1))
    .reshape(labels.shape);
});

/**
 * `-logSoftmax(logits)` at each row's integer label: one loss for each row. A label that is out of range gives NaN.
 * @example mean(nn.crossEntropy(zeros([2, 3]), array([0, 2], { dtype: "int32" })));
 */
export function crossEntropy<X extends NDArray, const Y extends Labels, G = unknown>(
  logits: X,
  labels: Checked<Y, CrossEntropy<G, X, Y>>,
): Result<CrossEntropy<G, X, Y>>;
export function crossEntropy(logits: NDArray, labels: Labels): NDArray {
  const caller = "nn.crossEntropy";
  refuseExtra(caller, arguments, 2);
  const [scores] = floatsOf(caller, logits);
  checkRank(caller, scores.shape, 1);
  const classes = wrap(indexInto(caller, labels, scores.shape, scores.ndim - 1).value);
  if (sameShape(classes.shape, scores.shape.slice(0, -1))) return losses(scores, classes);
  throw new ShapeError(
    `${caller}: labels of shape ${showShape(classes.shape)} do not fit logits of shape ${showShape(scores.shape)}; ` +
      "give one class number for each row",
  );
}
