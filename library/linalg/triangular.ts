import { arange, at, concatenate, diagonal, flip, tril, zerosLike } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { checkFlag, checkOptions } from "../../core/options.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { customJvp, scan } from "../../transforms/index.js";
import { fused } from "../fused.js";
import type { Solved } from "../types/linalg.js";
import { batchedSolver, checkSquare, checkSystem } from "./batch.js";
import { cutColumns, cutRows, middleOf, PANEL_WIDTH } from "./blocks.js";

type Solver = (a: NDArray, b: NDArray) => NDArray;

/** Forward substitution, which reads only the lower triangle. It is linear in `b` by operations that transpose. */
export const substitute: Solver = fused((l: NDArray, b: NDArray): NDArray => {
  const [n] = l.shape;
  if (n === 0) return b;
  // One right-hand side has no matrix product to gain from halving.
  if (n <= PANEL_WIDTH || b.shape[1] === 1) {
    const rows = { index: arange(n), row: tril(l, { k: -1 }), pivot: diagonal(l), target: b };
    const step = (x: NDArray, { index, row, pivot, target }: Record<keyof typeof rows, NDArray>): [NDArray, null] => [
      at(x, index).set(target.sub(row.matmul(x)).div(pivot)),
      null,
    ];
    return scan(step, zerosLike(b), rows)[0];
  }
  const middle = middleOf(n);
  const [[top, bottom], [b1, b2]] = [cutRows(l, middle), cutRows(b, middle)];
  const [l21, l22] = cutColumns(bottom, middle);
  const x1 = substitute(cutColumns(top, middle)[0], b1);
  return concatenate([x1, substitute(l22, b2.sub(l21.matmul(x1)))]);
});

/** L⁻¹ b, with dx = L⁻¹ (db - dL x). */
export const solveLower: Solver = customJvp(substitute, ([l, b], [dl, db]): [NDArray, NDArray] => {
  const x = solveLower(l, b);
  return [x, solveLower(l, db.sub(tril(dl).matmul(x)))];
});

/** U⁻¹ b. With its rows and columns reversed, an upper triangle is a lower one. */
export const solveUpper: Solver = (u, b) => flip(solveLower(flip(u), flip(b, { axis: 0 })), { axis: 0 });

const [lowerSolver, upperSolver] = [solveLower, solveUpper].map(batchedSolver);

export interface TriangularOptions {
  /** Whether to read the lower triangle of `a`. By default the upper one is read. */
  readonly lower?: boolean | undefined;
}

/**
 * The `x` for which `a · x = b`, reading only one triangle of `a`.
 * @example linalg.solveTriangular(array([[2, 0], [1, 1]]), array([2, 3]), { lower: true });
 */
export function solveTriangular<A extends NDArray, B extends NDArray, G = unknown>(
  a: A,
  b: Checked<B, Solved<G, "linalg.solveTriangular", A, B>>,
  options?: TriangularOptions,
): Result<Solved<G, "linalg.solveTriangular", A, B>>;
export function solveTriangular(a: NDArray, b: NDArray, options?: TriangularOptions): NDArray {
  const caller = "linalg.solveTriangular";
  const { lower } = checkOptions(caller, options, ["lower"]);
  const [left, right] = checkSystem(caller, a, b);
  return (checkFlag(caller, "lower", lower) ? lowerSolver : upperSolver)(checkSquare(caller, left), right);
}
