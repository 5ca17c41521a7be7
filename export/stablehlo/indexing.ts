/** Gathers and scatters. StableHLO clamps a read that is out of range, where we fill, and drops such a write, as we do. */
import type { Op } from "../../core/primitive.js";
import { COMBINERS } from "../../core/scalar.js";
import { padRank, range, type ArrayType, type Shape } from "../../core/shape.js";
import { elementwise } from "./elementwise.js";
import { integers, listText, scalarOf, type Named, type Region, type Writer } from "./text.js";

interface Selection {
  /** Of the indices. */
  readonly shape: Shape;
  /** What one point of them picks, with an extent of 1 for each axis that they index. */
  readonly window: Shape;
  /** The axes that are indexed by a value, and those indices, counted from the start. */
  readonly axes: readonly number[];
  readonly indices: readonly Named[];
  /** The fields of the dimension numbers, under these names. */
  readonly numbers: (names: readonly string[]) => string;
}

/** An index that merely counts along an axis becomes a batching dimension, along which XLA can shard. */
function selectionOf(
  w: Writer,
  op: Op<"gather" | "scatter">,
  x: Named,
  given: readonly Named[],
  picked: ArrayType,
): Selection {
  const rest = x.shape.slice(given.length);
  const shape = picked.shape.slice(0, picked.shape.length - rest.length);
  const followed = given.map(({ isCounting, shape: own }, axis) =>
    isCounting && x.shape[axis] > 1 ? padRank(own, shape.length).indexOf(x.shape[axis]) : -1,
  );
  const batch = range(given.length - 1).filter(
    (axis) => followed[axis] >= 0 && followed.indexOf(followed[axis]) === axis,
  );
  const axes = range(given.length).filter((axis) => !batch.includes(axis));
  const fromStart = (index: Named, extent: number): Named =>
    op.inBounds ? index : w.apply("select", w.apply("LT", index, 0), w.apply("add", index, extent), index);
  const fields = [range(rest.length, shape.length), axes, batch, batch.map((axis) => followed[axis]), axes];
  return {
    shape,
    window: x.shape.map((extent, axis) => (axis < given.length ? 1 : extent)),
    axes,
    indices: axes.map((axis) => w.broadcast(fromStart(given[axis], x.shape[axis]), shape)),
    numbers: (names) =>
      `${names.map((name, i) => `${name} = ${listText(fields[i])}`).join(", ")}, index_vector_dim = ${shape.length}`,
  };
}

const GATHER_FIELDS = [
  "offset_dims",
  "collapsed_slice_dims",
  "operand_batching_dims",
  "start_indices_batching_dims",
  "start_index_map",
];
const SCATTER_FIELDS = [
  "update_window_dims",
  "inserted_window_dims",
  "input_batching_dims",
  "scatter_indices_batching_dims",
  "scatter_dims_to_operand_dims",
];

const startsOf = (w: Writer, x: Named, indices: readonly Named[]): Named[] =>
  x.shape.map((_, axis) => indices[axis] ?? w.fill({ shape: [], dtype: "int32" }, 0));

export function gather(w: Writer, op: Op<"gather">, [x, ...given]: readonly Named[], out: ArrayType): Named {
  if (given.length === 0) return x;
  const { shape, window, axes, indices, numbers } = selectionOf(w, op, x, given, out);
  const sizes = { slice_sizes: integers(window) };
  const read =
    shape.length === 0
      ? w.reshape(w.one("dynamic_slice", [x, ...startsOf(w, x, indices)], { ...x, shape: window }, sizes), out.shape)
      : w.one("gather", [x, w.stack(indices)], out, {
          dimension_numbers: `#stablehlo.gather<${numbers(GATHER_FIELDS)}>`,
          ...sizes,
        });
  if (op.inBounds) return read;
  const isInside = indices
    .map((index, i) => w.apply("and", w.apply("GE", index, 0), w.apply("LT", index, x.shape[axes[i]])))
    .reduce((a, b) => w.apply("and", a, b));
  const aligned = w.reshape(
    isInside,
    out.shape.map((extent, axis) => (axis < shape.length ? extent : 1)),
  );
  return w.apply("select", w.broadcast(aligned, out.shape), read, op.fill);
}

/** Where it sets, no place is named twice any more. */
export function scatter(w: Writer, op: Op<"scatter">, [x, update, ...given]: readonly Named[]): Named {
  const combine = (a: Named, b: Named): Named =>
    op.combine === "set" ? b : elementwise(w, COMBINERS[op.combine], [a, b], a.shape);
  if (given.length === 0) return combine(x, update);
  const { shape, window, indices, numbers } = selectionOf(w, op, x, given, update);
  if (shape.length === 0 && op.inBounds && op.combine === "set")
    return w.one("dynamic_update_slice", [x, w.reshape(update, window), ...startsOf(w, x, indices)]);
  const attributes = {
    scatter_dimension_numbers: `#stablehlo.scatter<${numbers(SCATTER_FIELDS)}>`,
    unique_indices: op.unique && op.inBounds,
  };
  const region: Region = [[scalarOf(x), scalarOf(x)], ([a, b]) => [combine(a, b)]];
  return w.one("scatter", [x, w.stack(indices), update], x, attributes, [region]);
}
