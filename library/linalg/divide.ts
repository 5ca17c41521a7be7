/**
 * Divide and conquer on a band, which `eigh` and `svd` share. The band is padded, and cut into 2ᵏ equal leaves that the
 * QR iteration solves. Neighbours are then merged in pairs, a whole level at once: a secular equation gives the values,
 * and matrix products the vectors.
 */
import { abs, all, einsum, equal, floor, isfinite, less, log2, maximum, minimum } from "../../core/index.js";
import { pow, sqrt, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { scan, vmap } from "../../transforms/index.js";
import { EPSILON, floatDTypeOf } from "../precision.js";

/** Up to this size the QR iteration is quicker than another level of merges, and needs no kernels of its own. */
const LEAF_SIZE = 48;
/** Below this, one leaf is quicker than two. */
const UNDIVIDED_SIZE = 64;

/** A stretch of the band, solved. Vectors are rows. */
export type Solved = {
  readonly values: NDArray;
  /**
   * The first and the last element of each vector of the last basis, as two rows. The values depend on these alone, so
   * a caller who wants no vectors pays for none.
   */
  readonly edges: NDArray;
  /** Only these are not in float64. */
  readonly bases: readonly NDArray[];
};

/** Merges two stretches, which are stacked, given the entries of `d` and `e` in the row between them. */
export type Merge = (halves: Solved, d: NDArray, e: NDArray) => Solved;

export const isDivided = (n: number): boolean => n > UNDIVIDED_SIZE;

/** The shape `[leaves, size]` that holds a band of `n`. */
export function leavesFor(n: number): [number, number] {
  const count = 2 ** Math.ceil(Math.log2(n / LEAF_SIZE));
  return [count, Math.ceil(n / count)];
}

/** Solves a band in float64 and in units in which its entries are below 1. All is NaN if it is not finite, or a value is not. */
export function inUnits(d: NDArray, e: NDArray, solve: (d: NDArray, e: NDArray) => NDArray[]): NDArray[] {
  const largest = maximum(abs(d), abs(e)).max().astype("float64");
  // The unit is twice this, which may itself be out of range.
  const half = where(equal(largest, 0), 1, pow(2, minimum(floor(log2(largest)), 1023)));
  const scaled = (x: NDArray): NDArray => x.astype("float64").div(half).mul(0.5);
  const [values, ...bases] = solve(scaled(d), scaled(e));
  const isSound = all(isfinite(values.add(largest.mul(0))));
  return [values.mul(2).mul(half), ...bases].map((x) => where(isSound, x, NaN).astype(d.dtype));
}

/** Rows of length 1. Entries too small to count become 0, as their products would be subnormal, which is slow. */
export function normalised(rows: NDArray, like: NDArray): NDArray {
  const unit = rows.mul(sqrt(rows.mul(rows).sum({ axis: 1, keepDims: true })).pow(-1));
  return where(less(abs(unit), Math.max(EPSILON[floatDTypeOf(like)] ** 2, 2 ** -90)), 0, unit);
}

/** The vectors that have these coordinates in the bases of two halves. */
export function combined(coordinates: NDArray, halves: NDArray): NDArray {
  const [size] = coordinates.shape;
  const parts = coordinates.astype(halves.dtype).reshape([size, 2, size / 2]);
  return einsum("ihj,hjk->ihk", parts, halves).reshape([size, size]);
}

/** The edges of those vectors. */
export function combinedEdges(coordinates: NDArray, edges: NDArray): NDArray {
  const [size] = coordinates.shape;
  const outer = edges.reshape([4, size / 2]).slice([0, null, 3]);
  return einsum("ihj,hj->hi", coordinates.reshape([size, 2, size / 2]), outer);
}

/** The edges where two halves meet. */
export const innerEdges = ({ edges }: Solved): NDArray => edges.reshape([4, -1]).slice([1, 3]);

/** A leaf from its values and bases. */
export function leafOf([values, ...bases]: readonly NDArray[], like: NDArray): Solved {
  const vectors = bases[bases.length - 1];
  return { values, edges: vectors.T.slice([0, null, values.size - 1]), bases: bases.map((x) => x.astype(like.dtype)) };
}

const eachPart = ({ values, edges, bases }: Solved, f: (x: NDArray) => NDArray): Solved => ({
  values: f(values),
  edges: f(edges),
  bases: bases.map(f),
});

/** `d` and `e` have a row for each leaf. The leaves need different numbers of sweeps, so they are solved in turn. */
export function conquer(d: NDArray, e: NDArray, solveLeaf: (d: NDArray, e: NDArray) => Solved, merge: Merge): Solved {
  const leaf = (_: null, [diagonal, beside]: NDArray[]): [null, Solved] => [null, solveLeaf(diagonal, beside)];
  let level: Solved = scan(leaf, null, [d, e])[1];
  for (let pairs = d.shape[0] / 2; pairs >= 1; pairs /= 2) {
    const halves = eachPart(level, (x) => x.reshape([pairs, 2, ...x.shape.slice(1)]));
    const between = (x: NDArray): NDArray => x.reshape([pairs, 2, -1]).slice([], 0, -1);
    level = (vmap(merge) as Merge)(halves, between(d), between(e));
  }
  return eachPart(level, (x) => x.slice(0));
}
