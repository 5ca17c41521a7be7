/** The model of a dense Jacobian, in the coordinates of its singular vectors. */
import { array, equal, maximum, sqrt, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { fused } from "../fused.js";
import { singularFactors } from "../linalg/svd.js";
import { without } from "./box.js";
import { unscaled, type Linearisation, type Model, type ModelOptions } from "./model.js";
import { readVector } from "./parameters.js";
import { addScaled, dot, lengthOf, product } from "./vectors.js";

/** The singular values of the scaled Jacobian, and for each the residuals' part along its left vector, and its right vector. */
type Spectrum = Readonly<Record<"scales" | "gains" | "parts" | "directions", Float64Array>>;

const decompose = fused((jacobian: NDArray, residuals: NDArray, earlier: NDArray, free: NDArray): NDArray[] => {
  const wide = where(equal(free, 0), 0, jacobian.astype("float64"));
  const lengths = sqrt(wide.mul(wide).sum({ axis: 0 }));
  const scales = maximum(lengths, earlier);
  const [u, s, vt] = singularFactors(wide.div(where(equal(scales, 0), 1, scales)));
  return [lengths, scales, s, residuals.astype("float64").matmul(u), vt];
});

const MOST_NEWTON_STEPS = 50;

/** The damping comes from Newton's method on 1 / length, which is nearly linear. */
function amountsWithin({ gains, parts }: Spectrum, radius: number): Float64Array {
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
  return amounts;
}

function modelOf(spectrum: Spectrum, pinned: readonly number[], isRough: boolean): Model {
  const { scales, gains, parts, directions } = spectrum;
  const directionAt = (i: number): Float64Array => directions.subarray(i * scales.length, (i + 1) * scales.length);
  const fallBy = (amounts: Float64Array): number => {
    const removed = product(amounts, gains);
    return dot(removed, parts) - dot(removed, removed) / 2;
  };
  return {
    scales,
    reach: lengthOf(parts),
    isRough,
    stepWithin(radius) {
      const [amounts, move] = [amountsWithin(spectrum, radius), new Float64Array(scales.length)];
      amounts.forEach((amount, i) => addScaled(move, -amount, directionAt(i)));
      return { move: without(unscaled(move, scales), pinned), length: lengthOf(amounts), predicted: fallBy(amounts) };
    },
    predict(move) {
      const inUnits = product(move, scales);
      return fallBy(gains.map((_, i) => -dot(directionAt(i), inUnits)));
    },
  };
}

export function denseLinearisation(jacobian: NDArray, residuals: NDArray, epsilon: number): Linearisation {
  async function model({ earlier, pinned }: ModelOptions): Promise<Model | undefined> {
    const free = without(
      earlier.map(() => 1),
      pinned,
    );
    const [lengths, scales, gains, parts, directions] = await Promise.all(
      decompose(jacobian, residuals, array(earlier), array(free)).map(readVector),
    );
    if (!lengths.every(Number.isFinite)) return undefined;
    const rankAbove = (share: number): number => gains.findLastIndex((gain) => gain > share * gains[0]) + 1;
    const ofRank = (rank: number): Model =>
      modelOf(
        { scales, gains: gains.subarray(0, rank), parts: parts.subarray(0, rank), directions },
        pinned,
        rank < gains.length && lengths.some((length, i) => length < scales[i]),
      );
    // The first stand clear of rounding.
    const [clear, doubtful] = [rankAbove(4 * epsilon), rankAbove(epsilon / 16)];
    return doubtful > clear ? { ...ofRank(clear), extended: ofRank(doubtful) } : ofRank(clear);
  }
  return { gradient: () => readVector(residuals.matmul(jacobian)), model };
}
