/**
 * Stable sorting of rows. An entry is a 32-bit key and a position. Short rows are ranked by counting, and the others
 * are sorted by radix, least digit first. A float64 key is sorted by its low word and then by its high word.
 */
import { bytesPerElement, isFloat, type AnyDType } from "../../../core/dtype.js";
import { range } from "../../../core/shape.js";
import type { SortKernel } from "../../../compiler/lower/index.js";
import type { FunctionBuilder, Place, Value } from "../code/function.js";
import { CACHE_LINE, MIN_LANES, type Processor } from "../processor.js";
import { apply } from "../vector/elementwise.js";
import { blend, constant, extract, literal, type Site } from "../vector/lanes.js";
import { loadLanes, storeLanes } from "../vector/memory.js";
import { shuffle } from "../vector/shuffle.js";
import { siteOf } from "./evaluate.js";
import { roundUp } from "./loops.js";
import type { Context, Routine } from "./routine.js";

/** Comparing every pair beats the passes of a radix sort in rows of up to this many vectors. */
const MOST_RANKED_VECTORS = 24;
/** From here, three passes of 11 bits beat four of 8. */
const SHORTEST_WIDE = 4096;
/** The work for each element. */
const COST = 400;

const element = (fn: FunctionBuilder, array: Value, index: Value, bytes = 4): Place => ({
  base: fn.add(array, fn.times(index, bytes)),
  delta: 0,
});

const read = (fn: FunctionBuilder, place: Place): Value => fn.fence(() => fn.load("int.load", place));

/** Keys and positions, in arrays of their own. */
interface Entries {
  readonly keys: Value;
  readonly positions: Value;
}

/** One word of a key that orders as a signed integer does, with -0 equal to 0 and every NaN last. */
function keyOf(site: Site, dtype: AnyDType, place: Place, word: number): Value {
  const { fn } = site;
  const x = loadLanes(fn, dtype === "bool" ? "int32" : dtype, [place]);
  if (!isFloat(dtype)) return fn.op("int.xor", extract(fn, x.parts[0], 0), dtype === "uint32" ? 1 << 31 : 0);
  const [bits] = apply(site, "add", x, literal(fn, dtype, 0)).parts;
  const greatest = fn.op("vec.not", constant(fn, dtype, -0));
  const signs =
    dtype === "float32"
      ? fn.op("i32.shr_s", bits, 31)
      : fn.op(
          "i32.shr_s",
          shuffle(fn, bits, bits, (lane) => lane | 1),
          31,
        );
  const ordered = fn.op("vec.xor", bits, fn.op("vec.and", signs, greatest));
  const key = extract(fn, blend(fn, apply(site, "notEqual", x, x).parts[0], greatest, ordered), word);
  return dtype === "float64" && word === 0 ? fn.op("int.xor", key, 1 << 31) : key;
}

/** An entry's rank is the number of lesser keys, and of equal keys before it. */
function sortByRank(fn: FunctionBuilder, length: number, from: Entries, to: Entries): Entries {
  const number = (...values: number[]): Value => constant(fn, "int32", ...values);
  fn.loop(0, length, fn.lanes, (first) => {
    const keys = fn.fence(() => fn.load("vec.load", element(fn, from.keys, first), 4 * fn.lanes));
    const own = fn.op("i32.add", fn.op("i32.splat", first), number(...range(fn.lanes)));
    const [ranks, others] = [fn.variable(number(0)), fn.variable(number(0))];
    fn.loop(0, length, 1, (other) => {
      const [key, index] = [fn.fence(() => fn.load("vec.load", element(fn, from.keys, other))), others.get()];
      const ties = fn.op("vec.and", fn.op("i32.eq", key, keys), fn.op("i32.lt_s", index, own));
      ranks.set(fn.op("i32.sub", ranks.get(), fn.op("vec.or", fn.op("i32.lt_s", key, keys), ties)));
      others.set(fn.op("i32.add", index, number(1)));
    });
    fn.store(element(fn, to.keys, first), ranks.get(), 4 * fn.lanes);
  });
  fn.loop(0, length, 1, (i) => {
    const rank = read(fn, element(fn, to.keys, i));
    fn.store(element(fn, to.positions, rank), read(fn, element(fn, from.positions, i)));
  });
  return to;
}

