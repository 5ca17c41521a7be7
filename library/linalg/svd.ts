import { abs, arange, argsort, at, diagonal, equal, less, logicalAnd, logicalOr, outer } from "../../core/index.js";
import { reciprocal, roll, square, take, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { customJvp, scan } from "../../transforms/index.js";
import { fused } from "../fused.js";
import type { Svd } from "../types/linalg.js";
import { batched, checkMatrices } from "./batch.js";
import { asColumn, PANEL_WIDTH, withDiagonal } from "./blocks.js";
import { inverseGaps } from "./eigh.js";
import { reflector, unreflected } from "./householder.js";
import { triangularise } from "./qr.js";
import { diagonalise, entry, entryPair, rotated, rotationOf, shiftOf, withPair, withRowsRotated } from "./sweeps.js";
import type { Method } from "./sweeps.js";

type Triple = [NDArray, NDArray, NDArray];
type Bidiagonal = Record<"left" | "right" | "d" | "e", NDArray>;

/** The reflections on each side that make a matrix upper bidiagonal, and its two diagonals. */
function bidiagonalise(a: NDArray): Bidiagonal {
  const step = (columns: NDArray, j: NDArray): [NDArray, Bidiagonal] => {
    const [left, d] = reflector(entry(columns, j), j);
    const across = columns.matmul(left);
    const [right, e] = reflector(take(columns, j, { axis: 1 }).sub(across.mul(entry(left, j))), j.add(1));
    const down = right.matmul(columns).sub(left.mul(across.matmul(right)));
    return [columns.sub(outer(across, left).add(outer(right, down))), { left, right, d, e }];
  };
  return scan(step, a.T, arange(a.shape[1]))[1];
}

/** Golub and Kahan's sweep: the symmetric one on BᵀB, carried out on B by a rotation on each side. */
const BIDIAGONAL: Method = {
  bases: 2,
  begin({ d: given, e, bases }, lo, hi, negligible) {
    // A zero on the diagonal would stop the bulge.
    const d = where(logicalAnd(less(abs(given), negligible), logicalOr(e, roll(e, 1))), negligible, given);
    const [[upper, lower], [before, coupling]] = [entryPair(d, hi.sub(1)), entryPair(e, hi.sub(2))];
    const shift = shiftOf(square(upper).add(square(before)), upper.mul(coupling), square(lower).add(square(coupling)));
    const first = entry(d, lo);
    return [{ d, e, bases }, [square(first).sub(shift), first.mul(entry(e, lo))]];
  },
  chase({ d, e, bases: [u, v] }, bulge, k) {
    const [[upper, lower], [coupling, next]] = [entryPair(d, k), entryPair(e, k)];
    const right = rotationOf(bulge);
    const [corner, beside] = rotated(right, [upper, coupling]);
    const left = rotationOf([corner, lower.mul(right.sin)]);
    const [coupled, last] = rotated(left, [beside, lower.mul(right.cos)]);
    const band = {
      d: withPair(d, k, [left.length, last]),
      e: withPair(e, k, [coupled, next.mul(left.cos)]),
      bases: [withRowsRotated(u, k, left), withRowsRotated(v, k, right)],
    };
    return [band, [coupled, next.mul(left.sin)], right.length];
  },
};

/** `[u, s, v]` of a matrix that is not wide. A large tall one is first cut down to its triangle, by matrix products. */
const decompose: (a: NDArray) => Triple = fused((a: NDArray): Triple => {
  const [height, width] = a.shape;
  if (width > PANEL_WIDTH && height >= 2 * width) {
    const [reflections, r] = triangularise(a);
    const [u, s, v] = decompose(r);
    return [unreflected(reflections, u), s, v];
  }
  const { left, right, d, e } = bidiagonalise(a);
  const [signed, u, v] = diagonalise(BIDIAGONAL, d, e);
  const order = argsort(abs(signed).neg());
  const sorted = (x: NDArray): NDArray => at(x, order).get();
  const oriented = where(asColumn(less(signed, 0)), u.neg(), u);
  return [unreflected(left, sorted(oriented).T), sorted(abs(signed)), unreflected(right, sorted(v).T)];
});

/**
 * With M = Uᵀ dA V, the values move by its diagonal. Uᵀ dU and Vᵀ dV are the sum and the difference of its symmetric part
 * over the gaps between values and its skew part over their sums. A tall U also moves out of its own span.
 */
const tallFactors: (a: NDArray) => Triple = customJvp(decompose, ([a], [da]): [Triple, Triple] => {
  const [u, s, v] = tallFactors(a);
  const image = da.matmul(v);
  const inner = u.T.matmul(image);
  const shared = inner.add(inner.T).mul(inverseGaps(s).mul(0.5));
  const opposed = inner.sub(inner.T).mul(withDiagonal(reciprocal(s.add(asColumn(s))), 0).mul(0.5));
  const within = u.matmul(shared.add(opposed));
  const outside = (): NDArray => image.sub(u.matmul(inner)).mul(where(equal(s, 0), 0, reciprocal(s)));
  const du = a.shape[0] > a.shape[1] ? within.add(outside()) : within;
  return [
    [u, s, v],
    [du, diagonal(inner), v.matmul(shared.sub(opposed))],
  ];
});

/** `[u, s, vt]` of one matrix. */
export function singularFactors(a: NDArray): Triple {
  if (a.size === 0) return [a.slice([], [0, 0]), diagonal(a), a.slice([0, 0])];
  const isWide = a.shape[0] < a.shape[1];
  const [u, s, v] = tallFactors(isWide ? a.T : a);
  return isWide ? [v, s, u.T] : [u, s, v.T];
}

export const decompositions = batched(singularFactors);

/**
 * The thin factors `[u, s, vt]`, with the singular values `s` in falling order, so that `mul(u, s) · vt` is `a`.
 * The vectors have no derivative where values are equal.
 * @example const [u, s, vt] = linalg.svd(array([[3, 0], [0, -4], [0, 0]])); // s: [4, 3]
 */
export function svd<A extends NDArray, G = unknown>(a: Checked<A, Svd<G, A>>): Result<Svd<G, A>, Triple>;
export function svd(a: NDArray): Triple {
  return decompositions(checkMatrices("linalg.svd", a, arguments));
}
