import { abs, all, arange, concatenate, diagonal, equal, exp, isfinite, less, lessEqual } from "../../core/index.js";
import { log, logicalAnd, logicalNot, maximum, minimum, mod, onesLike, pad, prod } from "../../core/index.js";
import { reciprocal, sign, triu, where, zerosLike } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { cond, stopGradient } from "../../transforms/index.js";
import { floatDTypeOf, TINY } from "../precision.js";
import type { Det, Slogdet } from "../types/linalg.js";
import { rowScaling } from "./balance.js";
import { batched, checkMatrices, checkSquare, withRule } from "./batch.js";
import { asColumn, cutRows, joined, withDiagonal, type Pair } from "./blocks.js";
import { lu, rowsAt, type Factors } from "./lu.js";
import { smallDeterminant } from "./small-det.js";
import { inverse } from "./solve.js";
import { solveUpper } from "./triangular.js";

/** The sign of the row order, from the number of pairs that it inverts. */
function parityOf({ packed, order }: Factors): NDArray {
  const inversions = triu(less(order, asColumn(order))).sum();
  return mod(inversions, 2).mul(-2).add(1).astype(packed.dtype);
}

function signAndLog(factors: Factors): Pair {
  const pivots = diagonal(factors.packed);
  return [parityOf(factors).mul(prod(sign(pivots))), log(abs(pivots)).sum()];
}

/** d log|det A| = trace(A⁻¹ dA). */
const logDeterminant: (a: NDArray) => Pair = withRule(
  "slogdet",
  (a: NDArray) => signAndLog(lu(a)),
  ([a], [da]): [Pair, Pair] => {
    const result = logDeterminant(a);
    return [result, [zerosLike(result[0]), inverse(a).T.mul(da).sum()]];
  },
);

/**
 * The adjugate and the determinant of each of a stack of upper triangles, with no division, so that any pivot may be 0:
 * adj [[A, B], [0, D]] = [[det D adj A, -adj A B adj D], [0, det A adj D]]. All the halves go on as one stack.
 */
function adjugates(u: NDArray): Pair {
  const [count, n] = u.shape;
  if (n === 1) return [onesLike(u), u];
  const half = Math.ceil(n / 2);
  const even = where(
    equal(asColumn(arange(2 * half)).add(arange(2 * half)), 2 * n),
    1,
    pad(u, [
      [0, 0],
      [0, n % 2],
      [0, n % 2],
    ]),
  );
  const [front, back] = [
    [0, half],
    [half, null],
  ];
  const [adjugate, determinant] = adjugates(concatenate([even.slice([], front, front), even.slice([], back, back)]));
  const [[adjA, adjD], [detA, detD]] = [cutRows(adjugate, count), cutRows(determinant, count)];
  const corner = adjA
    .matmul(even.slice([], front, back))
    .matmul(adjD)
    .neg();
  return [
    joined([adjA.mul(detD), corner], [zerosLike(corner), adjD.mul(detA)]).slice([], [0, n], [0, n]),
    detA.mul(detD),
  ];
}

const isNormal = (x: NDArray): NDArray => logicalAnd(isfinite(x), lessEqual(TINY[floatDTypeOf(x)], abs(x)));

/** Whether the product of any of these sizes is within the range of floats. */
const staysInRange = (sizes: NDArray): NDArray =>
  logicalAnd(isNormal(prod(minimum(sizes, 1))), isNormal(prod(maximum(sizes, 1))));

const productOf = (sizes: NDArray): NDArray => where(staysInRange(sizes), prod(sizes), exp(log(sizes).sum()));

function pivotProduct(a: NDArray): NDArray {
  const { scale } = rowScaling(a);
  const factors = lu(a.mul(scale));
  const sizes = concatenate([abs(diagonal(factors.packed)), reciprocal(scale).reshape([-1])]);
  return signAndLog(factors)[0].mul(productOf(sizes));
}

/** adj U, as adj(D⁻¹ U) adj D, which holds for any constant diagonal D. */
function adjugateOf(u: NDArray, scales: NDArray): NDArray {
  const [scaled] = adjugates(u.div(asColumn(scales)).reshape([1, ...u.shape]));
  return scaled.reshape(u.shape).mul(productOf(scales).div(scales));
}

/** Ones, or else the pivots' sizes, where a product of some of those leaves the range of floats and this avoids it. */
function scalesFor(u: NDArray): NDArray {
  const sizes = abs(diagonal(u));
  const isNeeded = logicalAnd(isNormal(productOf(sizes)), logicalNot(staysInRange(sizes)));
  const helps = (): NDArray => all(isfinite(adjugateOf(u, sizes)));
  return where(
    cond(isNeeded, helps, () => isNeeded),
    sizes,
    1,
  );
}

/** d det A = trace(adj A dA), where adj A = ± adj U L⁻¹ P. */
const byFactors: (a: NDArray) => NDArray = withRule("det", pivotProduct, ([a], [da]): Pair => {
  const factors = lu(a);
  const u = triu(factors.packed);
  const adjugate = adjugateOf(u, scalesFor(stopGradient(u)));
  const cofactors = solveUpper(withDiagonal(factors.packed.T, 1), adjugate.T).mul(parityOf(factors));
  return [byFactors(a), cofactors.mul(rowsAt(da, factors.order)).sum()];
});

function determinantOf(a: NDArray): NDArray {
  const [n] = a.shape;
  return n > 3 ? byFactors(a) : n > 1 ? smallDeterminant(a) : prod(a);
}

function signAndLogOf(a: NDArray): Pair {
  const { scale, exponent } = rowScaling(a);
  const [signs, logAbs] = logDeterminant(a.mul(scale));
  return [signs, logAbs.sub(exponent.sum().mul(Math.LN2))];
}

const [determinants, logDeterminants] = [batched(determinantOf), batched(signAndLogOf)];

/**
 * The determinant. Its gradient is the matrix of cofactors, at a singular matrix too.
 * @example grad((a: NDArray) => linalg.det(a))(array([[1, 2], [3, 6]])); // [[6, -3], [-2, 1]]
 */
export function det<A extends NDArray, G = unknown>(
  a: Checked<A, Det<G, "linalg.det", A>>,
): Result<Det<G, "linalg.det", A>>;
export function det(a: NDArray): NDArray {
  return determinants(checkSquare("linalg.det", checkMatrices("linalg.det", a, arguments)));
}

/** `[sign, logAbs]` of the determinant, which holds where that would overflow. A singular matrix gives `[0, -Infinity]`. */
export function slogdet<A extends NDArray, G = unknown>(a: Checked<A, Slogdet<G, A>>): Result<Slogdet<G, A>, Pair>;
export function slogdet(a: NDArray): Pair {
  return logDeterminants(checkSquare("linalg.slogdet", checkMatrices("linalg.slogdet", a, arguments)));
}
