/** Reading and writing at indices. */
import { IndexError, ShapeError } from "../errors.js";
import { NDArray } from "../ndarray.js";
import { checkOperand, type Operand } from "../operand.js";
import * as op from "../operations.js";
import { checkOptions } from "../options.js";
import type { Op } from "../primitive.js";
import { showShape } from "../shape.js";
import type { Value } from "../trace.js";
import type { Mapped } from "../types/broadcast.js";
import type { At, Take, TakeAlong, Write } from "../types/gather.js";
import type { Checked, NoOptions, Options, Result } from "../types/verdict.js";
import { checkAxis } from "./arguments.js";
import { gatherAlong, gathered, indexInto, selectionOf, wholeAxis, type Index, type Indices } from "./indices.js";
import { checkedBroadcast, checkedValue, onValue, storedAs, viaNumbers } from "./promotion.js";
import { alongAxis, type AxisOptions } from "./reduce.js";

/**
 * The entries at these indices along an axis, or along the flattened array. The indices' axes replace that axis.
 * A plain number out of range throws, and one held in an array reads NaN.
 * @example take(array([[1, 2], [3, 4]]), [1, 1, 0], { axis: 0 });
 */
export function take<X extends Operand, const I extends Indices, const O extends AxisOptions = NoOptions, G = unknown>(
  x: X,
  indices: Checked<I, Take<G, X, I, O>>,
  options?: Options<G, "take", O, AxisOptions>,
): Result<Take<G, X, I, O>>;
export function take(x: Operand, indices: Indices, options?: AxisOptions): NDArray {
  const { axis } = checkOptions("take", options, ["axis"]);
  return onValue("take", x, (value) => {
    const [line, along] = alongAxis("take", value, axis);
    return gatherAlong("take", line, indexInto("take", indices, line.shape, along), along);
  });
}

/**
 * Picks from each line along `axis` by the matching line of `indices`, which has the rank of `x`.
 * The other axes broadcast.
 * @example takeAlongAxis(array([[1, 2], [3, 4]]), [[1], [0]], 1);
 */
export function takeAlongAxis<X extends Operand, const I extends Indices, Axis extends number, G = unknown>(
  x: X,
  indices: Checked<I, TakeAlong<G, X, I, Axis>>,
  axis: Axis,
): Result<TakeAlong<G, X, I, Axis>>;
export function takeAlongAxis(x: Operand, indices: Indices, axis: number): NDArray {
  return onValue("takeAlongAxis", x, (value) => {
    const { shape } = value;
    const along = checkAxis("takeAlongAxis", axis, shape);
    const index = indexInto("takeAlongAxis", indices, shape, along);
    const own = index.value.shape;
    const fits = (extent: number, i: number): boolean =>
      i === along || extent === own[i] || extent === 1 || own[i] === 1;
    if (own.length !== shape.length || !shape.every(fits)) {
      throw new ShapeError(
        `takeAlongAxis: indices ${showShape(own)} do not fit shape ${showShape(shape)}; ` +
          `they need the same rank, and must broadcast outside axis ${along}`,
      );
    }
    const parts = shape.map((extent, i) => (i === along ? index : wholeAxis(extent, shape.length - 1 - i)));
    return gathered(value, selectionOf("takeAlongAxis", value, parts));
  });
}

/** Places in an array. Each update gives a new array, and its value is broadcast to the shape that `get` gives. */
export interface Places<Whole = NDArray, Part = NDArray> {
  /** The entries there. */
  get(): Part;
  /** Replaces them. Where a place is named twice, the last write wins. */
  set<V extends Operand, G = unknown>(value: Checked<V, Write<G, "at.set", Part, V>>): Whole;
  /** Adds to them, once for each time that a place is named. */
  add<V extends Operand, G = unknown>(value: Checked<V, Write<G, "at.add", Part, V>>): Whole;
  /** Lowers them to `value`, where that is less. */
  min<V extends Operand, G = unknown>(value: Checked<V, Write<G, "at.min", Part, V>>): Whole;
  /** Raises them to `value`, where that is greater. */
  max<V extends Operand, G = unknown>(value: Checked<V, Write<G, "at.max", Part, V>>): Whole;
}

/** The places at these indices into the leading axes, for the function `name`. */
export function placesAt(name: string, target: Value, parts: readonly Index[]): Places {
  const selection = selectionOf(name, target, parts);
  const writer =
    (caller: string, combine: Op<"scatter">["combine"]) =>
    (value: unknown): NDArray => {
      const update = checkedBroadcast(
        caller,
        storedAs(caller, checkOperand(caller, value, "the value"), target.dtype),
        selection.shape,
      );
      const write = (into: Value): Value =>
        op.scatter(combine, into, op.convert(update, into.dtype), selection.indices, selection);
      return new NDArray(combine === "set" ? write(target) : viaNumbers(target, write));
    };
  return {
    get: () => new NDArray(gathered(target, selection)),
    set: writer("at.set", "set"),
    add: writer("at.add", "sum"),
    min: writer("at.min", "min"),
    max: writer("at.max", "max"),
  };
}

/**
 * The places named by one index for each leading axis, broadcast together.
 * A plain number out of range throws. One held in an array reads NaN, and writes nothing.
 * @example at(zeros([2, 3]), 1, [0, 2]).set(5);
 * @example at(zeros([3]), [0, 0, 2]).add(1);
 */
export function at<X extends Operand, const Is extends readonly Indices[], G = unknown>(
  x: Checked<X, At<G, X, Is>>,
  ...indices: Is
): Places<Result<Mapped<G, "at", "same", X>>, Result<At<G, X, Is>>>;
export function at(x: Operand, ...indices: readonly Indices[]): Places {
  const target = checkedValue("at", x);
  const { shape } = target;
  if (indices.length === 0) throw new IndexError("at: needs at least one index");
  if (indices.length > shape.length) {
    throw new ShapeError(`at: ${indices.length} indices are too many for shape ${showShape(shape)}`);
  }
  const parts = indices.map((index, axis) => indexInto("at", index, shape, axis));
  return placesAt("at", target, parts);
}

/** The subarrays along the first axis. */
export function* rowsOf(x: NDArray): IterableIterator<NDArray> {
  for (let row = 0; row < x.shape[0]; row++) yield at(x, row).get();
}
