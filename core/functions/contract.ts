/** Products that sum over axes. Integers wrap, and bools give bools. */
import { isLeft } from "fp-ts/lib/Either.js";
import { ShapeError } from "../errors.js";
import type { NDArray } from "../ndarray.js";
import type { Operand } from "../operand.js";
import * as op from "../operations.js";
import { checkOptions } from "../options.js";
import { broadcastShapes, range, showShape, sizeOf, type Shape } from "../shape.js";
import type { Value } from "../trace.js";
import type { Dot, Matmul, Outer, Tensordot } from "../types/contract.js";
import type { Checked, NoOptions, Options, Result } from "../types/verdict.js";
import { checkAxes, checkCount, isList, type Axes } from "./arguments.js";
import { onPromoted } from "./formula.js";
import { product } from "./labelled.js";

export const showPair = (x: Value, y: Value): string => `shapes ${showShape(x.shape)} and ${showShape(y.shape)}`;

function checkInner(caller: string, x: Value, xAxis: number, y: Value, yAxis: number): void {
  const [m, n] = [x.shape[xAxis], y.shape[yAxis]];
  if (m !== n) throw new ShapeError(`${caller}: inner dimensions ${m} and ${n} differ, in ${showPair(x, y)}`);
}

/** The axis of a right-hand factor that is summed over. */
const innerAxis = ({ shape }: Value): number => Math.max(shape.length - 2, 0);

/**
 * The matrix product over the last two axes, with any others broadcast. A vector is a row on the left and a column
 * on the right, and that axis is dropped from the result.
 * @example matmul(ones([5, 2, 3]), ones([3, 4]));
 */
export function matmul<A extends Operand, B extends Operand, G = unknown>(
  a: A,
  b: Checked<B, Matmul<G, A, B>>,
): Result<Matmul<G, A, B>>;
export function matmul(a: Operand, b: Operand): NDArray {
  return onPromoted("matmul", [a, b], ([x, y]) => {
    if (x.shape.length === 0 || y.shape.length === 0) {
      throw new ShapeError(`matmul: needs at least 1 axis on each side, got ${showPair(x, y)}; scale with mul`);
    }
    checkInner("matmul", x, x.shape.length - 1, y, innerAxis(y));
    const [xBatch, yBatch] = [x, y].map(({ shape }) => shape.slice(0, -2));
    const batch = broadcastShapes([xBatch, yBatch]);
    if (isLeft(batch)) throw new ShapeError(`matmul: batch ${batch.left}, in ${showPair(x, y)}`);
    const rank = batch.right.length;
    const batchLabels = ({ length }: Shape): number[] => range(length, rank - length);
    const [rows, inner, columns] = [x.shape.length > 1 ? [rank] : [], rank + 1, y.shape.length > 1 ? [rank + 2] : []];
    return product(
      "matmul",
      { value: x, labels: [...batchLabels(xBatch), ...rows, inner] },
      { value: y, labels: [...batchLabels(yBatch), inner, ...columns] },
      [...range(rank), ...rows, ...columns],
    );
  });
}

/** Sums over pairs of axes. The other axes of `x` come first in the result, and then those of `y`. */
export function paired(caller: string, x: Value, xAxes: readonly number[], y: Value, yAxes: readonly number[]): Value {
  xAxes.forEach((axis, i) => checkInner(caller, x, axis, y, yAxes[i]));
  const left = range(x.shape.length);
  const right = y.shape.map((_, axis) => xAxes[yAxes.indexOf(axis)] ?? left.length + axis);
  const out = [...left, ...right].filter((label) => !xAxes.includes(label));
  return product(caller, { value: x, labels: left }, { value: y, labels: right }, out);
}

/** Sums over the last axis of `a` and the second to last of `b`, or its only one. A scalar just multiplies. */
export function dot<A extends Operand, B extends Operand, G = unknown>(
  a: A,
  b: Checked<B, Dot<G, A, B>>,
): Result<Dot<G, A, B>>;
export function dot(a: Operand, b: Operand): NDArray {
  return onPromoted("dot", [a, b], ([x, y]) =>
    x.shape.length === 0 || y.shape.length === 0
      ? paired("dot", x, [], y, [])
      : paired("dot", x, [x.shape.length - 1], y, [innerAxis(y)]),
  );
}

/** The matrix of `a[i] * b[j]`, with both arrays flattened. */
export function outer<A extends Operand, B extends Operand, G = unknown>(
  a: A,
  b: Checked<B, Outer<G, A, B>>,
): Result<Outer<G, A, B>>;
export function outer(a: Operand, b: Operand): NDArray {
  const flat = (x: Value): Value => op.reshape(x, [sizeOf(x.shape)]);
  return onPromoted("outer", [a, b], ([x, y]) => paired("outer", flat(x), [], flat(y), []));
}

/** The options of `tensordot`. */
export interface TensordotOptions {
  /** How many of the last axes of `a` pair with the first of `b` (2 by default), or the axes of each that pair up. */
  readonly axes?: number | readonly [Axes, Axes] | undefined;
}

/**
 * Sums products over pairs of axes.
 * @example tensordot(ones([2, 3, 4]), ones([4, 3]), { axes: [[1, 2], [1, 0]] });
 */
export function tensordot<
  A extends Operand,
  B extends Operand,
  const O extends TensordotOptions = NoOptions,
  G = unknown,
>(
  a: A,
  b: Checked<B, Tensordot<G, A, B, O>>,
  options?: Options<G, "tensordot", O, TensordotOptions>,
): Result<Tensordot<G, A, B, O>>;
export function tensordot(a: Operand, b: Operand, options?: TensordotOptions): NDArray {
  const { axes = 2 } = checkOptions("tensordot", options, ["axes"]);
  return onPromoted("tensordot", [a, b], ([x, y]) => {
    const misfit = (): ShapeError =>
      new ShapeError(`tensordot: axes ${JSON.stringify(axes)} do not pair up the axes of ${showPair(x, y)}`);
    if (!isList(axes)) {
      const count = checkCount("tensordot", "axes", axes);
      if (count > Math.min(x.shape.length, y.shape.length)) throw misfit();
      return paired("tensordot", x, range(count, x.shape.length - count), y, range(count));
    }
    if (axes.length !== 2) throw misfit();
    const [xAxes, yAxes] = [x, y].map(({ shape }, i) => checkAxes("tensordot", axes[i], shape));
    if (xAxes.length !== yAxes.length) throw misfit();
    return paired("tensordot", x, xAxes, y, yAxes);
  });
}
