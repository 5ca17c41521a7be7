import { checkRank } from "../../core/functions/arguments.js";
import { array, lessEqual, reciprocal, where, zeros } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { checkOptions } from "../../core/options.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { customJvp } from "../../transforms/index.js";
import { floatsOf } from "../fused.js";
import { EPSILON, floatDTypeOf } from "../precision.js";
import { checkSetting, NON_NEGATIVE } from "../settings.js";
import type { Pinv, Solved } from "../types/linalg.js";
import { batched, batchedSolver, checkSystem } from "./batch.js";
import { singularFactors } from "./svd.js";

export interface RankOptions {
  /** Singular values up to this share of the greatest count as 0. By default it is the dtype's epsilon times the longer side. */
  readonly rcond?: number | undefined;
}

type Fit = Record<"x" | "inverse", NDArray>;

/** The solution comes from the factors, as multiplying by the pseudo-inverse would leave a larger residual. */
function fitByFactors(a: NDArray, b: NDArray, rcond: NDArray): Fit {
  const [u, s, vt] = singularFactors(a);
  const scaled = vt.T.mul(where(lessEqual(s, s.slice([0, 1]).mul(rcond.reshape([]))), 0, reciprocal(s)));
  return { x: scaled.matmul(u.T.matmul(b)), inverse: scaled.matmul(u.T) };
}

/**
 * Golub and Pereyra's derivative at constant rank, which unlike that of the factors holds where singular values are equal:
 * with P = A⁺, d(P c) = P (dc - dA P c) + P Pᵀ dAᵀ (c - A P c) + (I - P A) dAᵀ Pᵀ P c.
 */
const fit: typeof fitByFactors = customJvp(fitByFactors, ([a, b, rcond], [da, db]): [Fit, Fit] => {
  const { x, inverse: p } = fit(a, b, rcond);
  const change = (solution: NDArray, pulledResidual: NDArray): NDArray => {
    const drift = da.T.matmul(p.T).matmul(solution);
    const within = p.matmul(p.T).matmul(pulledResidual).sub(p.matmul(da).matmul(solution));
    return within.add(drift).sub(p.matmul(a).matmul(drift));
  };
  const dx = change(x, da.T.matmul(b.sub(a.matmul(x)))).add(p.matmul(db));
  return [
    { x, inverse: p },
    { x: dx, inverse: change(p, da.T.sub(da.T.matmul(a).matmul(p))) },
  ];
});

/** A wide matrix goes by its transpose, so that no product is square in the longer side. */
function pseudoInverse(a: NDArray, rcond: NDArray): NDArray {
  const [height, width] = a.shape;
  return height < width ? pseudoInverse(a.T, rcond).T : fit(a, zeros([height, 1], { dtype: a.dtype }), rcond).inverse;
}

const solutions = batchedSolver((a, b, rcond) =>
  a.shape[0] < a.shape[1] ? pseudoInverse(a, rcond).matmul(b) : fit(a, b, rcond).x,
);
const pseudoInverses = batched(pseudoInverse);

/** The cut-off, as a 1 × 1 matrix. */
function checkCutOff(caller: string, a: NDArray, options: RankOptions | undefined): NDArray {
  const { rcond = EPSILON[floatDTypeOf(a)] * Math.max(...a.shape.slice(-2)) } = checkOptions(caller, options, [
    "rcond",
  ]);
  return array([[checkSetting(caller, "rcond", rcond, NON_NEGATIVE)]], { dtype: a.dtype });
}

/**
 * The `x` that brings `a · x` nearest to `b`, and the shortest one where several do.
 * @example linalg.lstsq(array([[1, 0], [1, 1], [1, 2]]), array([1, 3, 5])); // [1, 2]
 */
export function lstsq<A extends NDArray, B extends NDArray, G = unknown>(
  a: A,
  b: Checked<B, Solved<G, "linalg.lstsq", A, B>>,
  options?: RankOptions,
): Result<Solved<G, "linalg.lstsq", A, B>>;
export function lstsq(a: NDArray, b: NDArray, options?: RankOptions): NDArray {
  const [left, right] = checkSystem("linalg.lstsq", a, b);
  return solutions(left, right, checkCutOff("linalg.lstsq", left, options));
}

/** The Moore-Penrose pseudo-inverse. */
export function pinv<A extends NDArray, G = unknown>(
  a: Checked<A, Pinv<G, A>>,
  options?: RankOptions,
): Result<Pinv<G, A>>;
export function pinv(a: NDArray, options?: RankOptions): NDArray {
  const [matrices] = floatsOf("linalg.pinv", a);
  checkRank("linalg.pinv", matrices.shape, 2);
  return pseudoInverses(matrices, checkCutOff("linalg.pinv", matrices, options));
}
