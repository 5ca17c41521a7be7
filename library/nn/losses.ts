/** Losses of logits. Each keeps its relative accuracy, and its gradient's, however confident the logits are. */
import { ShapeError } from "../../core/errors.js";
import { checkRank, refuseExtra } from "../../core/functions/arguments.js";
import { indexInto } from "../../core/functions/indices.js";
import { arange, equal, exp, expandDims, less, log, logaddexp } from "../../core/index.js";
import { logicalAnd, takeAlongAxis, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { wrap } from "../../core/operand.js";
import { sameShape, showShape } from "../../core/shape.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { floatsOf, fused } from "../fused.js";
import type { CrossEntropy } from "../types/nn.js";
import { belowPeak } from "./softmax.js";

/** An integer array, or whole numbers. */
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
