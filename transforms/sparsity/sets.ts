/**
 * Sets of input positions, each known by an integer. A small set is flat: it lists its members in order. A union that
 * would be costly stays a list of other sets, so that `sum(x / sum(x))` never builds the n² pattern of its middle.
 */

export const EMPTY = 0;

/** A set is a record in one pool: its count (complemented where it lists sets), a mark for walks, and its items. */
const [COUNT, MARK, ITEMS] = [0, 1, 2];
/** Unions up to this size are merged at once. It covers most stencils and elements, and bounds the work of a union. */
const LARGEST_MERGE = 48;
/** 1 GiB of pool. */
const MOST_WORDS = 2 ** 28;

/** The pattern would not fit in memory. */
export class TooDenseError extends Error {}

function grown(words: Int32Array, needed: number): Int32Array {
  if (needed <= words.length) return words;
  if (needed > MOST_WORDS) throw new TooDenseError(`finding it takes more than ${MOST_WORDS / 2 ** 18} MiB`);
  const larger = new Int32Array(Math.min(Math.max(needed, 4 * words.length), MOST_WORDS));
  larger.set(words);
  return larger;
}

const singleton = (position: number): number => ITEMS + position * (ITEMS + 1);

export class Sets {
  #pool: Int32Array;
  #used: number;
  #walks = 0;
  #scratch: Int32Array;

  constructor(inputs: number) {
    this.#used = singleton(inputs);
    this.#pool = grown(new Int32Array(0), Math.min(16 * this.#used, Math.max(this.#used, MOST_WORDS)));
    this.#scratch = new Int32Array(inputs);
    for (let position = 0; position < inputs; position++) {
      this.#pool[singleton(position) + COUNT] = 1;
      this.#pool[singleton(position) + ITEMS] = position;
    }
  }

  /** The words in use, as a measure of the work done so far. */
  get used(): number {
    return this.#used;
  }

  /** The sets that each hold one of `count` positions. */
  singletons(first: number, count: number): Int32Array {
    const sets = new Int32Array(count);
    for (let i = 0; i < count; i++) sets[i] = singleton(first + i);
    return sets;
  }

  /** Room for a record of `count` items, at `#used`. */
  #reserve(count: number): Int32Array {
    return (this.#pool = grown(this.#pool, this.#used + ITEMS + count));
  }

