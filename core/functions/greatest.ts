/** Selects the greatest elements of the last axis, with NaN above all and the earlier of equals first. */
import * as op from "../operations.js";
import type { Value } from "../trace.js";
import { formula } from "./formula.js";
import { flipped } from "./shape.js";

/** A chunk is a multiple of this, so that it is whole vectors. Shorter ones would leave too much to sort to repay a pass. */
const LEAST_CHUNK = 8;

export const pickedFrom = (x: Value, places: Value): Value =>
  op.gather(x, [...op.leadingIndices(x.shape.slice(0, -1), x.shape.length), places], { inBounds: true, unique: true });

/** Reversing both before and after a stable sort gives falling order, and leaves ties as they were. */
function bySorting(x: Value, count: number): Value {
  const [last, end] = [x.shape.length - 1, x.shape[x.shape.length - 1] - 1];
  return op.sub(end, op.sliceAlong(op.sort(flipped(x, [last]))[1], last, Math.max(end, 0), count, -1));
}

/**
 * The `count` greatest elements lie in the `count` chunks that have the greatest peaks, or after the last whole chunk.
 * So one pass finds the peaks, and only about 2 √(extent · count) elements are looked at again.
 */
function select(x: Value, count: number): Value {
  const [batch, last] = [x.shape.slice(0, -1), x.shape.length - 1];
  const size = count === 0 ? 0 : LEAST_CHUNK * Math.floor(Math.sqrt(x.shape[last] / count) / LEAST_CHUNK);
  if (size === 0) return bySorting(x, count);
  const [chunks, rest] = [Math.floor(x.shape[last] / size), x.shape[last] % size];
  const peaks = op.reduce("max", op.reshape(op.sliceAlong(x, last, 0, chunks * size), [...batch, chunks, size]), [
    last + 1,
  ]);
  const chosen = op.reshape(op.sort(select(peaks, count))[0], [...batch, count, 1]);
  const inChunks = op.reshape(op.add(op.mul(chosen, size), op.iota(size)), [...batch, count * size]);
  const after = op.broadcast(op.add(op.iota(rest), chunks * size), [...batch, rest]);
  const candidates = op.concatenate([inChunks, after], last);
  return pickedFrom(candidates, select(pickedFrom(x, candidates), count));
}

/** The int32 places of the `count` greatest, greatest first. */
export const greatestPlaces = /* @__PURE__ */ formula(([x], count: number) => select(op.stopGradient(x), count));
