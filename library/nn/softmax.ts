/** Logits as probabilities, and as their logarithms. */
import { checkAxesOrAll, type Axes } from "../../core/functions/arguments.js";
import { excessOf } from "../../core/functions/moments.js";
import { equal, exp, log1p, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { valueOf, wrap, type Operand } from "../../core/operand.js";
import { keepAxes } from "../../core/operations.js";
import { checkOptions } from "../../core/options.js";
import type { Checked, NoOptions, Options, Result } from "../../core/types/verdict.js";
import { stopGradient } from "../../transforms/index.js";
import { onFloats, specialised } from "../fused.js";
import type { Normalised } from "../types/nn.js";

export interface SoftmaxOptions {
  /** The axis or axes to normalise over: the last by default, and all of them for `null`. */
  readonly axis?: Axes | null | undefined;
}

interface Shifted {
  readonly shifted: NDArray;
  readonly shift: NDArray;
  readonly isMasked: NDArray;
}

/** Any finite shift gives the same softmax. A row that is masked whole has no shift. */
export function belowPeak(axis: Axes, x: NDArray): Shifted {
  const peak = x.size === 0 ? x : stopGradient(x).max({ axis, keepDims: true });
  const isMasked = equal(peak, -Infinity);
  const shift = where(isMasked, 0, peak);
  return { shifted: x.sub(shift), shift, isMasked };
}

export const probabilities = specialised((axis: Axes, x: NDArray): NDArray => {
  const { shifted, isMasked } = belowPeak(axis, x);
  const terms = exp(shifted);
  return terms.div(where(isMasked, 1, terms.sum({ axis, keepDims: true })));
});

export const logProbabilities = specialised((axes: readonly number[], x: NDArray): NDArray => {
  const { shifted, isMasked } = belowPeak(axes, x);
  const excess = wrap(keepAxes(excessOf(valueOf(shifted), axes), x.shape, axes));
  return shifted.sub(log1p(where(isMasked, 0, excess)));
});

function alongAxes(
  caller: string,
  x: Operand,
  options: SoftmaxOptions | undefined,
  formula: typeof logProbabilities,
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
