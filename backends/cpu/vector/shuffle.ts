/** Rearrangements of lanes, in patterns that processors have instructions for. */
import { range } from "../../../core/shape.js";
import type { FunctionBuilder, Local } from "../code/function.js";
import { partOf, type Lanes } from "./lanes.js";

/** Each 32-bit lane takes the lane that `source` names, where those of `b` are numbered from `fn.lanes`. */
export const shuffle = (fn: FunctionBuilder, a: Local, b: Local, source: (lane: number) => number): Local =>
  fn.opWith("vec.shuffle", range(fn.lanes).map(source), a, b);

/** `shuffle`, for elements of `words` lanes each. */
export const shuffleElements = (
  fn: FunctionBuilder,
  words: number,
  a: Local,
  b: Local,
  source: (element: number) => number,
): Local => shuffle(fn, a, b, (lane) => words * source(Math.floor(lane / words)) + (lane % words));

/** The low 32 bits of each float64 lane. */
export const lowWords = (fn: FunctionBuilder, wide: Lanes): Local =>
  shuffle(fn, wide.parts[0], partOf(wide, 1), (lane) => 2 * lane);

/** One lane, in every lane. */
export function spread(fn: FunctionBuilder, x: Lanes, lane: number): Lanes {
  const words = x.dtype === "float64" ? 2 : 1;
  const part = partOf(x, Math.floor((lane * words) / fn.lanes));
  return { dtype: x.dtype, parts: [shuffleElements(fn, words, part, part, () => lane % (fn.lanes / words))] };
}

/**
 * Runs of `run` lanes from `a` and `b` in alternation. Side 0 and side 1 hold all the lanes between them, and neither
 * moves a lane out of its 128 bits unless the runs are that long.
 */
export function interleave(fn: FunctionBuilder, a: Local, b: Local, run: number, side: number): Local {
  return shuffle(fn, a, b, (lane) => {
    const within = run === 1 ? (lane & ~3) + 2 * side + ((lane >> 1) & 1) : (lane & ~run) + side * run;
    return within + (lane & run ? fn.lanes : 0);
  });
}

/** In each 128 bits, one column of the square matrix of these rows: four of 32-bit elements, or two of 64-bit ones. */
export function transposed(fn: FunctionBuilder, [a, b, c, d]: readonly Local[], column: number): Local {
  if (!c) return interleave(fn, a, b, 2, column);
  return interleave(fn, interleave(fn, a, b, 1, column >> 1), interleave(fn, c, d, 1, column >> 1), 2, column & 1);
}

/** Lane `r` of the result joins all the lanes of `rows[r]`. */
export function foldRows(fn: FunctionBuilder, join: (a: Lanes, b: Lanes) => Lanes, rows: readonly Lanes[]): Lanes {
  const { dtype } = rows[0];
  const one = (part: Local): Lanes => ({ dtype, parts: [part] });
  let level = rows.map(({ parts }) => parts.map(one).reduce(join).parts[0]);
  for (let run = dtype === "float64" ? 2 : 1; run < fn.lanes; run *= 2) {
    const fold = (a: Local, b: Local = a): Local =>
      join(one(interleave(fn, a, b, run, 0)), one(interleave(fn, a, b, run, 1))).parts[0];
    const below = level;
    level = range(Math.ceil(below.length / 2)).map((pair) => fold(below[2 * pair], below[2 * pair + 1]));
  }
  return { dtype, parts: level };
}