  #commit(count: number, isFlat: boolean): number {
    const set = this.#used;
    this.#pool[set + COUNT] = isFlat ? count : ~count;
    this.#pool[set + MARK] = 0;
    this.#used += ITEMS + count;
    return set;
  }

  #pair(a: number, b: number): number {
    const pool = this.#reserve(2);
    pool[this.#used + ITEMS] = a;
    pool[this.#used + ITEMS + 1] = b;
    return this.#commit(2, false);
  }

  /** Whether the flat set `large` holds all of `small`, by bisection. */
  #includes(large: number, small: number): boolean {
    const pool = this.#pool;
    for (let i = small + ITEMS, end = i + pool[small], low = large + ITEMS; i < end; i++) {
      for (let high = large + ITEMS + pool[large] - 1; low < high;) {
        const middle = (low + high) >> 1;
        if (pool[middle] < pool[i]) low = middle + 1;
        else high = middle;
      }
      if (pool[low] !== pool[i]) return false;
    }
    return true;
  }

  union(a: number, b: number): number {
    if (a === b || b === EMPTY) return a;
    if (a === EMPTY) return b;
    const sizeA = this.#pool[a + COUNT];
    const sizeB = this.#pool[b + COUNT];
    if (sizeA < 0 || sizeB < 0 || Math.min(sizeA, sizeB) > LARGEST_MERGE) return this.#pair(a, b);
    if (sizeA > LARGEST_MERGE) return this.#includes(a, b) ? a : this.#pair(a, b);
    if (sizeB > LARGEST_MERGE) return this.#includes(b, a) ? b : this.#pair(a, b);
    const pool = this.#reserve(sizeA + sizeB);
    let i = a + ITEMS;
    let j = b + ITEMS;
    let next = this.#used + ITEMS;
    const endA = i + sizeA;
    const endB = j + sizeB;
    while (i < endA && j < endB) {
      const least = Math.min(pool[i], pool[j]);
      if (pool[i] === least) i++;
      if (pool[j] === least) j++;
      pool[next++] = least;
    }
    while (i < endA) pool[next++] = pool[i++];
    while (j < endB) pool[next++] = pool[j++];
    const size = next - this.#used - ITEMS;
    return size === sizeA ? a : size === sizeB ? b : this.#commit(size, true);
  }

  /** The union of the sets at each place in some arrays. The flat sets that are made on the way are written over. */
  elementwiseUnion(parts: readonly Int32Array[]): Int32Array {
    const result = parts[0].slice();
    for (let i = 0; i < result.length; i++) {
      const start = this.#used;
      let set = result[i];
      for (let k = 1; k < parts.length; k++) set = this.union(set, parts[k][i]);
      const pool = this.#pool;
      if (set > start && pool[set + COUNT] >= 0) {
        this.#used = start + ITEMS + pool[set + COUNT];
        for (let to = start; to < this.#used; to++) pool[to] = pool[set++];
        set = start;
      }
      result[i] = set;
    }
    return result;
  }

  /** The union of many sets, in time near their number. */
  unionOf(sets: Int32Array): number {
    if (sets.length <= 4) return sets.reduce((total, set) => this.union(total, set), EMPTY);
    const [pool, walk] = [this.#reserve(sets.length), ++this.#walks];
    let [count, members] = [0, 0];
    for (const set of sets) {
      if (set === EMPTY || pool[set + MARK] === walk) continue;
      pool[set + MARK] = walk;
      pool[this.#used + ITEMS + count++] = set;
      members += pool[set + COUNT] < 0 ? Infinity : pool[set + COUNT];
    }
    if (count <= 1) return count === 0 ? EMPTY : pool[this.#used + ITEMS];
    const union = this.#commit(count, false);
    return members <= LARGEST_MERGE * sets.length ? this.flatten(union) : union;
  }

  /** A set that holds `start`, and to which `close` adds another, even one made from it. That is how loops are closed. */
  open(start: number): number {
    return this.#pair(start, EMPTY);
  }

  close(opened: number, more: number): void {
    this.#pool[opened + ITEMS + 1] = more;
  }

  /** The same set, flat. A union remembers the result, so later walks stop there. */
  flatten(set: number): number {
    let pool = this.#pool;
    if (pool[set + COUNT] >= 0) return set;
    if (pool[set + COUNT] === ~1) return pool[set + ITEMS];
    // Members are marked in their singletons, under a second number.
    const [walk, taken] = [++this.#walks, ++this.#walks];
    const [found, pending] = [this.#scratch, [set]];
    let size = 0;
    for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
      const count = pool[next + COUNT];
      for (let i = next + ITEMS, end = i + (count < 0 ? ~count : count); i < end; i++) {
        const item = pool[i];
        const mark = (count < 0 ? item : singleton(item)) + MARK;
        if (pool[mark] === taken || (count < 0 && pool[mark] === walk)) continue;
        pool[mark] = count < 0 ? walk : taken;
        if (count < 0) pending.push(item);
        else found[size++] = item;
      }
    }
    pool = this.#reserve(size);
    pool.set(found.subarray(0, size).sort(), this.#used + ITEMS);
    pool[set + COUNT] = ~1;
    return (pool[set + ITEMS] = size === 0 ? EMPTY : this.#commit(size, true));
  }

  /** Whether two sets are seen to be equal without flattening them. */
  areSame(a: number, b: number): boolean {
    const size = this.#pool[a + COUNT];
    return a === b || (size > 0 && size === this.#pool[b + COUNT] && this.#includes(a, b));
  }

  sizeOf(flat: number): number {
    return this.#pool[flat + COUNT];
  }

  copyMembers(flat: number, target: Int32Array, start: number): void {
    const pool = this.#pool;
    for (let i = 0; i < pool[flat + COUNT]; i++) target[start + i] = pool[flat + ITEMS + i];
  }
}
