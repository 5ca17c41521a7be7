/** The linear model of a least-squares problem at one point, in the coordinates of its Jacobian's singular vectors. */
import { array, equal, maximum, sqrt, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { fused } from "../fused.js";
import { singularFactors } from "../linalg/svd.js";
import { readVector } from "./parameters.js";
import { addScaled, dot, lengthOf } from "./vectors.js";

export interface Model {
  /** The unit of each parameter: the greatest length that its column of the Jacobian has had (Moré, 1978). */
  readonly scales: Float64Array;
  /** Whether a direction was left out that might count if the scales were those of this point alone. */
  readonly isStale: boolean;
  /** The singular values of the scaled Jacobian that stand clear of rounding. */
  readonly gains: Float64Array;
  /** For each of them, the residuals' part along its left vector, and its right vector as a row. */
  readonly parts: Float64Array;
  readonly directions: Float64Array;
  /** The same model with the directions that rounding may have made up, if it left any out. */
  readonly whole?: Model;
}

export interface Step {
  readonly move: Float64Array;
  /** In scaled units. */
  readonly length: number;
  /** How much the model says that half the sum of squares will fall. */
  readonly predicted: number;
}

const decompose = fused((jacobian: NDArray, residuals: NDArray, earlier: NDArray): NDArray[] => {
  const wide = jacobian.astype("float64");
  const lengths = sqrt(wide.mul(wide).sum({ axis: 0 }));
  const scales = maximum(lengths, earlier);
  const [u, s, vt] = singularFactors(wide.div(where(equal(scales, 0), 1, scales)));
  return [lengths, scales, s, residuals.astype("float64").matmul(u), vt];
});

/** It is `undefined` where the Jacobian is not finite. */
export async function modelOf(
  jacobian: NDArray,
  residuals: NDArray,
  earlier: Float64Array,
  epsilon: number,
): Promise<Model | undefined> {
  const [lengths, scales, gains, parts, directions] = await Promise.all(
    decompose(jacobian, residuals, array(earlier)).map(readVector),
  );
  if (!lengths.every(Number.isFinite)) return undefined;
  const above = (share: number): Model => {
    const rank = gains.findLastIndex((gain) => gain > share * gains[0]) + 1;
    const isStale = rank < gains.length && lengths.some((length, i) => length < scales[i]);
    return { scales, isStale, gains: gains.subarray(0, rank), parts: parts.subarray(0, rank), directions };
  };
  const [clear, whole] = [above(4 * epsilon), above(epsilon / 16)];
  return whole.gains.length > clear.gains.length ? { ...clear, whole } : clear;
}

const MOST_NEWTON_STEPS = 50;

/** The model's best step of about `radius` or less. The damping comes from Newton's method on 1 / length, which is nearly linear. */
export function stepWithin({ scales, gains, parts, directions }: Model, radius: number): Step {
  let damping = 0;
  const damped = (): Float64Array => gains.map((gain, i) => (gain * parts[i]) / (gain ** 2 + damping));
  let amounts = damped();
  for (let count = 0; count < MOST_NEWTON_STEPS && lengthOf(amounts) > 1.01 * radius; count++) {
    const shrinkage = dot(
      amounts,
      amounts.map((amount, i) => amount / (gains[i] ** 2 + damping)),
    );
    damping += ((lengthOf(amounts) / radius - 1) * dot(amounts, amounts)) / shrinkage;
    amounts = damped();
  }
  const [n, move] = [scales.length, new Float64Array(scales.length)];
  amounts.forEach((amount, i) => addScaled(move, -amount, directions.subarray(i * n, (i + 1) * n)));
  const removed = amounts.map((amount, i) => amount * gains[i]);
  return {
    move: move.map((amount, i) => (scales[i] === 0 ? 0 : amount / scales[i])),
    length: lengthOf(amounts),
    predicted: dot(removed, parts) - dot(removed, removed) / 2,
  };
}
