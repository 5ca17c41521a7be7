/** Compares the "webgpu" backend with the CPU, on data for which float32 arithmetic is exact in any order. */
import { array, explain, jit, tree, type BackendName, type AnyDType, type NDArray } from "cotangent";
import { expect } from "vitest";

export type Program = (...args: NDArray[]) => unknown;

let state = 1;

/** Pseudo-random whole numbers from `least` to `most`, the same on every run. */
export function whole(shape: readonly number[], least = -3, most = 3, dtype: AnyDType = "float32"): NDArray {
  const data = new Float64Array(shape.reduce((size, extent) => size * extent, 1));
  for (let i = 0; i < data.length; i++) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    data[i] = least + Math.floor((state / 2 ** 32) * (most - least + 1));
  }
  return array(data, { shape, dtype });
}

const resultsOn = (backend: BackendName, f: Program, args: readonly NDArray[]): NDArray[] =>
  tree.leaves(jit(f as (...args: NDArray[]) => NDArray, { backend })(...args));

/** The kernels of `f` on "webgpu". */
export const kernelsOf = (f: Program, ...args: NDArray[]) =>
  explain(f as (...args: NDArray[]) => NDArray, { backend: "webgpu" })(...args).kernels;

export const namesOf = (f: Program, ...args: NDArray[]): string[] => kernelsOf(f, ...args).map(({ name }) => name);

/** Expects `f` to give on "webgpu" exactly what it gives on "wasm", but for the sign of zero. */
export async function expectAgreement(f: Program, ...args: NDArray[]): Promise<void> {
  const [actual, expected] = [resultsOn("webgpu", f, args), resultsOn("wasm", f, args)];
  expect(actual.map(({ shape }) => shape)).toEqual(expected.map(({ shape }) => shape));
  for (const [leaf, result] of actual.entries()) {
    const [got, wanted] = [await result.data(), await expected[leaf].data()];
    let at = 0;
    while (at < wanted.length && (got[at] === wanted[at] || Object.is(got[at], wanted[at]))) at++;
    expect(got[at], `element ${at} of result ${leaf}`).toBe(wanted[at]);
  }
}
