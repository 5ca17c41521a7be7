/** Rectangular windows at computed places. */
import { describeValue, ShapeError } from "../errors.js";
import { NDArray } from "../ndarray.js";
import type { Operand } from "../operand.js";
import * as op from "../operations.js";
import { range, showShape, type Shape } from "../shape.js";
import type { Value } from "../trace.js";
import type { DynamicSlice, DynamicUpdate } from "../types/slice.js";
import type { Checked, Result } from "../types/verdict.js";
import { checkShape, isList } from "./arguments.js";
import { gathered, scalarPosition, selectionOf, wholeAxis, type Index, type Selection } from "./indices.js";
import { onValue, storedAs } from "./promotion.js";

/** Where a window starts on each axis: plain integers or integer scalars, or one integer vector. */
export type Starts = readonly (number | NDArray)[] | NDArray;

/** The start on one axis, counted from the front and moved so that the window fits. */
function clampedStart(caller: string, start: unknown, extent: number, size: number): Value {
  if (typeof start === "number" && Number.isInteger(start)) {
    return op.literal(Math.min(Math.max(start < 0 ? start + extent : start, 0), extent - size), "int32");
  }
  const given = scalarPosition(caller, start);
  const fromFront = op.select(op.less(given, 0), op.add(given, extent), given);
  return op.apply("minimum", op.apply("maximum", fromFront, 0), extent - size);
}

/** The window as a selection, which leaves off the trailing axes that are taken whole. Nothing, if all of them are. */
function windowAt(caller: string, x: Value, starts: Starts, sizes: Shape): Selection | undefined {
  const { shape } = x;
  const list: unknown = starts instanceof NDArray && starts.ndim === 1 ? [...starts] : starts;
  if (!isList(list) || list.length !== shape.length) {
    throw new ShapeError(
      `${caller}: shape ${showShape(shape)} needs one start for each axis, got ${describeValue(list)}`,
    );
  }
  if (sizes.length !== shape.length || sizes.some((size, axis) => size > shape[axis])) {
    throw new ShapeError(`${caller}: a window of shape ${showShape(sizes)} does not fit in ${showShape(shape)}`);
  }
  const offsets = shape.map((extent, axis) => clampedStart(caller, list[axis], extent, sizes[axis]));
  const rank = sizes.findLastIndex((size, axis) => size !== shape[axis]) + 1;
  const parts = range(rank).map((axis): Index => {
    const steps = wholeAxis(sizes[axis], rank - 1 - axis);
    return sizes[axis] === shape[axis] ? steps : { ...steps, value: op.add(offsets[axis], steps.value) };
  });
  return rank === 0 ? undefined : selectionOf(caller, x, parts);
}

/**
 * The window of these sizes at starts that may be computed. A start is moved if the window would not fit there.
 * @example dynamicSlice(arange(6), [argmax(array([0, 0, 1]))], [3]);
 */
export function dynamicSlice<X extends Operand, const At extends Starts, const S extends Shape, G = unknown>(
  x: X,
  starts: At,
  sizes: Checked<S, DynamicSlice<G, X, At, S>>,
): Result<DynamicSlice<G, X, At, S>>;
export function dynamicSlice(x: Operand, starts: Starts, sizes: Shape): NDArray {
  return onValue("dynamicSlice", x, (value) => {
    const window = windowAt("dynamicSlice", value, starts, checkShape("dynamicSlice", sizes));
    return window ? gathered(value, window) : value;
  });
}

/**
 * `x` with `update` written at starts that may be computed. A start is moved if the update would not fit there.
 * @example dynamicUpdateSlice(zeros([5]), ones([2]), [1]);
 */
export function dynamicUpdateSlice<X extends Operand, U extends Operand, const At extends Starts, G = unknown>(
  x: X,
  update: Checked<U, DynamicUpdate<G, X, U, At>>,
  starts: At,
): Result<DynamicUpdate<G, X, U, At>>;
export function dynamicUpdateSlice(x: Operand, update: Operand, starts: Starts): NDArray {
  return onValue("dynamicUpdateSlice", x, (target) => {
    const patch = storedAs("dynamicUpdateSlice", update, target.dtype);
    const window = windowAt("dynamicUpdateSlice", target, starts, patch.shape);
    return window ? op.scatter("set", target, patch, window.indices, window) : patch;
  });
}
