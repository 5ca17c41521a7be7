/** LU factorisation with partial pivoting: row `i` of L U is row `order[i]` of the matrix. */
import { abs, arange, argmax, argsort, at, concatenate, diagonal, equal, less, lessEqual } from "../../core/index.js";
import { logicalAnd, notEqual, take, tril, triu, where, zerosLike } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { customJvp, foriLoop } from "../../transforms/index.js";
import { fused } from "../fused.js";
import { asColumn, cutColumns, cutRows, joined, middleOf, PANEL_WIDTH, withDiagonal } from "./blocks.js";
import { solveLower, solveUpper, substitute } from "./triangular.js";

export interface Factors {
  /** U on and above the diagonal, and L below it. The diagonal of L is 1. */
  readonly packed: NDArray;
  readonly order: NDArray;
}

export const rowsAt = (a: NDArray, order: NDArray): NDArray => at(a, order).get();

/** Rows are not swapped as the loop goes. Each gets its rank when it is the pivot, and all are moved at the end. */
function factorPanel(a: NDArray): Factors {
  const [height, width] = a.shape;
  const eliminate = (j: NDArray, [columns, ranks]: [NDArray, NDArray]): [NDArray, NDArray] => {
    const column = at(columns, j).get();
    const best = argmax(where(less(ranks, width), -1, abs(column)));
    const [pivot, pivotRow] = [at(column, best).get(), take(columns, best, { axis: 1 })];
    const ranked = at(ranks, best).set(j);
    const isBelow = logicalAnd(lessEqual(width, ranked), notEqual(pivot, 0));
    const multipliers = where(isBelow, column.div(pivot), 0);
    const stored = at(columns, j).set(where(isBelow, multipliers, column));
    return [stored.sub(asColumn(where(less(j, arange(width)), pivotRow, 0)).mul(multipliers)), ranked];
  };
  const [columns, ranks] = foriLoop(0, width, eliminate, [a.T, arange(height).add(width)]);
  const order = argsort(ranks);
  return { packed: rowsAt(columns.T, order), order };
}

const factor: (a: NDArray) => Factors = fused((a: NDArray): Factors => {
  const [height, width] = a.shape;
  if (width === 0) return { packed: a, order: arange(height) };
  if (width <= PANEL_WIDTH) return factorPanel(a);
  const middle = middleOf(width);
  const [left, right] = cutColumns(a, middle);
  const first = factor(left);
  const [[corner, l21], [done, rest]] = [cutRows(first.packed, middle), cutRows(first.order, middle)];
  const u12 = substitute(withDiagonal(corner, 1), rowsAt(right, done));
  const second = factor(rowsAt(right, rest).sub(l21.matmul(u12)));
  return {
    packed: joined([corner, u12], [rowsAt(l21, second.order), second.packed]),
    order: concatenate([done, rowsAt(rest, second.order)]),
  };
});

/**
 * With W = L⁻¹ P dA and M the strictly lower part of W U⁻¹: dL = L M and dU = W - M U.
 * M does not depend on the last pivot, which is set to 1 so that it may be 0.
 */
export const lu: (a: NDArray) => Factors = customJvp(factor, ([a], [da]): [Factors, Factors] => {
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
  solveUpper(packed, solveLower(withDiagonal(packed, 1), rowsAt(b, order)));
