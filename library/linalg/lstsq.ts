import { checkRank } from "../../core/functions/arguments.js";
import { array, diag, div, lessEqual, reciprocal, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { checkOptions } from "../../core/options.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { floatsOf } from "../fused.js";
import { EPSILON, floatDTypeOf } from "../precision.js";
import { checkSetting, NON_NEGATIVE } from "../settings.js";
import type { Pinv, Solved } from "../types/linalg.js";
import { marginScale } from "./balance.js";
import { batched, batchedSolver, checkSystem, withRule } from "./batch.js";
import { singularFactors } from "./svd.js";

export interface RankOptions {
  /** Singular values up to this share of the greatest count as 0. By default it is the dtype's epsilon times the longer side. */
  readonly rcond?: number | undefined;
}

/** The pseudo-inverse as `v · core · uᵀ`. The columns of `u` and `v` are orthonormal, or zero where a value is cut off. */
type Factored = Record<"u" | "core" | "v", NDArray>;

function invertFactors(a: NDArray, rcond: NDArray): Factored {
  const [u, s, vt] = singularFactors(a);
  const isCut = lessEqual(s, s.slice([0, 1]).mul(rcond.reshape([])));
  return { u: where(isCut, 0, u), core: diag(where(isCut, 0, reciprocal(s))), v: where(isCut, 0, vt.T) };
}

/**
 * The derivative at constant rank. Each basis moves only out of its own span, and the core, which need not stay diagonal,
 * takes the rest. So unlike that of the singular vectors it holds where values are equal.
 */
const factoredInverse: typeof invertFactors = withRule(
  "pinv",
  invertFactors,
  ([a, rcond], [da]): [Factored, Factored] => {
    const { u, core, v } = factoredInverse(a, rcond);
    const [image, coimage] = [da.matmul(v), da.T.matmul(u)];
    const inner = u.T.matmul(image);
    return [
      { u, core, v },
      {
        u: image.sub(u.matmul(inner)).matmul(core),
        core: core.matmul(inner).matmul(core).neg(),
        v: coimage.sub(v.matmul(inner.T)).matmul(core.T),
      },
    ];
  },
);

/** The factors apply in turn, as multiplying by the pseudo-inverse would leave a larger residual. */
const solutions = batchedSolver((a, b, rcond) => {
  const [ofA, ofB] = [a, b].map((x) => (x.size === 0 ? 1 : marginScale(x)));
  const { u, core, v } = factoredInverse(a.mul(ofA), rcond);
  return v.matmul(core.matmul(u.T.matmul(b.mul(ofB)))).mul(div(ofA, ofB));
});

const pseudoInverses = batched((a: NDArray, rcond: NDArray): NDArray => {
  const { u, core, v } = factoredInverse(a, rcond);
  return v.matmul(core).matmul(u.T);
});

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
