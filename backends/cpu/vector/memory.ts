/** Loads and stores of lanes, each in as few instructions as the spacing of its elements allows. */
import { bytesPerElement, isNarrow, type AnyDType } from "../../../core/dtype.js";
import { range } from "../../../core/shape.js";
import type { FunctionBuilder, Local, Place } from "../code/function.js";
import { MIN_LANES } from "../processor.js";
import { partOf, partsFor, type Lanes } from "./lanes.js";
import { loadNarrow, storeNarrow } from "./narrow.js";
import { shuffle, shuffleElements, transposed } from "./shuffle.js";

/** Up to this stride, a wide vector is quicker picked out of whole ones than put together from single elements. */
export const LONGEST_PICKED_STRIDE = 4;

/** The bytes in a row of the squares that `loadTransposed` turns. */
export const SQUARE_BYTES = 16;

const isPowerOfTwo = (n: number): boolean => (n & (n - 1)) === 0;

const areSpaced = (places: readonly Place[], gap: number): boolean =>
  places.every(({ base, delta }, lane) => base === places[0].base && delta === places[0].delta + lane * gap);

function inParts(fn: FunctionBuilder, dtype: AnyDType, places: readonly Place[]): (readonly Place[])[] {
  const half = fn.lanes / 2;
  return partsFor(fn, dtype, places.length).length > 1 ? [places.slice(0, half), places.slice(half)] : [places];
}

/** How many of the first places make one run of memory, as a power of two. */
function runAt(places: readonly Place[], bytes: number, most = places.length): number {
  let run = 1;
  while (2 * run <= Math.min(most, places.length) && areSpaced(places.slice(0, 2 * run), bytes)) run *= 2;
  return run;
}

/**
 * A vector of pieces of `bytes` each, repeated to fill it. Spare lanes so hold real elements, where zeros would send
 * `log` down its slow path and make NaN of a division.
 */
function assemble(fn: FunctionBuilder, bytes: number, places: readonly Place[]): Local {
  if (areSpaced(places, 0)) return fn.load("vec.load", places[0], bytes);
  const run = runAt(places, bytes);
  if (run === places.length || fn.lanes === MIN_LANES) {
    const first = fn.load("vec.load", places[0], run * bytes);
    return places.slice(run).reduce((part, place, i) => fn.load("vec.load_lane", place, bytes, run + i, part), first);
  }
  const half = 2 ** Math.ceil(Math.log2(places.length) - 1);
  const [low, high] = [places.slice(0, half), places.slice(half)].map((some) => assemble(fn, bytes, some));
  return shuffle(fn, low, high, (lane) => lane + ((4 * lane) & (half * bytes) ? fn.lanes : 0));
}

/** Picks a full vector of evenly spaced elements out of the vectors that cover them. */
function pick(fn: FunctionBuilder, bytes: number, places: readonly Place[], stride: number): Local {
  const [count, words] = [places.length, bytes / 4];
  const { base, delta } = places[stride < 0 ? count - 1 : 0];
  const indexOf = (element: number): number => Math.abs(stride) * (stride < 0 ? count - 1 - element : element);
  // The last vector ends where the elements do, as the buffer may.
  const starts = range(Math.abs(stride)).map((i) => Math.min(i * count, Math.abs(stride) * (count - 1) + 1 - count));
  const covers = starts.map((start) => fn.load("vec.load", { base, delta: delta + start * bytes }, count * bytes));
  const merge = (picked: Local, i: number): Local =>
    shuffleElements(fn, words, picked, covers[i], (element) => {
      const index = indexOf(element);
      if (Math.floor(index / count) === i) return (i > 0 ? count : 0) + index - starts[i];
      return i === 1 && index < count ? index : element;
    });
  return (covers.length === 1 ? [0] : range(covers.length - 1, 1)).reduce(merge, covers[0]);
}

function loadPart(fn: FunctionBuilder, bytes: number, places: readonly Place[]): Local {
  const stride = places.length * bytes === 4 * fn.lanes ? (places[1].delta - places[0].delta) / bytes : 0;
  const isPicked = stride === -1 || (fn.lanes > MIN_LANES && stride > 1 && stride <= LONGEST_PICKED_STRIDE);
  return isPicked && areSpaced(places, stride * bytes) ? pick(fn, bytes, places, stride) : assemble(fn, bytes, places);
}

function storePart(fn: FunctionBuilder, bytes: number, places: readonly Place[], part: Local): void {
  if (places.length > 2 && isPowerOfTwo(places.length) && areSpaced(places, -bytes)) {
    const backward = shuffleElements(fn, bytes / 4, part, part, (element) => element ^ (places.length - 1));
    return storePart(fn, bytes, places.toReversed(), backward);
  }
  for (let lane = 0, run; lane < places.length; lane += run) {
    run = runAt(places.slice(lane), bytes, lane & -lane || undefined);
    fn.store(places[lane], part, run * bytes, lane / run);
  }
}

/** Negation turns the 0 or 1 of a bool in memory into a mask, and back. */
const recode = (fn: FunctionBuilder, dtype: AnyDType, part: Local): Local =>
  dtype === "bool" ? fn.op("i32.neg", part) : part;

const isRun = (places: readonly Place[], dtype: AnyDType): boolean =>
  places.length > 1 && runAt(places, bytesPerElement(dtype)) === places.length;

/** Reads one lane from each place. Narrow elements are widened. */
export function loadLanes(fn: FunctionBuilder, dtype: AnyDType, places: readonly Place[]): Lanes {
  const groups = areSpaced(places, 0) ? [places.slice(0, 1)] : inParts(fn, dtype, places);
  if (isNarrow(dtype)) return loadNarrow(fn, dtype, groups[0], isRun(places, dtype));
  return { dtype, parts: groups.map((group) => recode(fn, dtype, loadPart(fn, bytesPerElement(dtype), group))) };
}

/**
 * Each lane takes element `column` of the `SQUARE_BYTES` at its place. The other columns share the loads, so this is how
 * to read across the grain. The places fill whole squares.
 */
export function loadTransposed(fn: FunctionBuilder, dtype: AnyDType, places: readonly Place[], column: number): Lanes {
  const side = SQUARE_BYTES / bytesPerElement(dtype);
  const parts = inParts(fn, dtype, places).map((group) => {
    const rows = range(side).map((row) => group.filter((_, lane) => lane % side === row));
    const loaded = rows.map((row) => assemble(fn, SQUARE_BYTES, row));
    return recode(fn, dtype, transposed(fn, loaded, column));
  });
  return { dtype, parts };
}

/** `dtype` is that of the memory. */
export function storeLanes(fn: FunctionBuilder, dtype: AnyDType, places: readonly Place[], x: Lanes): void {
  if (isNarrow(dtype)) return storeNarrow(fn, dtype, places, isRun(places, dtype), x.parts[0]);
  inParts(fn, x.dtype, places).forEach((group, i) =>
    storePart(fn, bytesPerElement(x.dtype), group, recode(fn, x.dtype, partOf(x, i))),
  );
}
