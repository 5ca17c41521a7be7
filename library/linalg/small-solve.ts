/**
 * Small systems, written out entry by entry. There is no loop and no indexing, so a stack of them is elementwise work
 * along the stack, and one alone stays in registers.
 */
import { abs, less, stack, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { entriesOf } from "./blocks.js";

/** The graph grows with the cube of the size, and beyond this costs more to compile than loops do. */
const LARGEST = 4;

export const isSmall = ({ shape: [n] }: NDArray): boolean => n > 0 && n <= LARGEST;

/** The entries of an equation, and last its right-hand sides. */
type Row = readonly NDArray[];

/** The rows, with the one whose first entry is greatest in front. */
function pivoted([first, ...rest]: readonly Row[]): Row[] {
  let best = first;
  const others = rest.map((row) => {
    const wins = less(abs(best[0]), abs(row[0]));
    const choose = (x: Row, y: Row): Row => x.map((entry, j): NDArray => where(wins, entry, y[j]));
    const loser = choose(best, row);
    best = choose(row, best);
    return loser;
  });
  return [best, ...others];
}

function solved(rows: readonly Row[]): NDArray[] {
  if (rows.length === 0) return [];
  const [[pivot, ...top], ...others] = pivoted(rows);
  const later = solved(
    others.map(([first, ...rest]) => rest.map((entry, j) => entry.sub(first.div(pivot).mul(top[j])))),
  );
  return [later.reduce((target, x, j): NDArray => target.sub(top[j].mul(x)), top[later.length]).div(pivot), ...later];
}

/** A⁻¹ b, by elimination with partial pivoting. */
export const solveSmall = (a: NDArray, b: NDArray): NDArray =>
  stack(solved(entriesOf(a).map((row, i) => [...row, b.slice(i)])));
