/** Losses of logits. Each keeps its relative accuracy, and its gradient's, however confident the logits are. */
import { isFloat } from "../../core/dtype.js";
import { ShapeError } from "../../core/errors.js";
import { checkRank, refuseExtra } from "../../core/functions/arguments.js";
import { indexInto } from "../../core/functions/indices.js";
import { arange, equal, exp, expandDims, less, log, log1p, logaddexp } from "../../core/index.js";
import { logicalAnd, sub, takeAlongAxis, where } from "../../core/index.js";
import { NDArray } from "../../core/ndarray.js";
import { wrap, type Operand } from "../../core/operand.js";
import { sameShape, showShape } from "../../core/shape.js";
import type { Binary } from "../../core/types/broadcast.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { floatsOf, fused } from "../fused.js";
import { onElements, sloped } from "../special/pieces.js";
import type { CrossEntropy } from "../types/nn.js";
import { belowPeak, logProbabilities } from "./softmax.js";

/** An integer array or plain integers, or else probabilities. */
type Labels = NDArray | number | readonly number[];

/** The softplus of the log odds against the label, which forms no 1 - p. */
const losses = fused((logits: NDArray, labels: NDArray): NDArray => {
  const [classes, label] = [logits.shape[logits.ndim - 1], expandDims(labels, -1)];
  const isLabel = equal(arange(classes), where(less(label, 0), label.add(classes), label));
  const { shifted, shift, isMasked } = belowPeak(-1, where(isLabel, -Infinity, logits));
  const own = takeAlongAxis(logits, label, -1);
  const rivals = exp(shifted).sum({ axis: -1, keepDims: true });
  // In a row that is masked whole the odds would be 0 / 0.
  const logRivals = log(where(logicalAnd(isMasked, equal(own, -Infinity)), 1, rivals));
  return logaddexp(shift.sub(own).add(logRivals), 0).reshape(labels.shape);
});

const misfit = (labels: NDArray, logits: NDArray, cure: string): ShapeError =>
  new ShapeError(
    `nn.crossEntropy: labels of shape ${showShape(labels.shape)} do not fit logits of shape ${showShape(logits.shape)}; ${cure}`,
  );

/** A class of probability 0 adds nothing, even if it is masked. */
const softLosses = fused((logits: NDArray, chances: NDArray): NDArray =>
  sloped(chances, logProbabilities([logits.ndim - 1], logits).neg()).sum({ axis: -1 }),
);

/**
 * `-logSoftmax(logits)` at each row's integer label: one loss for each row. A label that is out of range gives NaN.
 * Float labels with the shape of the logits are probabilities, which weight the classes.
 * @example nn.crossEntropy(zeros([2]), array([0.9, 0.1]));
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
  if (labels instanceof NDArray && isFloat(labels.dtype) && labels.ndim === scores.ndim) {
    const [given, chances] = floatsOf(caller, scores, labels);
    if (sameShape(chances.shape, given.shape)) return softLosses(given, chances);
    throw misfit(chances, scores, "give a probability for each class");
  }
  const classes = wrap(indexInto(caller, labels, scores.shape, scores.ndim - 1).value);
  if (sameShape(classes.shape, scores.shape.slice(0, -1))) return losses(scores, classes);
  throw misfit(classes, scores, "give one class number for each row");
}

/** Each term is positive, so none cancels. softplus(±x) = max(±x, 0) + log1p(exp(-|x|)), whose second part they share. */
const binaryLosses = fused((logits: NDArray, targets: NDArray): NDArray => {
  const isNegative = less(logits, 0);
  const size = where(isNegative, logits.neg(), logits);
  return sloped(where(isNegative, targets, sub(1, targets)), size).add(log1p(exp(size.neg())));
});

/**
 * `-t · log p - (1 - t) · log(1 - p)` for `p = sigmoid(logits)`: one loss for each element. Targets are bools, or from 0 to 1.
 * @example mean(nn.binaryCrossEntropy(array([2, -1]), array([1, 0])));
 */
export const binaryCrossEntropy = ((logits: Operand, targets: Operand) =>
  onElements("nn.binaryCrossEntropy", [logits, targets], binaryLosses)) as Binary<"float", "nn.binaryCrossEntropy">;
