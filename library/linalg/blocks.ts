/**
 * Parts of one matrix. A factorisation works at three scales. It takes a few strips of columns in turn, each with shapes
 * of its own, and updates the rest of the matrix by one product. A strip is a loop over its panels, which update each
 * other by products too, and a panel is a loop over its columns. So the graph stops growing with the matrix.
 */
import { concatenate, dynamicUpdateSlice, eye, pad, where, zerosLike } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { range } from "../../core/shape.js";

/** Wide enough for a product to repay packing its operands, and narrow enough for a panel to stay in cache. */
export const PANEL_WIDTH = 32;
/** Up to this many columns, one loop over them is as quick as panels, and has far less to compile. */
const UNBLOCKED_WIDTH = 64;
/** A strip's loop has fixed shapes, so half of its own arithmetic is on zeros. Each further strip costs compile time. */
const STRIP_WIDTH = 128;
const MOST_STRIPS = 6;

export type Pair = [NDArray, NDArray];

/** Whether a strip of this width is a loop over panels. Otherwise it is one panel. */
export const isBlocked = (width: number): boolean => width > UNBLOCKED_WIDTH;

/** The widths of the strips that make up `size` columns. Those that are blocked hold a whole number of panels. */
export function stripsOf(size: number): number[] {
  if (!isBlocked(size)) return [size];
  const [panels, rest] = [Math.floor(size / PANEL_WIDTH), size % PANEL_WIDTH];
  const count = Math.min(Math.ceil((panels * PANEL_WIDTH) / STRIP_WIDTH), MOST_STRIPS);
  const widths = range(count).map((i) => PANEL_WIDTH * Math.floor((panels + i) / count));
  return rest === 0 ? widths : [...widths, rest];
}

/** The rows of a matrix as a stack of panels, and back. */
export const inPanels = (rows: NDArray): NDArray =>
  rows.reshape([rows.shape[0] / PANEL_WIDTH, PANEL_WIDTH, ...rows.shape.slice(1)]);
export const fromPanels = (panels: NDArray): NDArray =>
  panels.reshape([panels.shape[0] * panels.shape[1], ...panels.shape.slice(2)]);

export const cutRows = (a: NDArray, at: number): Pair => [a.slice([0, at]), a.slice([at, null])];
export const cutColumns = (a: NDArray, at: number): Pair => [a.slice([], [0, at]), a.slice([], [at, null])];

/** The matrix with these rows of blocks. */
export const joined = (...rows: readonly (readonly NDArray[])[]): NDArray =>
  concatenate(
    rows.map((row) => concatenate(row, { axis: -1 })),
    { axis: -2 },
  );

/** A block, and the row and column of its first element. */
export type Placed = readonly [block: NDArray, row: number, column: number];

/** A matrix like `a` with these blocks, and zeros elsewhere. Each block is copied once. */
export const assembled = (a: NDArray, blocks: readonly Placed[]): NDArray =>
  blocks.reduce<NDArray>((whole, [block, ...starts]) => dynamicUpdateSlice(whole, block, starts), zerosLike(a));

/** A matrix with rows of zeros added at the bottom. */
export const withHeight = (a: NDArray, height: number): NDArray =>
  pad(a, [
    [0, height - a.shape[0]],
    [0, 0],
  ]);

/** The rows of a square matrix, as lists of scalars. */
export const entriesOf = (a: NDArray): NDArray[][] =>
  range(a.shape[0]).map((i) => range(a.shape[0]).map((j) => a.slice(i, j)));

/** A square matrix with another diagonal. */
export const withDiagonal = (a: NDArray, diagonal: NDArray | number): NDArray =>
  where(eye(a.shape[0], { dtype: "bool" }), diagonal, a);

export const symmetricPart = (a: NDArray): NDArray => a.mul(0.5).add(a.T.mul(0.5));

/** A vector as a matrix of one column, which scales rows when it multiplies. */
export const asColumn = (x: NDArray): NDArray => x.reshape([x.size, 1]);
