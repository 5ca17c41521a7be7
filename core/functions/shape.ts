/** The same elements under other axes. */
import { defaultFloat } from "../default-float.js";
import { ShapeError } from "../errors.js";
import { NDArray } from "../ndarray.js";
import type { Operand } from "../operand.js";
import * as op from "../operations.js";
import { checkOptions } from "../options.js";
import { range, showShape, type Shape } from "../shape.js";
import type { Value } from "../trace.js";
import {
  checkAxes,
  checkAxesOrAll,
  checkReshape,
  checkShape,
  isAbsent,
  listOf,
  refuseExtra,
  type Axes,
} from "./arguments.js";
import type { BroadcastInto, ExpandDims, Flip, Moveaxis, Reshape, Squeeze, Transpose } from "../types/layout.js";
import type { Checked, NoOptions, Options, Result } from "../types/verdict.js";
import { checkedBroadcast, onValue, promote } from "./promotion.js";

/** The options of a function that works along any number of axes. */
export interface AxesOptions {
  readonly axis?: Axes | null | undefined;
}

/**
 * The elements, in row-major order, in another shape. One size may be -1, for whatever is left.
 * @example reshape(arange(6), [2, -1]);
 */
export function reshape<X extends Operand, const S extends Shape | number, G = unknown>(
  x: X,
  shape: Checked<S, Reshape<G, X, S>>,
): Result<Reshape<G, X, S>>;
export function reshape(x: Operand, shape: Shape | number): NDArray {
  refuseExtra("reshape", arguments, 2);
  return onValue("reshape", x, (value) => op.reshape(value, checkReshape("reshape", value.shape, shape)));
}

/** The options of `transpose`. */
export interface TransposeOptions {
  readonly axes?: readonly number[] | undefined;
}

/**
 * Reorders the axes: axis `i` of the result is axis `axes[i]` of `x`. By default it reverses them.
 * @example transpose(zeros([2, 3, 4]), { axes: [1, 2, 0] });
 */
export function transpose<X extends Operand, const O extends TransposeOptions = NoOptions, G = unknown>(
  x: Checked<X, Transpose<G, X, O>>,
  options?: Options<G, "transpose", O, TransposeOptions>,
): Result<Transpose<G, X, O>>;
export function transpose(x: Operand, options?: TransposeOptions): NDArray {
  const { axes } = checkOptions("transpose", options, ["axes"]);
  return onValue("transpose", x, (value) => {
    const { shape } = value;
    const order = isAbsent(axes) ? range(shape.length).reverse() : checkAxes("transpose", axes, shape);
    if (order.length === shape.length) return op.transpose(value, order);
    throw new ShapeError(`transpose: axes ${showShape(order)} must name each axis of shape ${showShape(shape)} once`);
  });
}

/** Moves axes to new places, keeping the order of the others. */
export function moveaxis<X extends Operand, const From extends Axes, const To extends Axes, G = unknown>(
  x: Checked<X, Moveaxis<G, X, From, To>>,
  from: From,
  to: To,
): Result<Moveaxis<G, X, From, To>>;
export function moveaxis(x: Operand, from: Axes, to: Axes): NDArray {
  return onValue("moveaxis", x, (value) => {
    const [sources, targets] = [from, to].map((axes) => checkAxes("moveaxis", axes, value.shape));
    if (sources.length !== targets.length) {
      throw new ShapeError(`moveaxis: ${showShape(sources)} and ${showShape(targets)} must name as many axes`);
    }
    const axes = range(value.shape.length);
    const staying = axes.filter((axis) => !sources.includes(axis));
    const order = axes.map((place) => sources[targets.indexOf(place)] ?? staying.shift());
    return op.transpose(value, order);
  });
}

/** Inserts axes of size 1, at these places in the result. */
export function expandDims<X extends Operand, const Axis extends Axes, G = unknown>(
  x: X,
  axis: Checked<Axis, ExpandDims<G, X, Axis>>,
): Result<ExpandDims<G, X, Axis>>;
export function expandDims(x: Operand, axis: Axes): NDArray {
  return onValue("expandDims", x, (value) => {
    const added = checkAxes("expandDims", axis, value.shape, listOf(axis).length).sort((a, b) => a - b);
    const shape = added.reduce((extents, place) => extents.toSpliced(place, 0, 1), value.shape);
    return op.reshape(value, shape);
  });
}

/** Drops axes of size 1: those named, or all of them. */
export function squeeze<X extends Operand, const O extends AxesOptions = NoOptions, G = unknown>(
  x: Checked<X, Squeeze<G, X, O>>,
  options?: Options<G, "squeeze", O, AxesOptions>,
): Result<Squeeze<G, X, O>>;
export function squeeze(x: Operand, options?: AxesOptions): NDArray {
  const { axis } = checkOptions("squeeze", options, ["axis"]);
  return onValue("squeeze", x, (value) => {
    const { shape } = value;
    const named = checkAxesOrAll("squeeze", axis, shape);
    const wide = named.find((i) => shape[i] !== 1);
    if (wide !== undefined && !isAbsent(axis)) {
      throw new ShapeError(`squeeze: axis ${wide} of shape ${showShape(shape)} has size ${shape[wide]}, not 1`);
    }
    const kept = shape.filter((extent, i) => extent !== 1 || !named.includes(i));
    return op.reshape(value, kept);
  });
}

/** Stretches axes of size 1, and adds leading ones, to reach a shape. */
export function broadcastTo<X extends Operand, const S extends Shape | number, G = unknown>(
  x: X,
  shape: Checked<S, BroadcastInto<G, X, S>>,
): Result<BroadcastInto<G, X, S>>;
export function broadcastTo(x: Operand, shape: Shape | number): NDArray {
  const extents = checkShape("broadcastTo", shape);
  const stretch = (value: Value): Value => checkedBroadcast("broadcastTo", value, extents);
  if (extents.length === 0) return onValue("broadcastTo", x, stretch);
  return new NDArray(stretch(promote("broadcastTo", [x], defaultFloat())[0]));
}

export function flipped(x: Value, axes: readonly number[]): Value {
  const steps = x.shape.map((extent, axis) => (extent > 1 && axes.includes(axis) ? -1 : 1));
  const starts = x.shape.map((extent, axis) => (steps[axis] < 0 ? extent - 1 : 0));
  return op.slice(x, { starts, steps }, x.shape);
}

/** Reverses the order of the elements along the axes named, or along all of them. */
export function flip<X extends Operand, const O extends AxesOptions = NoOptions, G = unknown>(
  x: Checked<X, Flip<G, X, O>>,
  options?: Options<G, "flip", O, AxesOptions>,
): Result<Flip<G, X, O>>;
export function flip(x: Operand, options?: AxesOptions): NDArray {
  const { axis } = checkOptions("flip", options, ["axis"]);
  return onValue("flip", x, (value) => flipped(value, checkAxesOrAll("flip", axis, value.shape)));
}
