import {
  add,
  apply,
  broadcast,
  convert,
  equal,
  full,
  gather,
  iota,
  jointShape,
  less,
  mul,
} from "../../core/operations.js";
import { lessEqual, reduce, reshape, scatter, select } from "../../core/operations.js";
import type { Indexing } from "../../core/primitive.js";
import { sizeOf, type Shape } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";

/** One number for each place that the indices name, and -1 where they are out of range. */
function flatPlaces(indices: readonly Value[], leading: Shape): Value {
  const wrapped = indices.map((index, axis) => select(less(index, 0), add(index, leading[axis]), index));
  const inside = wrapped.map((index, axis) => apply("and", lessEqual(0, index), less(index, leading[axis])));
  const flat = wrapped.reduce((outer, index, axis) => add(mul(outer, leading[axis]), index));
  return select(
    inside.reduce((a, b) => apply("and", a, b)),
    flat,
    -1,
  );
}

/** For each point of the indices into axes of shape `leading`: whether no later point names the same place. */
export function lastWrites(indices: readonly Value[], leading: Shape, indexing: Indexing): Value {
  const shape = jointShape("scatter", indices);
  const count = sizeOf(shape);
  // A few writes are compared in pairs, so that their cost does not grow with the array.
  if (count * count <= sizeOf(leading)) {
    const places = broadcast(flatPlaces(indices, leading), shape);
    const repeats = equal(reshape(places, [count, 1]), reshape(places, [count]));
    const later = convert(apply("and", repeats, less(iota(count, 1), iota(count))), "int32");
    return reshape(equal(reduce("sum", later, [1]), 0), shape);
  }
  const order = reshape(iota(count), shape);
  const latest = scatter("max", full({ shape: leading, dtype: "int32" }, -1), order, indices, indexing);
  return equal(gather(latest, indices, indexing, -1), order);
}
