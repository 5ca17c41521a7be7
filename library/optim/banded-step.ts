/**
 * Exact steps for a Jacobian whose columns can be ordered into a narrow band, by Givens rotations. Chains and smoothers are of
 * this kind, and are too ill-conditioned for an iteration.
 */
import { heightOf, transposed, type Pattern } from "../../transforms/sparsity/pattern.js";
import { breadthFirst, WIDEST_BAND } from "../implicit/band.js";
import { dot, lengthOf } from "./vectors.js";

export interface ColumnBand {
  /** Of each column, in the band's order. */
  readonly positions: Int32Array;
  /** The most positions that a row spans. */
  readonly span: number;
  /** For each position, the rows that start there. */
  readonly starting: Pattern;
}

export function columnBandOf(pattern: Pattern): ColumnBand | undefined {
  const [{ width, starts, indices }, height] = [pattern, heightOf(pattern)];
  // A graph of the columns and then the rows, in which two columns are near if they share a row.
  const joined = new Int32Array(width + starts.length);
  joined.set(starts, width);
  const order = breadthFirst({ width: width + height, starts: joined, indices }).filter((vertex) => vertex < width);
  const [positions, firsts] = [new Int32Array(width), new Int32Array(height)];
  order.forEach((column, position) => (positions[column] = position));
  let span = 1;
  for (let row = 0; row < height; row++) {
    let [first, last] = [width - 1, 0];
    for (let k = starts[row]; k < starts[row + 1]; k++) {
      first = Math.min(first, positions[indices[k]]);
      last = Math.max(last, positions[indices[k]]);
    }
    [firsts[row], span] = [first, Math.max(span, last - first + 1)];
  }
  if (span > WIDEST_BAND) return undefined;
  return { positions, span, starting: transposed({ width, starts: starts.map((_, i) => i), indices: firsts }) };
}

export interface Matrix extends Pattern {
  readonly values: Float64Array;
}

/** R of [A; diag(ridge)] = Q R, as `span` elements for each row from its diagonal on, and Qᵀ [r; 0]. */
function factor(
  { positions, span, starting }: ColumnBand,
  { width, starts, indices, values }: Matrix,
  residuals: Float64Array,
  ridge: (position: number) => number,
): [upper: Float64Array, right: Float64Array] {
  const [upper, right, work] = [new Float64Array(width * span), new Float64Array(width), new Float64Array(span)];
  /** Rotates the row in `work`, which begins at `first`, into R, and leaves zeros. */
  function absorb(first: number, residual: number): void {
    for (let k = 0; k < span; k++) {
      if (work[k] === 0) continue;
      const base = (first + k) * span - k;
      const pivot = Math.sqrt(upper[base + k] ** 2 + work[k] ** 2);
      const cos = pivot === 0 ? 1 : upper[base + k] / pivot;
      const sin = pivot === 0 ? 0 : work[k] / pivot;
      for (let j = k; j < span; j++) {
        const held = upper[base + j];
        upper[base + j] = cos * held + sin * work[j];
        work[j] = j === k ? 0 : cos * work[j] - sin * held;
      }
      const held = right[first + k];
      right[first + k] = cos * held + sin * residual;
      residual = cos * residual - sin * held;
    }
  }
  for (let first = 0; first < width; first++) {
    for (let i = starting.starts[first]; i < starting.starts[first + 1]; i++) {
      const row = starting.indices[i];
      for (let k = starts[row]; k < starts[row + 1]; k++) work[positions[indices[k]] - first] = values[k];
      absorb(first, residuals[row]);
    }
    work[0] = ridge(first);
    absorb(first, 0);
  }
  return [upper, right];
}

/** -R⁻¹ b. */
function backward(upper: Float64Array, span: number, b: Float64Array): Float64Array {
  const z = new Float64Array(b.length + span);
  for (let i = b.length - 1; i >= 0; i--) {
    let total = b[i];
    for (let j = 1; j < span; j++) total += upper[i * span + j] * z[i + j];
    z[i] = -total / upper[i * span];
  }
  return z.subarray(0, b.length);
}

/** R⁻ᵀ b. */
function forward(upper: Float64Array, span: number, b: Float64Array): Float64Array {
  const z = new Float64Array(b.length + span);
  z.set(b);
  for (let i = 0; i < b.length; i++) {
    z[i] /= upper[i * span];
    for (let j = 1; j < span; j++) z[i + j] -= upper[i * span + j] * z[i];
  }
  return z.subarray(0, b.length);
}

/** A pivot within this many roundings of 0, in columns of length 1, may be made of them. */
const DOUBTFUL_ROUNDINGS = 100;
const MOST_NEWTON_STEPS = 10;

/**
 * Gives the step of about a radius or less, unless the free columns seem dependent. The damping comes from Newton's method on
 * 1 / length (Moré, 1978).
 */
export function bandedStepper(
  band: ColumnBand,
  a: Matrix,
  residuals: Float64Array,
  isFree: (column: number) => boolean,
  epsilon: number,
): ((radius: number) => Float64Array) | undefined {
  const { positions, span } = band;
  const ridges = new Float64Array(a.width);
  positions.forEach((position, column) => (ridges[position] = isFree(column) ? 0 : 1));
  const solved = (damping: number): { upper: Float64Array; z: Float64Array } => {
    const [upper, right] = factor(band, a, residuals, (position) => ridges[position] + Math.sqrt(damping));
    return { upper, z: backward(upper, span, right) };
  };
  const full = solved(0);
  const isDetermined = ridges.every((_, i) => full.upper[i * span] > DOUBTFUL_ROUNDINGS * epsilon);
  if (!isDetermined || !Number.isFinite(lengthOf(full.z))) return undefined;
  return (radius) => {
    let [{ upper, z }, damping] = [full, 0];
    for (let count = 0; count < MOST_NEWTON_STEPS && lengthOf(z) > 1.1 * radius; count++) {
      const bent = forward(upper, span, z);
      damping += ((lengthOf(z) / radius - 1) * dot(z, z)) / dot(bent, bent);
      ({ upper, z } = solved(damping));
    }
    return Float64Array.from(positions, (position) => z[position]);
  };
}
