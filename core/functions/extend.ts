/** Shifting and repeating. */
import { ShapeError } from "../errors.js";
import type { NDArray } from "../ndarray.js";
import { checkNumber, checkOperand, knownNumber, type Operand } from "../operand.js";
import * as op from "../operations.js";
import { checkOptions } from "../options.js";
import { padRank, showShape, sizeOf, type Shape } from "../shape.js";
import type { Value } from "../trace.js";
import type { Repeat, Tile } from "../types/extend.js";
import type { Roll } from "../types/layout.js";
import type { Checked, NoOptions, Options, Result } from "../types/verdict.js";
import { checkSize } from "../typing.js";
import { checkAxis, checkCount, checkInteger, isAbsent, listOf, refuseExtra } from "./arguments.js";
import { hostTensor } from "./array.js";
import { elementwise } from "./elementwise.js";
import { gatherAlong, scalarPosition } from "./indices.js";
import { onValue } from "./promotion.js";
import { alongAxis, type AxisOptions } from "./reduce.js";
import type { AxesOptions } from "./shape.js";

function rolled(x: Value, shift: Operand, axis: number): Value {
  const extent = x.shape[axis];
  checkNumber(checkOperand("roll", shift, "the shift"), (places) => checkInteger("roll", "the shift", places));
  const known = knownNumber(shift);
  if (known === undefined) {
    const offset = scalarPosition("roll", elementwise("roll", "mod", [shift, extent]));
    const value = op.apply("mod", op.sub(op.iota(extent), offset), extent);
    return gatherAlong("roll", x, { value, inBounds: true, distinct: true }, axis);
  }
  const moved = extent === 0 ? 0 : ((known % extent) + extent) % extent;
  if (moved === 0) return x;
  const kept = extent - moved;
  return op.concatenate([op.sliceAlong(x, axis, kept, moved), op.sliceAlong(x, axis, 0, kept)], axis);
}

/**
 * Moves elements `shift` places toward the end, and those that fall off to the front. With no axis, it rolls the
 * flattened array and restores the shape. Lists of shifts and axes are paired up.
 * @example roll(arange(5), 2);
 */
export function roll<X extends Operand, const O extends AxesOptions = NoOptions, G = unknown>(
  x: Checked<X, Roll<G, X, O>>,
  shift: Operand | readonly Operand[],
  options?: Options<G, "roll", O, AxesOptions>,
): Result<Roll<G, X, O>>;
export function roll(x: Operand, shift: Operand | readonly Operand[], options?: AxesOptions): NDArray {
  const { axis } = checkOptions("roll", options, ["axis"]);
  const [shifts, axes] = [listOf(shift), listOf(axis ?? 0)];
  const count = shifts.length === 1 ? axes.length : shifts.length;
  if (axes.length !== count && axes.length !== 1) {
    throw new ShapeError(`roll: ${shifts.length} shifts do not pair with ${axes.length} axes`);
  }
  return onValue("roll", x, (value) => {
    let result = isAbsent(axis) ? op.reshape(value, [sizeOf(value.shape)]) : value;
    for (let i = 0; i < count; i++) {
      result = rolled(result, shifts[i % shifts.length], checkAxis("roll", axes[i % axes.length], result.shape));
    }
    return op.reshape(result, value.shape);
  });
}

/** Views `x` in the shape `spaced`, stretches the axes of size 1 to `stretched`, and merges axes into `merged`. */
function copied(caller: string, x: Value, spaced: Shape, stretched: Shape, merged: Shape): Value {
  checkSize(caller, merged);
  return op.reshape(op.broadcast(op.reshape(x, spaced), stretched), merged);
}

/**
 * Repeats the whole array along each axis. The counts line up with the last axes.
 * @example tile(array([1, 2]), [2, 3]);
 */
export function tile<X extends Operand, const Reps extends number | readonly number[], G = unknown>(
  x: X,
  reps: Checked<Reps, Tile<G, X, Reps>>,
): Result<Tile<G, X, Reps>>;
export function tile(x: Operand, reps: number | readonly number[]): NDArray {
  refuseExtra("tile", arguments, 2);
  const given = listOf(reps).map((count) => checkCount("tile", "each count", count));
  return onValue("tile", x, (value) => {
    const rank = Math.max(given.length, value.shape.length);
    const [shape, counts] = [padRank(value.shape, rank), padRank(given, rank)];
    const spaced = shape.flatMap((extent) => [1, extent]);
    const stretched = shape.flatMap((extent, axis) => [counts[axis], extent]);
    const merged = shape.map((extent, axis) => counts[axis] * extent);
    return copied("tile", value, spaced, stretched, merged);
  });
}

function repeatedUnevenly(x: Value, counts: readonly number[], axis: number): Value {
  if (counts.length !== x.shape[axis]) {
    throw new ShapeError(`repeat: ${counts.length} counts do not match axis ${axis} of shape ${showShape(x.shape)}`);
  }
  const total = counts.reduce((sum, count) => sum + count, 0);
  checkSize("repeat", [total]);
  const sources = new Int32Array(total);
  let next = 0;
  counts.forEach((count, i) => sources.fill(i, next, (next += count)));
  const index = { value: hostTensor([total], "int32", sources), inBounds: true, distinct: false };
  return gatherAlong("repeat", x, index, axis);
}

/**
 * Repeats each element `n` times along an axis, or along the flattened array. A list gives a count for each element.
 * @example repeat(array([1, 2]), 3);
 */
export function repeat<
  X extends Operand,
  const N extends number | readonly number[],
  const O extends AxisOptions = NoOptions,
  G = unknown,
>(x: X, n: Checked<N, Repeat<G, X, N, O>>, options?: Options<G, "repeat", O, AxisOptions>): Result<Repeat<G, X, N, O>>;
export function repeat(x: Operand, n: number | readonly number[], options?: AxisOptions): NDArray {
  const { axis } = checkOptions("repeat", options, ["axis"]);
  const counts = listOf(n).map((count) => checkCount("repeat", "the count", count));
  return onValue("repeat", x, (value) => {
    const [line, along] = alongAxis("repeat", value, axis);
    if (counts.length !== 1) return repeatedUnevenly(line, counts, along);
    const { shape } = line;
    const [spaced, stretched] = [1, counts[0]].map((extent) => shape.toSpliced(along + 1, 0, extent));
    return copied("repeat", line, spaced, stretched, shape.with(along, shape[along] * counts[0]));
  });
}
