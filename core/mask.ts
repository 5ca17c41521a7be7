/** Picking items out of lists by flags. */

/** One flag for each item of some list. */
export type Mask = readonly boolean[];

export const keep = <T>(items: readonly T[], mask: Mask): T[] => items.filter((_, i) => mask[i]);
export const drop = <T>(items: readonly T[], mask: Mask): T[] => items.filter((_, i) => !mask[i]);
export const union = (a: Mask, b: Mask): boolean[] => a.map((flag, i) => flag || b[i]);
export const countOf = (mask: Mask): number => mask.filter(Boolean).length;

/** The inverse of `keep` and `drop`. */
export function merge<T>(mask: Mask, kept: readonly T[], dropped: readonly T[]): T[] {
  let [i, j] = [0, 0];
  return mask.map((flag) => (flag ? kept[i++] : dropped[j++]));
}

/** Grows a mask by `step` until it stops growing: how a property spreads through a loop's carries. */
export function fixpoint(start: Mask, step: (mask: Mask) => Mask): Mask {
  for (let mask = start; ;) {
    const next = union(mask, step(mask));
    if (countOf(next) === countOf(mask)) return mask;
    mask = next;
  }
}

/** Equal for equal masks. */
export const maskKey = (mask: Mask): string => mask.map(Number).join("");

/** Cuts a list into runs of these lengths, and the rest. */
export function runsOf<T>(items: readonly T[], ...lengths: readonly number[]): T[][] {
  let start = 0;
  return [...lengths.map((length) => items.slice(start, (start += length))), items.slice(start)];
}
