/** The model of a sparse Jacobian, whose steps come from its band, or else from conjugate gradients (CGLS). */
import type { Pattern } from "../../transforms/sparsity/pattern.js";
import { iterationsFor } from "../implicit/jacobian.js";
import { bandedStepper, type ColumnBand, type Matrix } from "./banded-step.js";
import { without } from "./box.js";
import { unscaled, type Linearisation, type Model, type ModelOptions } from "./model.js";
import { addScaled, dot, lengthOf, product, scaled } from "./vectors.js";

function times(
  { starts, indices, values }: Matrix,
  x: Float64Array,
  result: Float64Array = new Float64Array(starts.length - 1),
): Float64Array {
  for (let row = 0, k = 0; row < result.length; row++) {
    let total = 0;
    for (const end = starts[row + 1]; k < end; k++) total += values[k] * x[indices[k]];
    result[row] = total;
  }
  return result;
}

function transposeTimes({ width, starts, indices, values }: Matrix, y: Float64Array): Float64Array {
  const result = new Float64Array(width);
  for (let row = 0, k = 0; row < y.length; row++) {
    const factor = y[row];
    for (const end = starts[row + 1]; k < end; k++) result[indices[k]] += values[k] * factor;
  }
  return result;
}

/** The share of the gradient that a step may leave: in passing, and where it is to show convergence. */
const [ROUGH, THOROUGH] = [1e-2, 1e-8];

/** Lowers |r + A z| from z = 0 until the gradient has shrunk to `target`. The iterates grow, so it stops at the radius. */
function descend(a: Matrix, residuals: Float64Array, radius: number, target: number, most: number): Float64Array {
  const [z, r, image] = [new Float64Array(a.width), residuals.slice(), new Float64Array(residuals.length)];
  let direction = scaled(-1, transposeTimes(a, r));
  for (let count = 0, squared = dot(direction, direction); count < most && squared > target ** 2; count++) {
    times(a, direction, image);
    const [dd, zd, alpha] = [dot(direction, direction), dot(z, direction), squared / dot(image, image)];
    const edge = (Math.sqrt(zd ** 2 + dd * (radius ** 2 - dot(z, z))) - zd) / dd;
    if (alpha >= edge) return Number.isFinite(edge) ? addScaled(z, edge, direction) : z;
    addScaled(z, alpha, direction);
    const gradient = transposeTimes(a, addScaled(r, alpha, image));
    const before = squared;
    squared = dot(gradient, gradient);
    direction = addScaled(scaled(-1, gradient), squared / before, direction);
  }
  return z;
}

export function sparseLinearisation(
  pattern: Pattern,
  band: ColumnBand | undefined,
  values: Float64Array,
  residuals: Float64Array,
  epsilon: number,
): Linearisation {
  const { width, indices } = pattern;
  async function model({ earlier, pinned, isThorough }: ModelOptions): Promise<Model | undefined> {
    const squares = new Float64Array(width);
    for (let k = 0; k < values.length; k++) squares[indices[k]] += values[k] ** 2;
    const lengths = without(squares.map(Math.sqrt), pinned);
    if (!lengths.every(Number.isFinite)) return undefined;
    const scales = lengths.map((length, i) => Math.max(length, earlier[i]));
    const weights = without(
      unscaled(
        scales.map(() => 1),
        scales,
      ),
      pinned,
    );
    const a = {
      ...pattern,
      values: values.map((value, k) => (weights[indices[k]] === 0 ? 0 : value * weights[indices[k]])),
    };
    // Below the rounding of the gradient, the iteration would only wander along the directions that change nothing.
    const target = Math.max(
      (isThorough ? THOROUGH : ROUGH) * lengthOf(transposeTimes(a, residuals)),
      4 * epsilon * lengthOf(residuals),
    );
    const most = iterationsFor(width) + (isThorough ? 4 * width : 0);
    const fallBy = (z: Float64Array): number => {
      const change = times(a, z);
      return -dot(change, residuals) - dot(change, change) / 2;
    };
    const solve =
      (band && bandedStepper(band, a, residuals, (column) => lengths[column] > 0, epsilon)) ??
      ((radius: number): Float64Array => descend(a, residuals, radius, target, most));
    const full = solve(Infinity);
    return {
      scales,
      reach: lengthOf(times(a, full)),
      isRough: !isThorough,
      stepWithin(radius) {
        const z = lengthOf(full) <= radius ? full : solve(radius);
        return { move: unscaled(z, scales), length: lengthOf(z), predicted: fallBy(z) };
      },
      predict: (move) => fallBy(product(move, scales)),
    };
  }
  return { gradient: async () => transposeTimes({ ...pattern, values }, residuals), model };
}
