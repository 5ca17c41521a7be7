import { at, concatenate, diagonal, equal, reciprocal, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import type { Svd, Svdvals } from "../types/linalg.js";
import { marginScale } from "./balance.js";
import { batched, checkMatrices, withRule } from "./batch.js";
import { bidiagonalFactors } from "./bidiagonal-svd.js";
import { asColumn, isBlocked, withDiagonal } from "./blocks.js";
import { reduceInStages, type Step } from "./deferred.js";
import { inverseGaps } from "./eigh.js";
import { gathered, reflector, unreflected } from "./householder.js";
import { triangularise } from "./qr.js";

type Triple = [NDArray, NDArray, NDArray];
type Bidiagonal = Record<"left" | "right" | "d" | "e", NDArray>;

/** A reflection on each side, which leave `d` and `e` in row `j` of the matrix whose columns are given as rows. */
const bidiagonalise: Step<Bidiagonal> = (columns, j) => {
  const [left, d] = reflector(columns.row(j), j);
  const across = columns.times(left);
  const [right, e] = reflector(columns.column(j).sub(across.mul(at(left, j).get())), j.add(1));
  const weight = across.matmul(right);
  const down = columns.timesLeft(right).sub(left.mul(weight));
  return {
    products: [
      [across, left],
      [right, down],
    ],
    record: { left, right, d, e },
    weight,
  };
};

/** `[u, s, v]` of a matrix that is not wide. A large tall one is first cut down to its triangle, by matrix products. */
function decompose(a: NDArray): Triple {
  const [height, width] = a.shape;
  if (isBlocked(width) && height >= 2 * width) {
    const [runs, r] = triangularise(a);
    const [u, s, v] = decompose(r);
    return [unreflected(runs, u), s, v];
  }
  const stages = reduceInStages(bidiagonalise, a.T);
  const each = (name: keyof Bidiagonal): NDArray[] => stages.map((stage) => stage[name]);
  const [s, u, v] = bidiagonalFactors(concatenate(each("d")), concatenate(each("e")));
  return [unreflected(each("left").map(gathered), u.T), s, unreflected(each("right").map(gathered), v.T)];
}

function decomposeInRange(a: NDArray): Triple {
  const scale = marginScale(a);
  const [u, s, v] = decompose(a.mul(scale));
  return [u, s.div(scale), v];
}

/**
 * With M = Uᵀ dA V, the values move by its diagonal. Uᵀ dU and Vᵀ dV are the sum and the difference of its symmetric part
 * over the gaps between values and its skew part over their sums. A tall U also moves out of its own span.
 */
const tallFactors: (a: NDArray) => Triple = withRule("svd", decomposeInRange, ([a], [da]): [Triple, Triple] => {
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
    [du, u.mul(image).sum({ axis: 0 }), v.matmul(shared.sub(opposed))],
  ];
});

/** `[u, s, vt]` of one matrix. */
export function singularFactors(a: NDArray): Triple {
  if (a.size === 0) return [a.slice([], [0, 0]), diagonal(a), a.slice([0, 0])];
  const isWide = a.shape[0] < a.shape[1];
  const [u, s, v] = tallFactors(isWide ? a.T : a);
  return isWide ? [v, s, u.T] : [u, s, v.T];
}

const decompositions = batched(singularFactors);

export const singularValues = batched((a) => singularFactors(a)[1]);

/**
 * The thin factors `[u, s, vt]`, with the singular values `s` in falling order, so that `mul(u, s) · vt` is `a`.
 * The vectors have no derivative where values are equal.
 * @example const [u, s, vt] = linalg.svd(array([[3, 0], [0, -4], [0, 0]])); // s: [4, 3]
 */
export function svd<A extends NDArray, G = unknown>(a: Checked<A, Svd<G, A>>): Result<Svd<G, A>, Triple>;
export function svd(a: NDArray): Triple {
  return decompositions(checkMatrices("linalg.svd", a, arguments));
}

/**
 * The values of `svd`, without the work of finding its vectors.
 * @example linalg.svdvals(array([[3, 0], [0, -4], [0, 0]])); // [4, 3]
 */
export function svdvals<A extends NDArray, G = unknown>(a: Checked<A, Svdvals<G, A>>): Result<Svdvals<G, A>>;
export function svdvals(a: NDArray): NDArray {
  return singularValues(checkMatrices("linalg.svdvals", a, arguments));
}
