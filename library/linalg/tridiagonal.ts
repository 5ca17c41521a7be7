/** Tridiagonal systems, by elimination with partial pivoting. Derivatives go through the loops, in linear time too. */
import { ShapeError } from "../../core/errors.js";
import { checkRank, refuseExtra } from "../../core/functions/arguments.js";
import { abs, concatenate, expandDims, less, pad, where, zerosLike } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { jointShape } from "../../core/operations.js";
import { showShape } from "../../core/shape.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { scan } from "../../transforms/index.js";
import { floatsOf } from "../fused.js";
import type { Tridiagonal } from "../types/linalg.js";
import { batchedSolver } from "./batch.js";
import type { Pair } from "./blocks.js";

const CALLER = "linalg.solveTridiagonal";

/** A row's entries in the pivot column and the two after it, and its right-hand sides. */
type Row = [NDArray, NDArray, NDArray, NDArray];

/** Keeps the row with the greater pivot, and passes on what elimination leaves of the other. */
function eliminate([first, second, targets]: NDArray[], next: Row): [NDArray[], NDArray[]] {
  const row = [first, second, zerosLike(first), targets];
  const swaps = less(abs(first), abs(next[0]));
  const kept = row.map((x, i): NDArray => where(swaps, next[i], x));
  const other = row.map((x, i): NDArray => where(swaps, x, next[i]));
  const multiplier = other[0].div(kept[0]);
  return [[1, 2, 3].map((i) => other[i].sub(multiplier.mul(kept[i]))), kept];
}

function substitute([next, after]: Pair, [pivot, second, third, targets]: NDArray[]): [Pair, NDArray] {
  const x = targets.sub(second.mul(next)).sub(third.mul(after)).div(pivot);
  return [[x, next], x];
}

const solutions = batchedSolver((diagonal, b, ...sides) => {
  if (b.size === 0) return b;
  const [below, middle, above] = [sides[0], diagonal, sides[1]].map((x) => x.reshape([x.size]));
  const upper = pad(above, [[0, 1]]);
  const [later, first] = [(x: NDArray): NDArray => x.slice([1, null]), (x: NDArray): NDArray => x.slice(0)];
  const rows: Row = [below, later(middle), later(upper), later(b)];
  const [[pivot, , targets], triangle] = scan(eliminate, [middle, upper, b].map(first), rows);
  const last = targets.div(pivot);
  return concatenate([scan(substitute, [last, zerosLike(last)], triangle, { reverse: true })[1], expandDims(last, 0)]);
});

/**
 * The `x` for which `a · x = b`, in linear time, where `a` has the diagonal `middle`, and `below` and `above`, which are
 * one shorter, beside it. `b` is one vector or a stack of matrices. A singular `a` gives infinity or NaN.
 * @example linalg.solveTridiagonal(array([1, 1]), array([2, 2, 2]), array([1, 1]), array([4, 8, 8])); // [1, 2, 3]
 */
export function solveTridiagonal<
  L extends NDArray,
  D extends NDArray,
  U extends NDArray,
  B extends NDArray,
  G = unknown,
>(below: L, middle: D, above: U, b: Checked<B, Tridiagonal<G, L, D, U, B>>): Result<Tridiagonal<G, L, D, U, B>>;
export function solveTridiagonal(below: NDArray, middle: NDArray, above: NDArray, b: NDArray): NDArray {
  refuseExtra(CALLER, arguments, 4);
  const all = floatsOf(CALLER, below, middle, above, b);
  for (const { shape } of all) checkRank(CALLER, shape, 1);
  const [lower, diagonal, upper, right] = all;
  const n = diagonal.shape.at(-1)!;
  const refuse = (reason: string): never => {
    throw new ShapeError(`${CALLER}: ${reason}, in shapes ${all.map(({ shape }) => showShape(shape)).join(", ")}`);
  };
  const [rows, beside] = [right.shape.at(right.ndim === 1 ? 0 : -2), Math.max(n - 1, 0)];
  if (lower.shape.at(-1) !== beside || upper.shape.at(-1) !== beside)
    refuse(`a diagonal of ${n} needs ${beside} entries below it and above it`);
  if (rows !== n) refuse(`the matrix has ${n} rows and the right-hand side ${rows}`);
  jointShape(
    CALLER,
    all.map(({ shape }, i) => ({ shape: shape.slice(0, i < 3 ? -1 : -2) })),
  );
  return solutions(expandDims(diagonal, -1), right, expandDims(lower, -1), expandDims(upper, -1));
}
