import fc from "fast-check";
import { expect, test } from "vitest";
import { argmax, array, grad, ones, topK } from "cotangent";
import { bytesMoved, planOf } from "../lower/traffic.js";

const rank = (x: number): number => (Number.isNaN(x) ? Infinity : Math.min(x, Number.MAX_VALUE));

test.each([
  [24, 3],
  [130, 16],
  [700, 3],
  [5003, 1],
])("topK of %i for k = %i agrees with a stable sort, among ties and NaN", (extent, k) => {
  const spike = fc.tuple(fc.nat(extent - 1), fc.constantFrom(1, 1, 2, -0, NaN, Infinity, -Infinity));
  const agrees = (floor: number, spikes: [number, number][]): void => {
    const row = Array.from({ length: extent }, () => floor);
    for (const [place, value] of spikes) row[place] = value;
    const wanted = [...row.keys()]
      .toSorted((i, j) => Number(rank(row[i]) < rank(row[j])) - Number(rank(row[i]) > rank(row[j])))
      .slice(0, k);
    const [values, places] = topK(array(row), k);
    expect([values.toArray(), places.toArray()]).toEqual([wanted.map((i) => row[i]), wanted]);
  };
  fc.assert(fc.property(fc.constantFrom(0, -Infinity, 1), fc.array(spike), agrees), { seed: 14, numRuns: 60 });
});

test("topK takes the least integer once for each place that holds it", () => {
  const rows = [0, 1].map((row) => Array.from({ length: 32 }, (_, i) => (row === 0 && i === 31 ? 5 : -(2 ** 31))));
  expect(topK(array(rows, { dtype: "int32" }), 3)[1].toArray()).toEqual([
    [31, 0, 1],
    [0, 1, 2],
  ]);
});

test("topK for a small k moves fewer bytes than argmax", () => {
  const [ours, one] = [(x) => topK(x, 10), (x) => argmax(x, { axis: 1 })].map((f) =>
    bytesMoved(planOf(f, [ones([4, 50_257])]).steps),
  );
  expect(ours).toBeLessThan(one * 0.75);
});

test("its gradient reaches the chosen elements", () => {
  const row = Array.from({ length: 300 }, (_, i) => Math.sin(i));
  const slopes = grad((x) => topK(x, 2)[0].sum())(array(row)).toArray();
  expect(slopes).toEqual(row.map((x) => Number(row.filter((y) => y > x).length < 2)));
});
