/** How a pattern's entries are had from few derivatives: the directions to take, and where each entry then lies. */
import { heightOf, MOST_ENTRIES, rowsOf, transposed, type Pattern } from "../../transforms/sparsity/pattern.js";
import { TooDenseError } from "../../transforms/sparsity/sets.js";
import { colourRows, colourSymmetric, longestRow, type Colouring } from "./colouring.js";

/** A direction for each colour: 1 at the elements of that colour. An element of colour -1 is in none. */
export interface Compression {
  readonly forward: Colouring;
  readonly reverse: Colouring;
  /** The place of each entry among the results of the forward directions, followed by those of the reverse ones. */
  readonly places: Int32Array;
}

/** Each is asked only where it matters, as finding out takes a derivative. */
export interface Modes {
  readonly forward: boolean;
  readonly reverse: () => boolean;
}

/** With more passes than this in one mode, it is worth a second derivative program to take dense lines in the other. */
const MOST_ONE_SIDED_PASSES = 32;
/** The results of all passes are held at once. */
const MOST_RESULTS = 4 * MOST_ENTRIES;

const NONE: Colouring = { colours: new Int32Array(0), count: 0 };

function checkRoom(results: number): void {
  if (results > MOST_RESULTS) throw new TooDenseError(`the passes that it takes would give ${results} numbers`);
}

/** Colours are numbered again as they are first used, which drops those from which nothing is read. */
function renumbering({ colours, count }: Colouring): { pass(line: number): number; used(): Colouring } {
  const numbers = new Int32Array(count).fill(-1);
  let next = 0;
  return {
    pass: (line) => (numbers[colours[line]] < 0 ? (numbers[colours[line]] = next++) : numbers[colours[line]]),
    used: () => ({ colours: colours.map((colour) => numbers[colour]), count: next }),
  };
}

/** Each entry is read from its column or its row, whichever has the lower colour. A side that is `NONE` has no say. */
function reading(pattern: Pattern, ofColumns: Colouring, ofRows: Colouring): Compression {
  const { width, starts, indices } = pattern;
  const height = heightOf(pattern);
  const byColumn = renumbering(ofColumns);
  const byRow = ofRows === ofColumns ? byColumn : renumbering(ofRows);
  const places = new Int32Array(indices.length);
  for (let row = 0, entry = 0; row < height; row++) {
    for (; entry < starts[row + 1]; entry++) {
      const column = indices[entry];
      const isForward = ofRows === NONE || (ofColumns !== NONE && ofColumns.colours[column] <= ofRows.colours[row]);
      places[entry] = isForward ? byColumn.pass(column) * height + row : ~(byRow.pass(row) * width + column);
    }
  }
  const [forward, reverse] = [byColumn.used(), byRow === byColumn ? NONE : byRow.used()];
  checkRoom(forward.count * height + reverse.count * width);
  const offset = byRow === byColumn ? 0 : forward.count * height;
  if (ofRows !== NONE) places.forEach((place, entry) => (places[entry] = place < 0 ? offset + ~place : place));
  return { forward, reverse, places };
}

/** Colours rows and columns together, as the lines of the symmetric pattern [[0, Jᵀ], [J, 0]]. */
function bothSides(pattern: Pattern, flipped: Pattern): Compression {
  const [{ width }, entries] = [pattern, pattern.indices.length];
  const [starts, indices] = [new Int32Array(width + pattern.starts.length), new Int32Array(2 * entries)];
  starts.set(flipped.starts);
  starts.set(
    pattern.starts.map((start) => entries + start),
    width,
  );
  indices.set(flipped.indices.map((row) => width + row));
  indices.set(pattern.indices, entries);
  const { colours, count } = colourSymmetric({ width: starts.length - 1, starts, indices });
  return reading(pattern, { colours: colours.subarray(0, width), count }, { colours: colours.subarray(width), count });
}

export const passesOf = ({ forward, reverse }: Compression): number => forward.count + reverse.count;

/** By columns or by rows, whichever takes fewer passes, or by both where both have dense lines. */
export function compress(pattern: Pattern, modes: Modes): Compression {
  const flipped = transposed(pattern);
  const [leastForward, leastReverse] = [modes.forward ? longestRow(pattern) : Infinity, longestRow(flipped)];
  let best: Compression | undefined;
  const mayWin = (least: number): boolean => !best || least < passesOf(best);
  const consider = (next: Compression): void => {
    if (mayWin(passesOf(next))) best = next;
  };
  const byColumns = (): void => {
    if (!modes.forward || !mayWin(leastForward)) return;
    checkRoom(leastForward * heightOf(pattern));
    consider(reading(pattern, colourRows(flipped, leastForward), NONE));
  };
  const byRows = (): void => {
    if (!mayWin(leastReverse) || (best && isSame(pattern, flipped)) || !modes.reverse()) return;
    checkRoom(leastReverse * pattern.width);
    consider(reading(pattern, NONE, colourRows(pattern, leastReverse)));
  };
  const least = Math.min(leastForward, leastReverse);
  const isDense = least * least > pattern.indices.length;
  if (least > MOST_ONE_SIDED_PASSES && isDense && modes.forward && modes.reverse())
    consider(bothSides(pattern, flipped));
  for (const side of leastForward <= leastReverse ? [byColumns, byRows] : [byRows, byColumns]) side();
  return best!;
}

/** A symmetric matrix needs each entry only once, and so only forward passes. */
export function compressSymmetric(pattern: Pattern): Compression {
  const colouring = colourSymmetric(pattern);
  return reading(pattern, colouring, colouring);
}

function areEqual(a: Int32Array, b: Int32Array): boolean {
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return a.length === b.length;
}

const isSame = (a: Pattern, b: Pattern): boolean => areEqual(a.starts, b.starts) && areEqual(a.indices, b.indices);

/** The entries whose mirror images are entries too. */
export function symmetricPart(pattern: Pattern): Pattern {
  const flipped = transposed(pattern);
  if (isSame(pattern, flipped)) return pattern;
  const [rows, starts] = [rowsOf(pattern), new Int32Array(pattern.starts.length)];
  let mirror = 0;
  const indices = pattern.indices.filter((column, entry) => {
    const [row, end] = [rows[entry], flipped.starts[rows[entry] + 1]];
    mirror = Math.max(mirror, flipped.starts[row]);
    while (mirror < end && flipped.indices[mirror] < column) mirror++;
    const isKept = mirror < end && flipped.indices[mirror] === column;
    starts[row + 1] += Number(isKept);
    return isKept;
  });
  for (let row = 1; row < starts.length; row++) starts[row] += starts[row - 1];
  return { width: pattern.width, starts, indices };
}
