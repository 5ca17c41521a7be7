import * as c from "cotangent";
import { array, grad, io, jit, ones, tree, type NDArray } from "cotangent";
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { contents, evaluate, failure } from "../core/evaluate.js";
import { numbersIn } from "./close.js";

type Leaf = [shape: number[], elements: (number | string)[]];

const CASES: [source: string, leaves: Leaf[]][] = JSON.parse(
  readFileSync(new URL("fixtures/everyday.json", import.meta.url), "utf8"),
);

test.each(CASES)("%s is as in NumPy", (source, leaves) => {
  const found = tree.leaves(evaluate(source));
  expect(found.map(({ shape }) => shape)).toEqual(leaves.map(([shape]) => shape));
  const wanted = leaves.flatMap(([, elements]) => elements.map(Number));
  const isRight = (x: number, i: number): boolean =>
    Object.is(x, wanted[i]) || Math.abs(x - wanted[i]) <= 1e-13 * Math.max(1, Math.abs(wanted[i]));
  expect(numbersIn(found).map((x, i) => (isRight(x, i) ? wanted[i] : x))).toEqual(wanted);
});

test.each([
  ["sinc(array([0, 1, -2, 1e7 + 1]))", "float32", [1, 0, -0, 0]],
  ["exp2(int([-149, 127]))", "float32", [2 ** -149, 2 ** 127]],
  ["imag(vdot(complex(v, 1), complex(v, 0)))", "float32", -6],
  ["imag(correlate(v, complex(v, 1)))", "float32", [-6]],
  ["real(cov(complex(v, v)))", "float32", 2],
  ["isinf(complex(NaN, array([1, -Infinity])))", "bool", [false, true]],
  ["imag(nanToNum(complex(1, array([NaN, 2]))))", "float32", [0, 2]],
  ["nonzero(complex(0, i))[0]", "int32", [1, 2]],
  ["imag(trapezoid(polyval(v, complex(0, i))))", "float32", 4],
  ["fullLike(i, 7)", "int32", [7, 7, 7]],
  ["cummax(array([1, 3, 2, NaN, 9]))", "float32", [1, 3, 3, NaN, NaN]],
  ["cummin(b)", "bool", [true, false, false]],
  ["grad((x) => sum(cummax(x)))(array([1, 3, 2, 3]))", "float32", [1, 2, 0, 1]],
  ["diff(b)", "bool", [true, true]],
  ["median(i)", "float32", 1],
  ["unique(b)", "bool", [false, true]],
  ["nanmax(i)", "int32", 2],
  ["quantile(v, array([-0.1, 1, NaN]))", "float32", [NaN, 3, NaN]],
  ["quantile(zeros([0]), 0.5)", "float32", NaN],
  ["[v].map(diag)[0].slice(1)", "float32", [0, 2, 0]],
  ["grad((x) => sum(compress(b, x)))(v)", "float32", [1, 0, 1]],
  ["grad((x) => sum(unique(x, { size: 2 })))(array([2, 1, 2]))", "float32", [1, 1, 0]],
  ["vmap((x) => nonzero(x, { size: 1 })[0])(eye(2))", "int32", [[0], [1]]],
  ["jit((x, k) => atSlice(x, [], k).set(0))(m, 1).slice(1)", "float32", [4, 0, 6]],
  ["jit((q) => quantile(v, q))(0.75)", "float32", 2.5],
])("%s", (source, dtype, values) => expect(contents(source)).toEqual([dtype, values]));

