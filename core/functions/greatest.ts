/** Selects the greatest elements of the last axis, with NaN above all and the earlier of equals first. */
import { scan } from "../control.js";
import * as op from "../operations.js";
import { identityOf } from "../scalar.js";
import type { Value } from "../trace.js";
import { formula } from "./formula.js";
import { flipped } from "./shape.js";

/** A chunk is a multiple of this, so that it is whole vectors. Shorter ones would leave too much to sort to repay a pass. */
const LEAST_CHUNK = 8;
/** Up to so many are picked one at a time, where a row has so many elements for each. That is quicker than sorting it. */
const [MOST_PICKED, ELEMENTS_PER_PICK] = [16, 8];

export const pickedFrom = (x: Value, places: Value): Value =>
  op.gather(x, [...op.leadingIndices(x.shape.slice(0, -1), x.shape.length), places], { inBounds: true, unique: true });

/** Reversing both before and after a stable sort gives falling order, and leaves ties as they were. */
function bySorting(x: Value, count: number): Value {
  const [last, end] = [x.shape.length - 1, x.shape[x.shape.length - 1] - 1];
  return op.sub(end, op.sliceAlong(op.sort(flipped(x, [last]))[1], last, Math.max(end, 0), count, -1));
}

/** Takes the first greatest, `count` times. One that is taken becomes the least, and its place lies past the end. */
function byPicking(x: Value, count: number): Value {
  const [batch, last] = [x.shape.slice(0, -1), x.shape.length - 1];
  const extent = x.shape[last];
  const pick = ([left, places]: readonly Value[]): Value[] => {
    const peak = op.reshape(op.reduce("max", left, [last]), [...batch, 1]);
    const isPeak = op.apply("or", op.equal(left, peak), op.apply("notEqual", left, left));
    // A GPU may find no peak among NaNs.
    const place = op.reduce("min", op.select(isPeak, places, extent - 1), [last]);
    const indices = [...op.leadingIndices(batch, last), place];
    const strike = (y: Value, mark: number): Value =>
      op.scatter("set", y, op.full({ shape: batch, dtype: y.dtype }, mark), indices, { inBounds: true, unique: true });
    return [strike(left, identityOf("max", x.dtype)), strike(places, extent), place];
  };
  const [, , picks] = scan(pick, [x, op.broadcast(op.iota(extent), x.shape)], [], { length: count, reverse: false });
  return op.moveAxis(picks, 0, last);
}

/**
 * The `count` greatest elements lie in the `count` chunks that have the greatest peaks, or after the last whole chunk.
 * So one pass finds the peaks, and only about 2 √(extent · count) elements are looked at again.
 */
function select(x: Value, count: number): Value {
  const [batch, last] = [x.shape.slice(0, -1), x.shape.length - 1];
  const size = count === 0 ? 0 : LEAST_CHUNK * Math.floor(Math.sqrt(x.shape[last] / count) / LEAST_CHUNK);
  const isFew = count > 0 && count <= Math.min(MOST_PICKED, x.shape[last] / ELEMENTS_PER_PICK);
  // A row too short for chunks is searched whole. Longer ones end here too, once only their candidates are left.
  if (size === 0) return (isFew ? byPicking : bySorting)(x, count);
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
