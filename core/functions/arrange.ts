/** NumPy's shorthands for arranging axes and arrays. */
import { DTypeError, ShapeError } from "../errors.js";
import { NDArray } from "../ndarray.js";
import type { Operand } from "../operand.js";
import * as op from "../operations.js";
import { checkOptions, isPlainObject } from "../options.js";
import { padRank, range, repeated, sizeOf } from "../shape.js";
import type { Value } from "../trace.js";
import type { Hstack, Meshgrid, Ravel, Swapaxes, Unstack, Vstack } from "../types/arrange.js";
import type { Checked, NoOptions, Options, Result } from "../types/verdict.js";
import { checkSize } from "../typing.js";
import { checkAxis, checkChoice, checkVector, isList, refuseExtra } from "./arguments.js";
import { concatenated, partsOf, type JoinOptions } from "./join.js";
import { checkedValue, onValue } from "./promotion.js";

/**
 * Exchanges two axes.
 * @example swapaxes(zeros([2, 3, 4]), 0, -1);
 */
export function swapaxes<X extends Operand, A extends number, B extends number, G = unknown>(
  x: Checked<X, Swapaxes<G, X, A, B>>,
  a: A,
  b: B,
): Result<Swapaxes<G, X, A, B>>;
export function swapaxes(x: Operand, a: number, b: number): NDArray {
  return onValue("swapaxes", x, (value) => {
    const [i, j] = [a, b].map((axis) => checkAxis("swapaxes", axis, value.shape));
    return op.transpose(value, range(value.shape.length).with(i, j).with(j, i));
  });
}

/**
 * The elements as a vector, in row-major order.
 * @example ravel(eye(2)); // [1, 0, 0, 1]
 */
export function ravel<X extends Operand, G = unknown>(x: X): Result<Ravel<G, X>>;
export function ravel(x: Operand): NDArray {
  refuseExtra("ravel", arguments, 1);
  return onValue("ravel", x, (value) => op.reshape(value, [sizeOf(value.shape)]));
}

/**
 * The list of subarrays along an axis, the first by default: the inverse of `stack`.
 * @example const [x, y] = unstack(ones([5, 2]), { axis: 1 });
 */
export function unstack<X extends Operand, const O extends JoinOptions = NoOptions, G = unknown>(
  x: Checked<X, Unstack<G, X, O>>,
  options?: Options<G, "unstack", O, JoinOptions>,
): Result<Unstack<G, X, O>, NDArray[]>;
export function unstack(x: Operand, options?: JoinOptions): NDArray[] {
  const { axis = 0 } = checkOptions("unstack", options, ["axis"]);
  const value = checkedValue("unstack", x);
  const along = checkAxis("unstack", axis, value.shape);
  const shape = value.shape.toSpliced(along, 1);
  return range(value.shape[along]).map((i) => new NDArray(op.reshape(op.sliceAlong(value, along, i, 1), shape)));
}

const atLeast = (rank: number, x: Value): Value => op.reshape(x, padRank(x.shape, Math.max(rank, x.shape.length)));

/**
 * Joins arrays side by side: along their second axis, or end to end if they are vectors or scalars.
 * @example hstack([ones([2, 1]), zeros([2, 3])]);
 */
export function hstack<const Xs extends readonly Operand[], G = unknown>(
  xs: Checked<Xs, Hstack<G, Xs>>,
): Result<Hstack<G, Xs>>;
export function hstack(xs: readonly Operand[]): NDArray {
  refuseExtra("hstack", arguments, 1);
  const parts = partsOf("hstack", xs).map((part) => atLeast(1, part));
  return concatenated("hstack", parts, parts[0].shape.length === 1 ? 0 : 1);
}

/**
 * Joins arrays along their first axis. A vector counts as one row.
 * @example vstack([ones([3]), zeros([2, 3])]);
 */
export function vstack<const Xs extends readonly Operand[], G = unknown>(
  xs: Checked<Xs, Vstack<G, Xs>>,
): Result<Vstack<G, Xs>>;
export function vstack(xs: readonly Operand[]): NDArray {
  refuseExtra("vstack", arguments, 1);
  return concatenated(
    "vstack",
    partsOf("vstack", xs).map((part) => atLeast(2, part)),
    0,
  );
}

/** The options of `meshgrid`. */
export interface GridOptions {
  /** With `"ij"` vector `k` runs along axis `k`. `"xy"`, the default, exchanges the first two axes. */
  readonly indexing?: "xy" | "ij" | undefined;
}

/**
 * The coordinates of each point of a grid, as one array for each of the vectors that span it.
 * @example const [x, y] = meshgrid(arange(3), arange(2)); // each is [2, 3]
 * @example meshgrid(arange(3), arange(2), { indexing: "ij" }); // each is [3, 2]
 */
export function meshgrid<const Args extends readonly NDArray[] | readonly [...NDArray[], GridOptions], G = unknown>(
  ...args: Args
): Result<Meshgrid<G, Args>, NDArray[]>;
export function meshgrid(...args: readonly (NDArray | GridOptions)[]): NDArray[] {
  const hasOptions = isPlainObject(args.at(-1));
  const { indexing = "xy" } = checkOptions("meshgrid", hasOptions ? (args.at(-1) as GridOptions) : {}, ["indexing"]);
  if (isList(args[0])) throw new DTypeError("meshgrid: takes each vector as an argument; spread a list with ...");
  const vectors = (hasOptions ? args.slice(0, -1) : args).map((x) => checkedValue("meshgrid", x as NDArray));
  if (vectors.length === 0) throw new ShapeError("meshgrid: needs at least one vector");
  const exchanges = checkChoice("meshgrid", "indexing", indexing, ["xy", "ij"]) === "xy" && vectors.length > 1;
  const axes = vectors.map((_, k) => (exchanges && k < 2 ? 1 - k : k));
  const shape = axes.map((k) => checkVector("meshgrid", "each argument", vectors[k].shape));
  checkSize("meshgrid", shape);
  return vectors.map((vector, k) => {
    const line = op.reshape(vector, repeated(shape.length, 1).with(axes[k], shape[axes[k]]));
    return new NDArray(op.broadcast(line, shape));
  });
}