test.each([
  [
    "jit(nonzero)(v)",
    "TraceError: nonzero: the shape of the result depends on the values of a traced float32[3]; give it as { size }",
  ],
  ["vmap(unique)(m)", "TraceError: unique: the shape of the result depends"],
  ["grad((x) => sum(compress(greater(x, 1), x)))(v)", "TraceError: compress: the shape of the result depends"],
  [
    "jit(bincount)(i)",
    "TraceError: bincount: the shape of the result depends on the values of a traced int32[3]; give it as { length }",
  ],
  ["bincount([1, -1])", "ShapeError: bincount: each id must be 0 or more"],
  ["bincount(i, { weights: m })", "ShapeError: bincount: weights [2, 3] do not match ids [3]"],
  ["compress(ones([4]), v)", "ShapeError: compress: a mask of 4 is too long"],
  ["quantile(v, 50)", "DTypeError: quantile: q must be from 0 to 1, got 50"],
  ["jit((q) => quantile(v, q))(50)", "DTypeError: quantile: q must be from 0 to 1, got 50"],
  ["eye(3, 4)", "pass them by name, as { columns: 4 }"],
  ["diag(v, 1)", "pass them by name, as { k: 1 }"],
  ["cov(v, v)", "pass them by name, as { y: ... }"],
  ["cov(v, { y: ones([2]) })", "ShapeError: cov: x has 3 observations and y 2"],
  ['pad(v, 1, { mode: "edge", value: 1 })', 'DTypeError: pad: mode "edge" takes no value'],
  ['pad(zeros([0]), 1, { mode: "wrap" })', "ShapeError: pad: axis 0 of shape [0] is empty"],
  ['slice(m, "...", 0, "...")', 'IndexError: slice: "..." may stand only once'],
  ["atSlice(m, [], 3)", "IndexError: atSlice: index 3 is out of range for axis 1"],
  ["atSlice(m, [], 0).set(v)", "ShapeError: at.set: cannot broadcast [3] to [2]"],
  ["cross(m, ones([4]))", "ShapeError: cross: needs vectors of 2 or 3 components, got 4"],
  ["convolve(m, v)", "ShapeError: convolve: each argument must be a vector, got shape [2, 3]"],
  ["interp(1, v, ones([2]))", "ShapeError: interp: there are 3 knots and 2 values"],
  ["trapezoid(m, { x: v, axis: 0 })", "ShapeError: trapezoid: points [3] do not fit axis 0"],
  ["meshgrid([v, v])", "DTypeError: meshgrid: takes each vector as an argument"],
  ["median(complex(v, v))", "DTypeError: median: needs real numbers"],
  ["bitwiseNot(v)", "DTypeError: bitwiseNot: needs integers or bools, got float32"],
])("%s is refused", (source, words) => expect(failure(source)).toContain(words));

describe("trees", () => {
  const state = { layers: [{ w: ones([2, 3]) }, null, { ids: c.arange(2) }], "a.b": array(1), step: 0.1, done: true };

  test.each([
    ["safetensors", io.encodeSafetensors, io.decodeSafetensors],
    ["npz", io.encodeNpz, io.decodeNpz],
  ])("come back whole from %s", (_, encode, decode) => {
    const record = tree.toRecord(state);
    expect(Object.keys(record)).toEqual(["a.b", "done", "layers.0.w", "layers.2.ids", "step"]);
    const back = tree.fromRecord(decode(encode(record)), { ...state, step: 5, done: false });
    expect([back.step, back.done, JSON.stringify(back.layers)]).toEqual([0.1, true, JSON.stringify(state.layers)]);
  });

  test.each([
    ["{ w: v }, { w: v, b: [v] }", 'ShapeError: tree.fromRecord: the record is missing "b.0"'],
    ["{ w: v, W: v }, { w: v }", 'ShapeError: tree.fromRecord: the record has the extra "W"'],
    ["{}, { toString: v }", 'the record is missing "toString"'],
    ["{ w: m }, { w: v }", 'ShapeError: tree.fromRecord: the leaf "w" should be float32[3], but is float32[2, 3]'],
    ["{ w: d }, { w: v }", 'DTypeError: tree.fromRecord: the leaf "w" should be float32[3], but is float64[3]'],
    ['{}, { "a.b": v, a: { b: v } }', 'two leaves have the name "a.b"'],
  ])("fromRecord(%s) names the leaf", (args, words) => expect(failure(`tree.fromRecord(${args})`)).toContain(words));

  test("ravel and unravel are inverse, and differentiable", () => {
    const params = { b: c.arange(2), a: array([[1.5], [2]]), c: 3 };
    const [vector, unravel] = tree.ravel(params);
    expect([vector.dtype, vector.toArray()]).toEqual(["float32", [1.5, 2, 0, 1, 3]]);
    expect([unravel(vector).b.dtype, JSON.stringify(unravel(vector))]).toEqual([
      "int32",
      '{"a":[[1.5],[2]],"b":[0,1],"c":3}',
    ]);
    const slope = jit(grad((at: NDArray) => unravel(at).a.mul(unravel(at).c).sum()));
    expect(slope(vector).toArray()).toEqual([3, 3, 0, 0, 3.5]);
    expect(() => unravel(ones([4]))).toThrow("tree.ravel: unravel needs a vector of shape [5], got shape [4]");
  });
});
