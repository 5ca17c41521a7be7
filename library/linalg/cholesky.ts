import { all, arange, at, concatenate, diagonal, equal, less, onesLike, sqrt, take } from "../../core/index.js";
import { tril, where, zerosLike } from "../../core/index.js";
import { refuseExtra } from "../../core/functions/arguments.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { scan } from "../../transforms/index.js";
import type { SameSquare, Solved } from "../types/linalg.js";
import { batched, batchedSolver, checkMatrices, checkSquare, checkSystem, withRule } from "./batch.js";
import { assembled, cutColumns, cutRows, fromPanels, inPanels, isBlocked, stripsOf, symmetricPart } from "./blocks.js";
import { withDiagonal, type Pair, type Placed } from "./blocks.js";
import { solveLower, solveUpper } from "./triangular.js";

/** Rows of R from the same rows of A, less what earlier rows of R account for. `pivots` are their diagonal columns. */
function factorRows(rows: NDArray, pivots: NDArray): NDArray {
  const columns = arange(rows.shape[1]);
  const step = (r: NDArray, [i, j, row]: [NDArray, NDArray, NDArray]): [NDArray, null] => {
    const rest = row.sub(take(r, j, { axis: 1 }).matmul(r));
    const root = sqrt(at(rest, j).get());
    return [at(r, i).set(where(less(j, columns), rest.div(root), where(equal(j, columns), root, 0))), null];
  };
  return scan(step, zerosLike(rows), [arange(pivots.size), pivots, rows])[0];
}

function factorStrip(rows: NDArray): NDArray {
  const diagonalColumns = arange(rows.shape[0]);
  if (!isBlocked(rows.shape[0])) return factorRows(rows, diagonalColumns);
  const step = (done: NDArray, [index, pivots, panel]: [NDArray, NDArray, NDArray]): [NDArray, null] => {
    const r = fromPanels(done);
    return [at(done, index).set(factorRows(panel.sub(at(r.T, pivots).get().matmul(r)), pivots)), null];
  };
  const panels = inPanels(rows);
  return fromPanels(scan(step, zerosLike(panels), [arange(panels.shape[0]), inPanels(diagonalColumns), panels])[0]);
}

/** The upper triangle R with RᵀR = A, whose rows are contiguous. Each strip is updated once, so no product is symmetric. */
function upperFactor(a: NDArray): NDArray {
  if (a.size === 0) return a;
  let above: NDArray = a.slice([0, 0]);
  const strips = stripsOf(a.shape[0]).map((width): Placed => {
    const [start] = above.shape;
    const rows = a.slice([start, start + width], [start, null]);
    const strip = factorStrip(start === 0 ? rows : rows.sub(cutColumns(above, width)[0].T.matmul(above)));
    above = concatenate([above, strip].map((part) => cutColumns(part, width)[1]));
    return [strip, start, start];
  });
  return assembled(a, strips);
}

function checkedFactor(a: NDArray): NDArray {
  const r = upperFactor(a);
  return tril(where(all(less(0, diagonal(r))), r.T, NaN));
}

/**
 * dL = L Φ(L⁻¹ dA L⁻ᵀ), where Φ keeps the lower triangle and halves the diagonal. That takes five times the arithmetic of
 * differentiating a strip at a time, so it serves only for each strip's corner (Murray, 2016).
 */
function factorTangent(l: NDArray, da: NDArray): NDArray {
  let [triangle, rest] = [l, da];
  const blocks = stripsOf(l.shape[0]).flatMap((width): Placed[] => {
    const [start, [strip, later]] = [l.shape[0] - rest.shape[0], cutColumns(triangle, width)];
    const [[corner, below], [rows, remaining]] = [cutRows(strip, width), cutRows(rest, width)];
    const [square, beside] = cutColumns(solveLower(corner, rows), width);
    const phi = tril(solveLower(corner, square.T)).mul(withDiagonal(onesLike(corner), 0.5));
    const moved = beside.T.sub(below.matmul(phi.T));
    const update = moved.matmul(below.T);
    [triangle, rest] = [cutRows(later, width)[1], cutColumns(remaining, width)[1].sub(update.add(update.T))];
    return [
      [corner.matmul(phi), start, start],
      [moved, start + width, start],
    ];
  });
  return assembled(l, blocks);
}

const lowerFactor: (a: NDArray) => NDArray = withRule("cholesky", checkedFactor, ([a], [da]): Pair => {
  const l = lowerFactor(a);
  return [l, factorTangent(l, da)];
});

const factors = batched((a) => lowerFactor(symmetricPart(a)));

/**
 * The lower triangle `l` for which `l · lᵀ` is the symmetric part of `a`. It is NaN unless that is positive definite.
 * @example linalg.cholesky(array([[4, 2], [2, 5]])); // [[2, 0], [1, 2]]
 */
export function cholesky<A extends NDArray, G = unknown>(
  a: Checked<A, SameSquare<G, "linalg.cholesky", A>>,
): Result<SameSquare<G, "linalg.cholesky", A>>;
export function cholesky(a: NDArray): NDArray {
  return factors(checkSquare("linalg.cholesky", checkMatrices("linalg.cholesky", a, arguments)));
}

const solutions = batchedSolver((l, b) => solveUpper(l.T, solveLower(l, b)));

/**
 * The `x` for which `a · x = b`, given `lower = cholesky(a)`. It reads only the lower triangle.
 * @example linalg.choSolve(linalg.cholesky(array([[4, 2], [2, 5]])), array([8, 12])); // [1, 2]
 */
export function choSolve<A extends NDArray, B extends NDArray, G = unknown>(
  lower: A,
  b: Checked<B, Solved<G, "linalg.choSolve", A, B>>,
): Result<Solved<G, "linalg.choSolve", A, B>>;
export function choSolve(lower: NDArray, b: NDArray): NDArray {
  refuseExtra("linalg.choSolve", arguments, 2);
  const [left, right] = checkSystem("linalg.choSolve", lower, b);
  return solutions(checkSquare("linalg.choSolve", left), right);
}
