/** Corners that the conformance cases leave out. */
import { describe, expect, test } from "vitest";
import { contents, evaluate } from "./evaluate.js";

// prettier-ignore
const CORNERS: Record<string, [source: string, dtype: string, values: unknown][]> = {
  creation: [
    ["array([[], []])", "float32", [[], []]],
    ["array([true, 2])", "float32", [1, 2]],
    ["array(new Uint8Array([1, 200]))", "int32", [1, 200]],
    ["array(new Int16Array([9, -1, 2]).subarray(1))", "int32", [-1, 2]],
    ["array([new Float64Array([0.1]), [0.2]])", "float64", [[0.1], [0.2]]],
    ["array([0.1, sum(d)])", "float64", [0.1, 6]],
    ["array([i, i])", "int32", [[0, 1, 2], [0, 1, 2]]],
    ['array([1.9, -1.9], { dtype: "int32" })', "int32", [1, -1]],
    ['array(new Float32Array([0.5, 0]), { dtype: "bool" })', "bool", [true, false]],
    ["array([1, 2, 3, 4], { shape: [-1, 2] })", "float32", [[1, 2], [3, 4]]],
    ["full([2, 3], i)", "int32", [[0, 1, 2], [0, 1, 2]]],
    ['arange(3, { dtype: "float64" })', "float64", [0, 1, 2]],
    ["arange(2.5)", "float32", [0, 1, 2]],
    ["arange(-(2 ** 31), 2 ** 31, { step: 2 ** 31 - 1 })", "int32", [-(2 ** 31), -1, 2 ** 31 - 2]],
    ['arange(2 ** 31, 2 ** 31 + 2, { dtype: "uint32" })', "uint32", [2 ** 31, 2 ** 31 + 1]],
    ["take(linspace(-1, 1, 201), [0, 100, 200])", "float32", [-1, 0, 1]],
    ['linspace(0, 10, 4, { dtype: "int32" })', "int32", [0, 3, 6, 10]],
    ["linspace(v, 5, 3)", "float32", [[1, 2, 3], [3, 3.5, 4], [5, 5, 5]]],
  ],
  reductions: [
    ["argmax(m, { keepDims: true })", "int32", [[5]]],
    ["argmin(array([1, NaN, 0, NaN]))", "int32", 1],
    ["variance(v, { ddof: 3 })", "float32", NaN],
    ["logsumexp(zeros([0]))", "float32", -Infinity],
    ["all(array([NaN, 1]))", "bool", true],
    ["searchsorted(array([1, 2, 2, NaN]), array([2, NaN]))", "int32", [1, 3]],
    ['searchsorted(array([1, 2, 2, NaN]), array([2, NaN]), { side: "right" })', "int32", [3, 4]],
    ["searchsorted(zeros([0]), v)", "int32", [0, 0, 0]],
    ["topK(array([1, NaN, 3, 3]), 3)[1]", "int32", [1, 2, 3]],
    ["sort(neg(m), { axis: null })", "float32", [-6, -5, -4, -3, -2, -1]],
  ],
  shapes: [
    ["expandDims(v, [0, -1])", "float32", [[[1], [2], [3]]]],
    ["moveaxis(m, [0, 1], [1, 0])", "float32", [[1, 4], [2, 5], [3, 6]]],
    ["roll(m, [1, 1], { axis: [0, 1] })", "float32", [[6, 4, 5], [3, 1, 2]]],
    ["roll(v, int(-4))", "float32", [2, 3, 1]],
    ["roll(v, slice(u, 2))", "float32", [1, 2, 3]],
    ["repeat(v, [1, 0, 2])", "float32", [1, 3, 3]],
    ["pad(i, [1, 2], { value: -1 })", "int32", [-1, 0, 1, 2, -1, -1]],
    ["split(v, [2, 1, -1])[2]", "float32", [2]],
    ["tril(m, { k: 1e20 })", "float32", [[1, 2, 3], [4, 5, 6]]],
  ],
  indexing: [
    ["slice(v, [-99, 99])", "float32", [1, 2, 3]],
    ["slice(v, [99, -99, -2])", "float32", [3, 1]],
    ["slice(m, [], argmax(v))", "float32", [3, 6]],
    ["slice(m, int(2), [1, null])", "float32", [NaN, NaN]],
    ["take(v, u)", "float32", [2, 3, NaN]],
    ["at(v, u).set(0)", "float32", [1, 0, 0]],
    ["take(i, int([3]))", "int32", [-2147483648]],
    ["take(u, int([-4]))", "uint32", [4294967295]],
    ["take(b, int([1, 3]))", "bool", [false, true]],
    ["take(v, [[0], [-1]])", "float32", [[1], [3]]],
    ["take(v, new Int32Array([2, 0]))", "float32", [3, 1]],
    ["take(v, [argmax(v), 0])", "float32", [3, 1]],
    ["at(v, [2, -1]).add(1)", "float32", [1, 2, 5]],
    ["at(v, 0).set(sum(d))", "float32", [6, 2, 3]],
    ["dynamicSlice(m, int([1, 5]), [1, 2])", "float32", [[5, 6]]],
    ["dynamicSlice(v, [slice(u, 2)], [2])", "float32", [2, 3]],
    ["dynamicUpdateSlice(v, i, [7])", "float32", [0, 1, 2]],
    ["segmentSum(v, [0, -1, 0], 2)", "float32", [4, 0]],
    ["segmentMean(i, u, 3)", "float32", [NaN, 0, 1]],
    ["oneHot(int([-1, 1, 2]), 2)", "float32", [[0, 0], [0, 1], [0, 0]]],
  ],
  contractions: [
    ["matmul(b, logicalNot(b))", "bool", false],
    ['einsum("ij,ij->", m, ones([1, 3]))', "float32", 21],
    ['einsum("i,j,i,j,i,j,i->", v, v, v, v, v, v, v)', "float32", 98 * 36],
    ['einsum("iii", reshape(arange(8), [2, 2, 2]))', "int32", 7],
    ['einsum("ba,a", m, v)', "float32", [14, 32]],
    ["tensordot(m, m, { axes: [0, 0] })", "float32", [[17, 22, 27], [22, 29, 36], [27, 36, 45]]],
  ],
  closeness: [
    ["isclose(array([Infinity, -Infinity, 1, NaN]), Infinity)", "bool", [true, false, false, false]],
    ["isclose(array([NaN]), NaN)", "bool", [false]],
    ["isclose(int([16777217]), int([16777216]), { rtol: 0 })", "bool", [false]],
    ["isclose(v, 2, { rtol: 0.5, atol: 0 })", "bool", [true, true, true]],
    ["isclose(2, v, { rtol: 0.5, atol: 0 })", "bool", [false, true, true]],
  ],
};

describe.each(Object.entries(CORNERS))("%s", (_, rows) => {
  test.each(rows)("%s", (source, dtype, values) => {
    expect(contents(source)).toEqual([dtype, values]);
  });
});

test.each([
  ["m, add(m, 1e-6)", true],
  ["m, v", false],
  ["reshape(v, [3, 1]), repeat(reshape(v, [3, 1]), 2, { axis: 1 })", true],
  ["array([0.1]), 0.1, { rtol: 0, atol: 0 }", true],
  ["1, Infinity", false],
  ["array([NaN]), NaN", false],
  ["zeros([0]), 1", true],
])("allclose(%s) is %s, as is all of isclose", (args, expected) => {
  expect(evaluate(`allclose(${args})`)).toBe(expected);
  expect(evaluate(`all(isclose(${args})).item()`)).toBe(expected);
});
