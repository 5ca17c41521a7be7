import { isComplex, type AnyDType } from "../../core/dtype.js";
import { refuseExtra } from "../../core/functions/arguments.js";
import { eye } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { inexactOf } from "../fused.js";
import type { SameSquare, Solved } from "../types/linalg.js";
import { rowScaling } from "./balance.js";
import { batched, batchedSolver, checkMatrices, checkSquare, checkSystem, withRule } from "./batch.js";
import { overComplex } from "./complex.js";
import { lu, solveFactored } from "./lu.js";
import { isSmall, solveSmall } from "./small-solve.js";

function solverFor(a: NDArray): (b: NDArray) => NDArray {
  if (isSmall(a)) return (b) => solveSmall(a, b);
  const factors = lu(a);
  return (b) => solveFactored(factors, b);
}

/** dx = A⁻¹ (db - dA x), by the same factors. */
const solution = withRule(
  "solve",
  (a: NDArray, b: NDArray) => solverFor(a)(b),
  ([a, b], [da, db]): [NDArray, NDArray] => {
    const solveFor = solverFor(a);
    const x = solveFor(b);
    return [x, solveFor(db.sub(da.matmul(x)))];
  },
);

/** d(A⁻¹) = -A⁻¹ dA A⁻¹. */
export const inverse: (a: NDArray) => NDArray = withRule(
  "inv",
  (a: NDArray) => solverFor(a)(eye(a.shape[0], { dtype: a.dtype })),
  ([a], [da]): [NDArray, NDArray] => {
    const x = inverse(a);
    return [x, x.matmul(da).matmul(x).neg()];
  },
);

const balancedSolution = overComplex((a, b) => {
  const { scale } = rowScaling(a);
  return solution(a.mul(scale), b.mul(scale));
});

const solutions = batchedSolver(balancedSolution);

export const inverses = batched((a) => {
  const dtype = a.dtype as AnyDType;
  if (isComplex(dtype)) return balancedSolution(a, eye(a.shape[0], { dtype }));
  const { scale } = rowScaling(a);
  return inverse(a.mul(scale)).mul(scale.T);
});

/**
 * The `x` for which `a · x = b`, where `b` is one vector or a stack of matrices. A singular `a` gives infinity or NaN.
 * @example linalg.solve(array([[0, 2], [1, 1]]), array([4, 3])); // [1, 2]
 */
export function solve<A extends NDArray, B extends NDArray, G = unknown>(
  a: A,
  b: Checked<B, Solved<G, "linalg.solve", A, B>>,
): Result<Solved<G, "linalg.solve", A, B>>;
export function solve(a: NDArray, b: NDArray): NDArray {
  refuseExtra("linalg.solve", arguments, 2);
  const [left, right] = checkSystem("linalg.solve", a, b, inexactOf);
  return solutions(checkSquare("linalg.solve", left), right);
}

/** The inverse. To apply it to something, `solve` is faster and more accurate. */
export function inv<A extends NDArray, G = unknown>(
  a: Checked<A, SameSquare<G, "linalg.inv", A>>,
): Result<SameSquare<G, "linalg.inv", A>>;
export function inv(a: NDArray): NDArray {
  return inverses(checkSquare("linalg.inv", checkMatrices("linalg.inv", a, arguments, inexactOf)));
}
