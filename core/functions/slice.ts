/** Rectangular windows, at fixed or at computed places. */
import { describeValue, DTypeError, IndexError, ShapeError, TraceError } from "../errors.js";
import { Variable } from "../graph.js";
import { NDArray, VALUE } from "../ndarray.js";
import { knownNumber, type Operand } from "../operand.js";
import * as op from "../operations.js";
import { range, showShape, type Shape } from "../shape.js";
import type { Value } from "../trace.js";
import type { DynamicSlice, DynamicUpdate, Slice } from "../types/slice.js";
import type { Checked, Result } from "../types/verdict.js";
import { checkShape, checkStatic, isAbsent, isList } from "./arguments.js";
import { gatherAlong, gathered, indexInto, placeOnAxis, scalarPosition, selectionOf, wholeAxis } from "./indices.js";
import type { Index, Selection } from "./indices.js";
import { onValue, storedAs } from "./promotion.js";

/** What `slice` takes of one axis: one index, `[]` for all of it, or `[start, stop, step?]` with `null` for an open end. */
export type SliceSpec = number | NDArray | readonly (number | null | undefined)[];

interface Run {
  readonly start: number;
  readonly step: number;
  readonly count: number;
}

function checkBound(caller: string, what: string, bound: unknown): number {
  const number = checkStatic(caller, what, bound);
  if (Math.trunc(number) === number) return number + 0;
  throw new IndexError(`${caller}: ${what} must be a whole number, got ${number}`);
}

/** The positions of `start:stop:step` in Python, along an axis of this size. */
export function resolveRange(caller: string, bounds: readonly unknown[], extent: number): Run {
  const step = checkBound(caller, "a range's step", bounds[2] ?? 1);
  if (step === 0) throw new IndexError(`${caller}: a range's step cannot be 0`);
  const [least, most] = step > 0 ? [0, extent] : [-1, extent - 1];
  const clamped = (bound: unknown, open: number): number => {
    if (isAbsent(bound)) return open;
    const index = checkBound(caller, "a range's bound", bound);
    return Math.min(Math.max(index < 0 ? index + extent : index, least), most);
  };
  const [start, stop] = [clamped(bounds[0], step > 0 ? least : most), clamped(bounds[1], step > 0 ? most : least)];
  const span = (stop - start) * Math.sign(step);
  if (span <= 0) return { start: 0, step: 1, count: 0 };
  return Math.abs(step) >= span
    ? { start, step: 1, count: 1 }
    : { start, step, count: Math.ceil(span / Math.abs(step)) };
}

const isComputed = (spec: unknown): spec is NDArray => spec instanceof NDArray && knownNumber(spec) === undefined;

function runOf(spec: unknown, shape: Shape, axis: number): Run {
  if (isComputed(spec)) return { start: 0, step: 1, count: shape[axis] };
  if (typeof spec === "number" || spec instanceof NDArray) {
    return { start: placeOnAxis("slice", checkStatic("slice", "an index", spec), shape, axis), step: 1, count: 1 };
  }
  if (isList(spec) && spec.some((bound) => isComputed(bound) && bound[VALUE] instanceof Variable)) {
    throw new TraceError(
      `slice: the range for axis ${axis} is traced, so its size is unknown; use dynamicSlice, or jit's staticArgnums`,
    );
  }
  if (isList(spec) && [0, 2, 3].includes(spec.length)) return resolveRange("slice", spec, shape[axis]);
  throw new DTypeError(
    `slice: got ${describeValue(spec)} for axis ${axis}; use a whole number, [] or [start, stop, step?]`,
  );
}

/**
 * Takes part of each leading axis. An index drops its axis. Negative numbers count from the end, and ranges are clamped.
 * @example slice(array([[1, 2, 3], [4, 5, 6]]), -1, [1, null]);
 * @example slice(arange(5), [null, null, -2]);
 */
export function slice<X extends Operand, const Specs extends readonly SliceSpec[], G = unknown>(
  x: Checked<X, Slice<G, X, Specs>>,
  ...specs: Specs
): Result<Slice<G, X, Specs>>;
export function slice(x: Operand, ...specs: readonly SliceSpec[]): NDArray {
  return onValue("slice", x, (value) => {
    const { shape } = value;
    if (specs.length > shape.length) {
      throw new ShapeError(`slice: ${specs.length} indices are too many for shape ${showShape(shape)}`);
    }
    const padded = shape.map((_, axis) => (axis < specs.length ? specs[axis] : []));
    const runs = padded.map((spec, axis) => runOf(spec, shape, axis));
    const window = { starts: runs.map(({ start }) => start), steps: runs.map(({ step }) => step) };
    const counts = runs.map(({ count }) => count);
    const picked = padded.reduceRight(
      (part: Value, spec, axis) => {
        if (!isComputed(spec)) return part;
        if (spec.ndim === 0) return gatherAlong("slice", part, indexInto("slice", spec, shape, axis), axis);
        throw new ShapeError(`slice: an index must be a scalar, got shape ${showShape(spec.shape)}; use take or at`);
      },
      op.slice(value, window, counts),
    );
    const kept = counts.filter((_, axis) => isList(padded[axis]));
    return op.reshape(picked, kept);
  });
}

/** Where a window starts on each axis: whole numbers or integer scalars, or one integer vector. */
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
