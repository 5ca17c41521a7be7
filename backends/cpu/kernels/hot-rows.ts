/**
 * Keeps a float32 scatter-add accurate however many updates meet in one place. A row of the target counts its updates,
 * and once it has had `HOT`, moves to a float64 slot in scratch until the tile ends. The counts and the slots take time
 * and room in proportion to the updates, never to the target.
 */
import type { FunctionBuilder, Place, Value, Variable } from "../code/function.js";
import { CACHE_LINE } from "../processor.js";
import { roundUp } from "./loops.js";

/** As many terms as a sum adds in one float32 lane. */
export const HOT = 64;

/** Rows have a count each unless they outnumber the updates by this much. Then the counts are hashed. */
const SPARSE = 8;
/** 2³² / φ, for Fibonacci hashing. */
const GOLDEN = 0x9e3779b1 | 0;

export interface HotRowsShape {
  /** The most updates in a tile. */
  readonly updates: number;
  /** Rows are numbered below this. */
  readonly rows: number;
  /** The elements of a row. */
  readonly length: number;
}

/** What to do with an update, or with a row that moves. `slot` is the address of its float64 elements. */
export interface RowActions {
  readonly addInPlace: () => void;
  readonly fill: (slot: Value) => void;
  readonly addToSlot: (slot: Value) => void;
}

/** A slot begins with the offset of its row in the target. */
const HEADER_BYTES = 8;

function measure({ updates, rows, length }: HotRowsShape): { bits: number; tableBytes: number; slotBytes: number } {
  // A hashed entry holds its row's number plus one after the count, and the table is at most half full.
  const bits = rows > SPARSE * updates ? Math.ceil(Math.log2(2 * updates)) : 0;
  const tableBytes = roundUp(bits > 0 ? 8 * 2 ** bits : 4 * rows, CACHE_LINE);
  return { bits, tableBytes, slotBytes: HEADER_BYTES + 8 * length };
}

export function hotRowsBytes(shape: HotRowsShape): number {
  const { tableBytes, slotBytes } = measure(shape);
  return tableBytes + Math.min(shape.rows, Math.floor(shape.updates / HOT)) * slotBytes;
}

const at = (base: Value, delta = 0): Place => ({ base, delta });

/** A count above `HOT` is `HOT + 1` plus the number of the row's slot. */
export class HotRows {
  readonly #fn: FunctionBuilder;
  readonly #table: Value;
  readonly #sizes: ReturnType<typeof measure>;
  readonly #taken: Variable;

  constructor(fn: FunctionBuilder, shape: HotRowsShape, scratch: Value) {
    [this.#fn, this.#table, this.#sizes, this.#taken] = [fn, scratch, measure(shape), fn.variable(0)];
    const zeros = fn.op("i32.splat", 0);
    fn.loop(0, this.#sizes.tableBytes, 4 * fn.lanes, (i) => fn.store(at(fn.add(scratch, i)), zeros, 4 * fn.lanes));
  }

  /** Applies one update to row number `row`, which starts `offset` elements into the target. */
  update(row: Value, offset: Value, { addInPlace, fill, addToSlot }: RowActions): void {
    const fn = this.#fn;
    const entry = at(this.#entryOf(row));
    const count = this.#read(entry);
    const whileCold = (): void => {
      fn.store(entry, fn.add(count, 1));
      addInPlace();
    };
    fn.when(fn.op("int.lt_u", count, HOT), whileCold, () => {
      fn.when(fn.op("int.eq", count, HOT), () => {
        const number = this.#taken.get();
        this.#taken.set(fn.add(number, 1));
        fn.store(entry, fn.add(number, HOT + 1));
        fn.store(at(this.#slot(number)), offset);
        fill(fn.add(this.#slot(number), HEADER_BYTES));
      });
      addToSlot(fn.add(this.#slot(fn.add(this.#read(entry), -HOT - 1)), HEADER_BYTES));
    });
  }

  /** Visits each row that has moved. */
  drain(body: (slot: Value, offset: Value) => void): void {
    const [fn, taken] = [this.#fn, this.#taken.get()];
    fn.when(taken, () =>
      fn.loop(0, taken, 1, (number) =>
        body(fn.add(this.#slot(number), HEADER_BYTES), this.#read(at(this.#slot(number)))),
      ),
    );
  }

  #read(place: Place): Value {
    return this.#fn.fence(() => this.#fn.load("int.load", place));
  }

  #slot(number: Value): Value {
    const { tableBytes, slotBytes } = this.#sizes;
    return this.#fn.add(this.#fn.add(this.#table, tableBytes), this.#fn.times(number, slotBytes));
  }

  /** Linear probing finds the row's entry, or the empty one that becomes it. */
  #entryOf(row: Value): Value {
    const [fn, { bits }] = [this.#fn, this.#sizes];
    if (bits === 0) return fn.add(this.#table, fn.times(row, 4));
    const key = fn.add(row, 1);
    const probe = fn.variable(fn.op("int.shr_u", fn.op("int.mul", key, GOLDEN), 32 - bits));
    const entry = (): Value => fn.add(this.#table, fn.times(fn.op("int.and", probe.get(), 2 ** bits - 1), 8));
    fn.doWhile((exitIf) => {
      const held = this.#read(at(entry(), 4));
      exitIf(fn.op("int.eq", held, 0));
      exitIf(fn.op("int.eq", held, key));
      probe.set(fn.add(probe.get(), 1));
      return 1;
    });
    const found = entry();
    fn.store(at(found, 4), key);
    return found;
  }
}
