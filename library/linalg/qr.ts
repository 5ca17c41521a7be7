import { arange, at, concatenate, eye, outer, pad, tril, triu } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { customJvp, scan } from "../../transforms/index.js";
import { fused } from "../fused.js";
import type { Qr } from "../types/linalg.js";
import { batched, checkMatrices } from "./batch.js";
import { cutColumns, cutRows, joined, middleOf, PANEL_WIDTH, withDiagonal } from "./blocks.js";
import { reflected, reflector, unreflected } from "./householder.js";
import { solveLower } from "./triangular.js";

type Pair = [NDArray, NDArray];

/** The reflections that make a matrix upper triangular, and that square triangle. The matrix is not wide. */
export function triangularise(a: NDArray): [v: NDArray, r: NDArray] {
  const [, width] = a.shape;
  if (width <= PANEL_WIDTH) {
    const step = (columns: NDArray, j: NDArray): [NDArray, Pair] => {
      const [v, head] = reflector(at(columns, j).get(), j);
      return [columns.sub(outer(columns.matmul(v), v)), [v, head]];
    };
    const [columns, [v, heads]] = scan(step, a.T, arange(width));
    return [v, withDiagonal(triu(columns.T.slice([0, width])), heads)];
  }
  const middle = middleOf(width);
  const [left, right] = cutColumns(a, middle);
  const [v1, r11] = triangularise(left);
  const [r12, rest] = cutRows(reflected(v1, right), middle);
  const [v2, r22] = triangularise(rest);
  const indented = (x: NDArray): NDArray =>
    pad(x, [
      [0, 0],
      [middle, 0],
    ]);
  return [concatenate([v1, indented(v2)]), joined([r11, r12], [indented(r22)])];
}

const factor = fused((a: NDArray): Pair => {
  const [v, r] = triangularise(a);
  return [unreflected(v, eye(a.shape[1], { dtype: a.dtype })), r];
});

/** Qᵀ dA R⁻¹ is the sum of the skew Qᵀ dQ and the upper triangle dR R⁻¹. */
const tallFactors: (a: NDArray) => Pair = customJvp(factor, ([a], [da]): [Pair, Pair] => {
  const [q, r] = tallFactors(a);
  const scaled = solveLower(r.T, da.T).T;
  const inner = q.T.matmul(scaled);
  const upper = triu(inner).add(tril(inner, { k: -1 }).T);
  return [
    [q, r],
    [scaled.sub(q.matmul(upper)), upper.matmul(r)],
  ];
});

const factors = batched((a): Pair => {
  const [height, width] = a.shape;
  if (a.size === 0) return [a.slice([], [0, 0]), a.slice([0, 0])];
  if (height >= width) return tallFactors(a);
  const [square, rest] = cutColumns(a, height);
  const [q, r] = tallFactors(square);
  return [q, joined([r, q.T.matmul(rest)])];
});

/**
 * The thin factors `[q, r]`: `q` has orthonormal columns, `r` is upper triangular, and `q · r` is `a`.
 * @example const [q, r] = linalg.qr(array([[3, 1], [4, 2], [0, 5]]));
 */
export function qr<A extends NDArray, G = unknown>(a: Checked<A, Qr<G, A>>): Result<Qr<G, A>, Pair>;
export function qr(a: NDArray): Pair {
  return factors(checkMatrices("linalg.qr", a, arguments));
}
