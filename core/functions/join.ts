/** Joining arrays, and cutting them apart. */
import { defaultFloat } from "../default-float.js";
import { describeValue, DTypeError, ShapeError } from "../errors.js";
import { NDArray } from "../ndarray.js";
import type { Operand } from "../operand.js";
import * as op from "../operations.js";
import { checkOptions } from "../options.js";
import { range, sameShape, showShape } from "../shape.js";
import type { Value } from "../trace.js";
import type { Concatenate, Split, Stack } from "../types/join.js";
import type { Checked, NoOptions, Options, Result } from "../types/verdict.js";
import { checkSize } from "../typing.js";
import { checkAxis, checkInteger, isList } from "./arguments.js";
import { checkedValue, promote } from "./promotion.js";
import { resolveRange } from "./slice.js";

/** The options of a function that joins or cuts along one axis. */
export interface JoinOptions {
  /** 0 by default. */
  readonly axis?: number | undefined;
}

export function partsOf(caller: string, xs: readonly Operand[]): Value[] {
  if (!isList(xs)) throw new DTypeError(`${caller}: needs a list of arrays, got ${describeValue(xs)}`);
  if (xs.length === 0) throw new ShapeError(`${caller}: needs at least one array, got an empty list`);
  return promote(caller, xs, defaultFloat());
}

function joined(caller: string, parts: readonly Value[], axis: number): NDArray {
  const extent = parts.reduce((total, { shape }) => total + shape[axis], 0);
  checkSize(caller, parts[0].shape.with(axis, extent));
  return new NDArray(op.concatenate(parts, axis));
}

export function concatenated(caller: string, parts: readonly Value[], axis: number): NDArray {
  const first = parts[0].shape;
  const along = checkAxis(caller, axis, first);
  for (const { shape } of parts) {
    if (shape.length === first.length && sameShape(shape.with(along, first[along]), first)) continue;
    throw new ShapeError(`${caller}: shapes ${showShape(first)} and ${showShape(shape)} differ outside axis ${along}`);
  }
  return joined(caller, parts, along);
}

/**
 * Joins arrays along an axis that they have. Their other axes must agree.
 * @example concatenate([zeros([2, 1]), ones([2, 3])], { axis: 1 });
 */
export function concatenate<const Xs extends readonly Operand[], const O extends JoinOptions = NoOptions, G = unknown>(
  xs: Checked<Xs, Concatenate<G, Xs, O>>,
  options?: Options<G, "concatenate", O, JoinOptions>,
): Result<Concatenate<G, Xs, O>>;
export function concatenate(xs: readonly Operand[], options?: JoinOptions): NDArray {
  const { axis = 0 } = checkOptions("concatenate", options, ["axis"]);
  return concatenated("concatenate", partsOf("concatenate", xs), axis);
}

/**
 * Joins arrays of one shape along a new axis.
 * @example stack([array([1, 2]), array([3, 4])], { axis: 1 });
 */
export function stack<const Xs extends readonly Operand[], const O extends JoinOptions = NoOptions, G = unknown>(
  xs: Checked<Xs, Stack<G, Xs, O>>,
  options?: Options<G, "stack", O, JoinOptions>,
): Result<Stack<G, Xs, O>>;
export function stack(xs: readonly Operand[], options?: JoinOptions): NDArray {
  const { axis = 0 } = checkOptions("stack", options, ["axis"]);
  const parts = partsOf("stack", xs);
  const first = parts[0].shape;
  const along = checkAxis("stack", axis, first, 1);
  const odd = parts.find(({ shape }) => !sameShape(shape, first));
  if (odd) throw new ShapeError(`stack: shapes ${showShape(first)} and ${showShape(odd.shape)} differ`);
  const layer = first.toSpliced(along, 0, 1);
  const layers = parts.map((part) => op.reshape(part, layer));
  return joined("stack", layers, along);
}

function evenCuts(extent: number, count: number): number[] {
  if (count > 0 && extent % count === 0) return range(count - 1, 1).map((i) => i * (extent / count));
  throw new ShapeError(`split: size ${extent} does not divide into ${count} equal parts; pass a list of places to cut`);
}

/**
 * Cuts an array into a number of equal parts, or before each index of a list.
 * @example split(arange(6), 3);
 * @example split(arange(6), [1, 4]);
 */
export function split<
  X extends Operand,
  const At extends number | readonly number[],
  const O extends JoinOptions = NoOptions,
  G = unknown,
>(
  x: X,
  countOrIndices: Checked<At, Split<G, X, At, O>>,
  options?: Options<G, "split", O, JoinOptions>,
): Result<Split<G, X, At, O>, NDArray[]>;
export function split(x: Operand, countOrIndices: number | readonly number[], options?: JoinOptions): NDArray[] {
  const { axis = 0 } = checkOptions("split", options, ["axis"]);
  const value = checkedValue("split", x);
  const along = checkAxis("split", axis, value.shape);
  const extent = value.shape[along];
  const cuts = isList(countOrIndices)
    ? Array.from(countOrIndices, (cut) => checkInteger("split", "each index", cut))
    : evenCuts(extent, checkInteger("split", "the count", countOrIndices));
  return [0, ...cuts].map((from, i) => {
    const { start, count } = resolveRange("split", [from, cuts[i]], extent);
    return new NDArray(op.sliceAlong(value, along, start, count));
  });
}
