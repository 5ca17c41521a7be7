/** LU factorisation with partial pivoting: row `i` of L U is row `order[i]` of the matrix. */
import { abs, arange, at, concatenate, diagonal, equal, less, lessEqual } from "../../core/index.js";
import { logicalAnd, notEqual, take, tril, triu, where, zerosLike } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { scan } from "../../transforms/index.js";
import { withRule } from "./batch.js";
import { asColumn, assembled, cutColumns, cutRows, fromPanels, inPanels, isBlocked, stripsOf } from "./blocks.js";
import { withDiagonal, type Pair, type Placed } from "./blocks.js";
import { solveLower, solveUpper, solveWith, substitute } from "./triangular.js";

export interface Factors {
  /** U on and above the diagonal, and L below it. The diagonal of L is 1. */
  readonly packed: NDArray;
  readonly order: NDArray;
}

export const rowsAt = (a: NDArray, order: NDArray): NDArray => at(a, order).get();

export const inversePermutation = (order: NDArray): NDArray => at(zerosLike(order), order).set(arange(order.size));

/**
 * Eliminates the columns that `steps` number, which are given as rows. Nothing moves as the loop goes: `places` holds
 * where LAPACK's swaps would have put each row of the matrix, and breaks ties as it does. Also gives each pivot's row.
 */
function eliminate(panel: NDArray, before: NDArray, steps: NDArray): [Pair, pivotRows: NDArray] {
  const [width, height] = panel.shape;
  const step = ([columns, places]: Pair, [i, j]: Pair): [Pair, NDArray] => {
    const column = at(columns, i).get();
    const sizes = where(less(places, j), -1, abs(column));
    const place = where(equal(sizes, sizes.max()), places, height - 1).min();
    const best = where(equal(places, place), arange(height), 0).max();
    const [pivot, pivotRow] = [at(column, best).get(), take(columns, best, { axis: 1 })];
    const swapped = where(equal(places, place), j, where(equal(places, j), place, places));
    const isBelow = logicalAnd(less(j, swapped), notEqual(pivot, 0));
    const multipliers = where(isBelow, column.div(pivot), 0);
    const stored = at(columns, i).set(where(isBelow, multipliers, column));
    return [[stored.sub(asColumn(where(less(i, arange(width)), pivotRow, 0)).mul(multipliers)), swapped], best];
  };
  return scan(step, [panel, before], [arange(width), steps]);
}

/** The same for a strip. A panel's product with L also leaves U in the pivots' rows, as A - (L - I) U = U there. */
function eliminatePanels(strip: NDArray, before: NDArray, allSteps: NDArray): Pair {
  const step = ([columns, places]: Pair, [index, steps]: Pair): [Pair, NDArray] => {
    const [[panel, swapped], pivotRows] = eliminate(rowsAt(inPanels(columns), index), places, steps);
    const multipliers = where(lessEqual(swapped, asColumn(steps)), 0, panel);
    const u = substitute(rowsAt(multipliers.T, pivotRows), rowsAt(columns.T, pivotRows), true);
    return [[columns.sub(u.T.matmul(multipliers)), swapped], panel];
  };
  const steps = inPanels(allSteps);
  const [[, places], panels] = scan(step, [strip, before], [arange(steps.shape[0]), steps]);
  return [fromPanels(panels), places];
}

function factorStrip(a: NDArray): Factors {
  const [places, steps] = a.shape.map((size) => arange(size));
  const [columns, moved] = isBlocked(steps.size)
    ? eliminatePanels(a.T, places, steps)
    : eliminate(a.T, places, steps)[0];
  const order = inversePermutation(moved);
  return { packed: rowsAt(columns.T, order), order };
}

/** The blocks of the factors from row and column `start` on, where `a` is what elimination has left there. */
function factorFrom(a: NDArray, [width, ...later]: readonly number[], start: number): [Placed[], order: NDArray] {
  const [[left, right], end] = [cutColumns(a, width), start + width];
  const { packed, order } = factorStrip(left);
  if (later.length === 0) return [[[packed, start, start]], order];
  const [[corner, l], [done, rest]] = [cutRows(packed, width), cutRows(order, width)];
  const u = substitute(corner, rowsAt(right, done), true);
  const [blocks, reordered] = factorFrom(rowsAt(right, rest).sub(l.matmul(u)), later, end);
  return [
    [[corner, start, start], [u, start, end], [rowsAt(l, reordered), end, start], ...blocks],
    concatenate([done, rowsAt(rest, reordered)]),
  ];
}

function factor(a: NDArray): Factors {
  if (a.size === 0) return { packed: a, order: arange(0) };
  const [blocks, order] = factorFrom(a, stripsOf(a.shape[0]), 0);
  return { packed: assembled(a, blocks), order };
}

/**
 * With W = L⁻¹ P dA and M the strictly lower part of W U⁻¹: dL = L M and dU = W - M U.
 * M does not depend on the last pivot, which is set to 1 so that it may be 0.
 */
export const lu: (a: NDArray) => Factors = withRule("lu", factor, ([a], [da]): [Factors, Factors] => {
  const { packed, order } = lu(a);
  const [l, u] = [withDiagonal(tril(packed), 1), triu(packed)];
  const pivots = where(equal(arange(order.size), order.size - 1), 1, diagonal(u));
  const w = solveLower(l, rowsAt(da, order));
  const m = tril(solveLower(withDiagonal(u.T, pivots), w.T).T, { k: -1 });
  return [
    { packed, order },
    { packed: l.matmul(m).add(triu(w.sub(m.matmul(u)))), order: zerosLike(order) },
  ];
});

export const solveFactored = ({ packed, order }: Factors, b: NDArray): NDArray =>
  solveUpper(packed, solveWith({ isLower: true, isUnit: true }, packed, rowsAt(b, order)));
