/** Colourings of a pattern's lines, such that the sum of the lines of each colour shows their entries. */
import { heightOf, transposed, type Pattern } from "../../transforms/sparsity/pattern.js";

export interface Colouring {
  readonly colours: Int32Array;
  readonly count: number;
}

/** Colours are given out this many at a time, as the bits of a word. */
const BITS = 32;
/** Within this factor of the least possible, a second order seldom does better. */
const NEAR_ENOUGH = 1.4;

/** The most entries in a row, which no colouring of the columns can beat. */
export function longestRow({ starts }: Pattern): number {
  let most = 0;
  for (let row = 1; row < starts.length; row++) most = Math.max(most, starts[row] - starts[row - 1]);
  return most;
}

/**
 * Gives each row, in order, the first colour that none of its columns has seen. Each column keeps those colours as bits,
 * so the time is that of one pass over the entries for each 32 colours.
 *
 * In a symmetric pattern, an entry is read from whichever of its row and column has the lower colour. A column may
 * therefore see a colour twice, if that is higher than its own (Powell and Toint, 1979).
 */
function firstFit({ width, starts, indices }: Pattern, order: Int32Array, isSymmetric: boolean): Colouring {
  const colours = new Int32Array(order.length).fill(-1);
  const [seen, binding] = [new Int32Array(width), new Int32Array(width).fill(-1)];
  let count = 0;
  for (let base = 0, left = order.length; left > 0; base += BITS) {
    const waiting = left;
    left = 0;
    for (let i = 0; i < waiting; i++) {
      const row = order[i];
      const end = starts[row + 1];
      let taken = isSymmetric ? seen[row] : 0;
      for (let k = starts[row]; k < end && taken !== -1; k++) taken |= seen[indices[k]] & binding[indices[k]];
      if (taken === -1) {
        order[left++] = row;
        continue;
      }
      const bit = ~taken & (taken + 1);
      colours[row] = base + BITS - 1 - Math.clz32(bit);
      count = Math.max(count, colours[row] + 1);
      for (let k = starts[row]; k < end; k++) seen[indices[k]] |= bit;
      if (!isSymmetric) continue;
      seen[row] |= bit;
      binding[row] = bit | (bit - 1);
    }
    seen.fill(0);
    for (let row = 0; isSymmetric && row < width; row++) if (colours[row] >= 0) binding[row] = 0;
  }
  return { colours, count };
}

function inOrder(count: number): Int32Array {
  const order = new Int32Array(count);
  for (let i = 0; i < count; i++) order[i] = i;
  return order;
}

/** The rows, longest first: the transpose of a pattern that has one entry in each row sorts them by counting. */
function longestFirst(pattern: Pattern): Int32Array {
  const { starts } = pattern;
  const most = longestRow(pattern);
  const indices = inOrder(heightOf(pattern)).map((row) => most - (starts[row + 1] - starts[row]));
  return transposed({ width: most + 1, starts: inOrder(starts.length), indices }).indices;
}

/** No two rows of one colour share a column. No colouring has fewer than `least` colours. */
export function colourRows(pattern: Pattern, least: number): Colouring {
  const natural = firstFit(pattern, inOrder(heightOf(pattern)), false);
  if (natural.count <= NEAR_ENOUGH * least) return natural;
  const sorted = firstFit(pattern, longestFirst(pattern), false);
  return sorted.count < natural.count ? sorted : natural;
}

/** Each entry of a symmetric pattern is alone in its colour, in the line that has the higher colour of the two. */
export function colourSymmetric(pattern: Pattern): Colouring {
  const [natural, sorted] = [inOrder(heightOf(pattern)), longestFirst(pattern)];
  const first = firstFit(pattern, sorted, true);
  // In natural order a long row that comes late costs a colour for each of its entries.
  if (longestRow(pattern) > BITS) return first;
  const second = firstFit(pattern, natural, true);
  return second.count < first.count ? second : first;
}
