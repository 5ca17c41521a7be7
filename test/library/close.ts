import { expect } from "vitest";
import { tree, type NDArray } from "cotangent";

export const numbersIn = (x: unknown): number[] => tree.leaves(x).flatMap((leaf) => Array.from(leaf.dataSync()));

/** Expects every element within `tolerance` of the expected one. NaN is within nothing. */
export function expectClose(actual: unknown, expected: NDArray | readonly number[], tolerance: number): void {
  const [got, wanted] = [numbersIn(actual), "dtype" in expected ? numbersIn(expected) : expected];
  expect(got).toHaveLength(wanted.length);
  const error = got.reduce((worst, x, i) => Math.max(worst, x === wanted[i] ? 0 : Math.abs(x - wanted[i])), 0);
  expect(error).toBeLessThanOrEqual(tolerance);
}
