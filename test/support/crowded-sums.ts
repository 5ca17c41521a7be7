/** Float32 scatter-adds whose points crowd on a few elements, against sums in float64. */
import { array, at, full, grad, jit, mul, segmentMean, sum, take, zeros } from "cotangent";
import type { BackendName, NDArray } from "cotangent";
import { expect } from "vitest";

export async function expectMeanOfOneId(backend: BackendName, count: number): Promise<void> {
  const [terms, ids] = [full([count], 0.1), zeros([count], { dtype: "int32" })];
  const mean = jit((x: NDArray, rows: NDArray) => segmentMean(x, rows, 4000), { backend });
  expect((await mean(terms, ids).data())[0]).toBeCloseTo(0.1, 7);
  const loss = (table: NDArray, rows: NDArray): NDArray => sum(mul(take(table, rows), 0.1));
  expect((await jit(grad(loss), { backend })(zeros([2 * count]), ids).data())[0] / count).toBeCloseTo(0.1, 7);
}

/** Row `id` gets these terms over and over. */
const TERMS: readonly (readonly number[])[] = [
  [0.1],
  [-0.1, -1e-3],
  [1e-30, 3e-31],
  [1e30, -7e29],
  [1, ...Array<number>(999).fill(2 ** -25)],
  [3, -3, 2 ** -10, -(2 ** -20), 2 ** -70, -(2 ** -70), 0],
  [1, Infinity],
  [-Infinity, 1],
  [Infinity, -Infinity],
  [2, NaN],
];

export async function expectAccurateSums(backend: BackendName, count: number): Promise<void> {
  const ids = Int32Array.from({ length: count }, (_, i) => i % TERMS.length);
  const terms = Float32Array.from(ids, (id, i) => TERMS[id][Math.floor(i / TERMS.length) % TERMS[id].length]);
  const exact = new Float64Array(TERMS.length + 1);
  terms.forEach((term, i) => (exact[ids[i]] += term));
  const add = jit((x: NDArray, rows: NDArray, update: NDArray) => at(x, rows).add(update), { backend });
  // A target that is smaller than the update, and one that is larger.
  for (const size of [exact.length, count + 1]) {
    const sums = await add(zeros([size]), array(ids), array(terms)).data();
    exact.forEach((expected, id) => {
      if (expected === 0 || !Number.isFinite(expected)) expect(sums[id], `row ${id}`).toBe(expected);
      else expect(Math.abs(sums[id] / expected - 1), `row ${id}`).toBeLessThan(2 ** -22);
    });
  }
}
