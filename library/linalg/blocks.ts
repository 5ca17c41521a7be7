/**
 * Parts of one matrix. A factorisation halves its matrix until a part is narrow enough for a loop over its columns,
 * which leaves most of the arithmetic to matrix products. The recursion goes through `fused`, so equal parts are traced once.
 */
import { concatenate, eye, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";

/** The most columns that a loop takes on. */
export const PANEL_WIDTH = 64;

type Pair = [NDArray, NDArray];

/** Where to cut `size` columns in two: near the middle, after whole panels. */
export const middleOf = (size: number): number => Math.ceil(size / (2 * PANEL_WIDTH)) * PANEL_WIDTH;

export const cutRows = (a: NDArray, at: number): Pair => [a.slice([0, at]), a.slice([at, null])];
export const cutColumns = (a: NDArray, at: number): Pair => [a.slice([], [0, at]), a.slice([], [at, null])];

/** The matrix with these rows of blocks. */
export const joined = (...rows: readonly (readonly NDArray[])[]): NDArray =>
  concatenate(
    rows.map((row) => concatenate(row, { axis: -1 })),
    { axis: -2 },
  );

/** A square matrix with another diagonal. */
export const withDiagonal = (a: NDArray, diagonal: NDArray | number): NDArray =>
  where(eye(a.shape[0], { dtype: "bool" }), diagonal, a);

export const symmetricPart = (a: NDArray): NDArray => a.mul(0.5).add(a.T.mul(0.5));

/** A vector as a matrix of one column, which scales rows when it multiplies. */
export const asColumn = (x: NDArray): NDArray => x.reshape([x.size, 1]);