/** Gives whichever of the two holds the sorted entries. */
function sortByRadix(fn: FunctionBuilder, length: number, entries: Entries, spare: Entries, counts: Value): Entries {
  const bits = length >= SHORTEST_WIDE ? 11 : 8;
  const passes = range(Math.ceil(32 / bits));
  const counter = (pass: number, key: Value): Place => {
    const digit = fn.op("int.and", fn.op("int.shr_u", fn.op("int.xor", key, 1 << 31), pass * bits), (1 << bits) - 1);
    return { ...element(fn, counts, digit), delta: (4 * pass) << bits };
  };
  const take = (place: Place): Value => {
    const count = read(fn, place);
    fn.store(place, fn.add(count, 1));
    return count;
  };
  fn.loop(0, passes.length << bits, fn.lanes, (i) =>
    fn.store(element(fn, counts, i), constant(fn, "int32", 0), 4 * fn.lanes),
  );
  fn.loop(0, length, 1, (i) => {
    const key = read(fn, element(fn, entries.keys, i));
    for (const pass of passes) take(counter(pass, key));
  });
  const totals = passes.map(() => fn.variable(0));
  fn.loop(0, 1 << bits, 1, (digit) =>
    totals.forEach((total, pass) => {
      const place = { ...element(fn, counts, digit), delta: (4 * pass) << bits };
      const [before, count] = [total.get(), read(fn, place)];
      fn.store(place, before);
      total.set(fn.add(before, count));
    }),
  );
  let [from, to] = [entries, spare];
  for (const pass of passes) {
    fn.loop(0, length, 1, (i) => {
      const key = read(fn, element(fn, from.keys, i));
      const rank = take(counter(pass, key));
      if (pass < passes.length - 1) fn.store(element(fn, to.keys, rank), key);
      fn.store(element(fn, to.positions, rank), read(fn, element(fn, from.positions, i)));
    });
    [from, to] = [to, from];
  }
  return from;
}

/** The bytes of one scratch array. The extra line keeps the arrays from sharing cache sets. */
const arrayBytes = (length: number): number => roundUp(4 * length, CACHE_LINE) + CACHE_LINE;

function sortRow(context: Context, { extents: [, length], source, values, order }: SortKernel, row: Value): void {
  const { fn, pointerOf, scratch } = context;
  const bytes = bytesPerElement(source.dtype);
  const array = (i: number): Value => fn.add(scratch, i * arrayBytes(length));
  const pair = [0, 2].map((i): Entries => ({ keys: array(i), positions: array(i + 1) }));
  const elements = element(fn, pointerOf(source), row, length * bytes).base;

  let sorted = pair[0];
  for (const word of range(bytes / 4)) {
    const [entries, spare] = sorted === pair[0] ? pair : pair.toReversed();
    fn.loop(0, length, 1, (i) => {
      const position = word === 0 ? i : read(fn, element(fn, entries.positions, i));
      const key = keyOf(siteOf(context, 1), source.dtype, element(fn, elements, position, bytes), word);
      fn.store(element(fn, entries.keys, i), key);
      if (word === 0) fn.store(element(fn, entries.positions, i), i);
    });
    sorted =
      length <= MOST_RANKED_VECTORS * fn.lanes
        ? sortByRank(fn, length, entries, spare)
        : sortByRadix(fn, length, entries, spare, array(4));
  }
  fn.loop(0, length, 1, (i) => {
    const [position, index] = [read(fn, element(fn, sorted.positions, i)), fn.add(fn.times(row, length), i)];
    if (order) fn.store(element(fn, pointerOf(order), index), position);
    if (!values) return;
    const value = loadLanes(fn, source.dtype, [element(fn, elements, position, bytes)]);
    storeLanes(fn, source.dtype, [element(fn, pointerOf(values), index, bytes)], value);
  });
}

export function sortRoutine(kernel: SortKernel, { lanes, tileWork }: Processor): Routine {
  const [rows, length] = kernel.extents;
  const tileRows = Math.min(rows, Math.ceil(tileWork / COST / length));
  return {
    lanes: length > MIN_LANES && length <= MOST_RANKED_VECTORS * lanes ? lanes : MIN_LANES,
    tiles: Math.ceil(rows / tileRows),
    work: rows * length * COST,
    scratchBytes: 4 * arrayBytes(length) + 3 * 4 * 2 ** 11,
    emit(context, tile) {
      const { fn } = context;
      const first = fn.times(tile, tileRows);
      fn.loop(first, fn.min(fn.add(first, tileRows), rows), 1, (row) => sortRow(context, kernel, row));
    },
  };
}
