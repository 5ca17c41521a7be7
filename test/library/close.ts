import { tree } from "cotangent";
import { expect } from "vitest";

/** The elements of a tree of arrays and plain numbers, end to end. */
export const numbersIn = (x: unknown): number[] =>
  tree.leaves(x).flatMap((leaf) => (typeof leaf === "number" ? leaf : Array.from(leaf.dataSync())));

/** Expects every element within `tolerance` of the expected one. NaN is within nothing. */
export function expectClose(actual: unknown, expected: unknown, tolerance: number): void {
  const [got, wanted] = [numbersIn(actual), numbersIn(expected)];
  expect(got).toHaveLength(wanted.length);
  const error = got.reduce((worst, x, i) => Math.max(worst, x === wanted[i] ? 0 : Math.abs(x - wanted[i])), 0);
  expect(error).toBeLessThanOrEqual(tolerance);
}
