/** Index arithmetic for the interpreter. */
import type { Window } from "../../core/primitive.js";
import { padRank, sizeOf, stridesOf, type Shape } from "../../core/shape.js";

/** `start + Σ index[axis] · strides[axis]` for every index of `shape`, in row-major order. */
export function offsets(shape: Shape, strides: readonly number[], start = 0): Int32Array {
  const result = new Int32Array(sizeOf(shape));
  if (result.length === 0) return result;
  result[0] = start;
  let filled = 1;
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    const end = filled * shape[axis];
    for (let i = filled; i < end; i++) result[i] = result[i - filled] + strides[axis];
    filled = end;
  }
  return result;
}

/** For each element of `to`, the element of `from` that broadcasting puts there. */
export function broadcastOffsets(from: Shape, to: Shape): Int32Array {
  const padded = padRank(from, to.length);
  return offsets(
    to,
    stridesOf(padded).map((stride, axis) => (padded[axis] === 1 ? 0 : stride)),
  );
}

/** Where each element of a window of this shape lies in the whole. */
export function windowOffsets({ starts, steps }: Window, shape: Shape, whole: Shape): Int32Array {
  const strides = stridesOf(whole);
  return offsets(
    shape,
    strides.map((stride, axis) => stride * steps[axis]),
    strides.reduce((total, stride, axis) => total + stride * starts[axis], 0),
  );
}

/** The offsets that walking only these axes of `shape` reaches. An axis of -1 has `extents` but does not move. */
export function axisOffsets(
  shape: Shape,
  axes: readonly number[],
  extents = axes.map((axis) => shape[axis]),
): Int32Array {
  const strides = stridesOf(shape);
  return offsets(
    extents,
    axes.map((axis) => strides[axis] ?? 0),
  );
}
