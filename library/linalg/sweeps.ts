/**
 * The implicit QR iteration that `eigh` and `svd` share. Each sweep chases a bulge down the last stretch of a band
 * that has not split off yet, by plane rotations, until only the diagonal is left. It runs in float64, on a band scaled
 * to about 1, so that no square or product of small entries leaves the range of floats.
 */
import { abs, all, any, arange, at, equal, eye, less, lessEqual, logicalAnd } from "../../core/index.js";
import { notEqual, roll, sqrt, where, zeros } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { foriLoop, whileLoop } from "../../transforms/index.js";
import { EPSILON, floatDTypeOf } from "../precision.js";

export type Band = {
  /** The diagonal. */
  readonly d: NDArray;
  /** `e[k]` couples `k` and `k + 1`. The last is 0, and also stands at index -1. */
  readonly e: NDArray;
  /** Matrices whose rows take each rotation. */
  readonly bases: readonly NDArray[];
};

/** Two entries, of which the next rotation clears the second. */
export type Bulge = readonly [NDArray, NDArray];

export interface Method {
  /** Readies a band for a sweep from `lo` to `hi`, and gives the first bulge. Entries below `negligible` may change. */
  readonly begin: (band: Band, lo: NDArray, hi: NDArray, negligible: number) => [Band, Bulge];
  /** Moves the bulge on past `k` and `k + 1`, and gives what is left in its place: the next `e[k - 1]`. */
  readonly chase: (band: Band, bulge: Bulge, k: NDArray) => [Band, Bulge, left: NDArray];
}

export interface Rotation {
  readonly cos: NDArray;
  readonly sin: NDArray;
  readonly length: NDArray;
}

/** As in LAPACK. Two or three are usual. */
const MOST_SWEEPS_PER_VALUE = 30;

export const entry = (x: NDArray, k: NDArray): NDArray => at(x, k).get();
export const entryPair = (x: NDArray, k: NDArray): Bulge => [entry(x, k), entry(x, k.add(1))];
export const withPair = (x: NDArray, k: NDArray, [first, second]: Bulge): NDArray =>
  at(at(x, k).set(first), k.add(1)).set(second);

/** The rotation that takes `[x, y]` to `[length, 0]`. */
export function rotationOf([x, y]: Bulge): Rotation {
  const length = sqrt(x.mul(x).add(y.mul(y)));
  const isNull = equal(length, 0);
  return { cos: where(isNull, 1, x.div(length)), sin: where(isNull, 0, y.div(length)), length };
}

export const rotated = ({ cos, sin }: Rotation, [x, y]: Bulge): Bulge => [
  x.mul(cos).add(y.mul(sin)),
  y.mul(cos).sub(x.mul(sin)),
];

export const withRowsRotated = (basis: NDArray, k: NDArray, rotation: Rotation): NDArray =>
  withPair(basis, k, rotated(rotation, entryPair(basis, k)));

/** Wilkinson's shift: the eigenvalue of [[a, b], [b, c]] that is nearer to `c`. */
export function shiftOf(a: NDArray, b: NDArray, c: NDArray): NDArray {
  const half = a.sub(c).mul(0.5);
  const radius = sqrt(half.mul(half).add(b.mul(b)));
  return c.sub(b.mul(b).div(half.add(where(less(half, 0), radius.neg(), radius))));
}

/** Clears each coupling that rounding would hide. NaN is cleared too, so that it ends the iteration. */
function deflated({ d, e, bases }: Band, epsilon: number): Band {
  const hidden = abs(d)
    .add(abs(roll(d, -1)))
    .add(epsilon)
    .mul(epsilon);
  return { d, e: where(less(hidden, abs(e)), e, 0), bases };
}

function sweep(method: Method, band: Band, epsilon: number): Band {
  const [places, isCoupled] = [arange(band.e.size), notEqual(band.e, 0)];
  const after = (flags: NDArray): NDArray => where(flags, places.add(1), 0).max();
  const hi = after(isCoupled);
  const lo = after(logicalAnd(equal(band.e, 0), less(places, hi)));
  const step = (k: NDArray, [current, bulge]: [Band, Bulge]): [Band, Bulge] => {
    const [next, moved, left] = method.chase(current, bulge, k);
    return [{ ...next, e: at(next.e, k.sub(1)).set(where(lessEqual(k, lo), 0, left)) }, moved];
  };
  return deflated(foriLoop(lo, hi, step, method.begin(band, lo, hi, epsilon ** 2))[0], epsilon);
}

export const identityFor = (d: NDArray): NDArray => eye(d.size, { dtype: "float64" });

/** The diagonal that a band comes to, to the precision of `like`, and its bases. The diagonal is NaN if it does not converge. */
export function diagonalise(method: Method, start: Band, like: NDArray): [values: NDArray, ...bases: NDArray[]] {
  const epsilon = EPSILON[floatDTypeOf(like)] / 2;
  type State = [sweeps: NDArray, band: Band];
  const [, end] = whileLoop(
    ([sweeps, band]: State) => logicalAnd(less(sweeps, MOST_SWEEPS_PER_VALUE * start.d.size), any(band.e)),
    ([sweeps, band]: State): State => [sweeps.add(1), sweep(method, band, epsilon)],
    [zeros([], { dtype: "int32" }), deflated(start, epsilon)],
  );
  return [where(all(equal(end.e, 0)), end.d, NaN), ...end.bases];
}
