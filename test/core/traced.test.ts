/** The array functions under a transform. */
import { einsum, exp, grad, jit, makeGraph, ones, sum, TraceError, type NDArray } from "cotangent";
import { describe, expect, test } from "vitest";
import type { Graph } from "../../core/graph.js";
import { sizeOf } from "../../core/shape.js";
import { contents, evaluate, failure } from "./evaluate.js";

describe("a plain number passed to jit", () => {
  test.each([
    ["add(i, n)", 2],
    ["add(i, n)", 0.5],
    ["add(u, n)", 4294967295],
    ["mul(d, n)", 0.1],
    ["mul(v, sqrt(n))", 4],
    ["add(i, add(n, 1))", 1],
    ["div(n, 3)", 1],
    ["leftShift(1, n)", 4],
    ["greater(n, 1)", 2],
    ["pow(i, n)", 3],
    ["where(b, n, 0)", 1],
    ["full([2], n)", 3],
    ['full([2], n, { dtype: "int32" })', 2.5],
    ["array([n, 1])", 3],
    ["linspace(0, n, 4)", 1],
    ["take(v, n)", -1],
    ["take(v, [n, 0])", 2],
    ["take(v, sub(n, 1))", 2],
    ["slice(m, [], n)", -2],
    ["at(i, n).set(n)", 1],
    ["dynamicSlice(v, [n], [2])", 9],
    ["roll(v, n)", -(2 ** 40)],
    ["triu(m, { k: n })", 1],
    ["pad(i, 1, { value: n })", 7],
    ["oneHot(n, 3)", 1],
  ])("acts in %s as %s does outside", (body, n) => {
    expect(contents(`jit((n) => ${body})(${n})`)).toEqual(contents(`((n) => ${body})(${n})`));
  });

  test.each([
    ["take(v, n)", 0, 3],
    ["take(v, n)", 0, 0.5],
    ["slice(m, 0, n)", 0, -4],
    ["at(v, [0, n]).set(1)", 0, 3],
    ["oneHot(n, 3)", 0, 3],
    ["add(i, n)", 0, 2 ** 31],
    ["add(u, n)", 0, -1],
    ["pow(i, n)", 2, -1],
  ])("is checked in %s at every call", (body, good, bad) => {
    const outside = failure(`((n) => ${body})(${bad})`);
    expect(outside).toMatch(/^(Index|DType)Error/);
    expect(failure(`[${good}, ${bad}].map(((f) => (n) => f(n))(jit((n) => ${body})))`)).toBe(outside);
  });

  test("reads out of range where an index computed from it is not whole", () => {
    expect(contents("jit((n) => take(v, div(n, 2)))(3)")).toEqual(["float32", NaN]);
  });

  test.each(["zeros([n])", "arange(n)", "sum(m, { axis: n })", "slice(v, [0, n])", "topK(v, n)"])(
    "cannot shape %s",
    (body) => expect(failure(`jit((n) => ${body})(1)`)).toMatch(/^TraceError: .*staticArgnums/),
  );
});

describe("a traced value", () => {
  test.each(["x.item()", "x.toArray()", "x.dataSync()", "x.data()", "x.ready()", "x > 0", "allclose(x, 1)"])(
    "cannot be read by %s",
    (read) => {
      expect(failure(`jit((x) => (${read} ? x : neg(x)))(array(1))`)).toMatch(/^TraceError: .*where or cond/);
      expect(contents("sum(v)")).toEqual(["float32", 6]);
    },
  );

  test("prints its type", () => {
    expect(evaluate("((seen) => (jit((x) => (seen.push(String(x)), x))(m), seen))([])")).toEqual([
      "<traced float32[2, 3]>",
    ]);
  });

  test("is refused after it has escaped, in the name of what was called", async () => {
    const kept: NDArray[] = [];
    grad((x: NDArray) => (kept.push(x), sum(x)))(ones([2]));
    const [escaped] = kept;
    expect(() => exp(escaped)).toThrow(/^exp: a traced float32\[2\] escaped/);
    expect(() => jit(() => sum(escaped))()).toThrow(/^sum: .* escaped/);
    expect(() => escaped.toArray()).toThrow(/^toArray: .* escaped/);
    await expect(escaped.data()).rejects.toThrow(TraceError);
  });
});

test("work among known numbers leaves nothing in the graph", () => {
  expect(evaluate("makeGraph((x) => mul(x, div(sqrt(2), exp(1))))(v).size")).toBe(1);
  expect(contents("jit((x) => (greater(sqrt(2), 1).item() ? x : neg(x)))(v)")).toEqual(["float32", [1, 2, 3]]);
});

test.each([
  ["at(x, k).set(0)", { inBounds: false, unique: true }],
  ["at(x, [1, 0], 2).add(1)", { inBounds: true, unique: true }],
  ["at(x, [1, -1]).add(1)", { inBounds: true, unique: false }],
  ["at(x, [[0], [1]], i).add(1)", { inBounds: false, unique: false }],
  ["take(x, k, { axis: 1 })", { inBounds: false, unique: true }],
  ["takeAlongAxis(x, reshape(stack([k, k]), [2, 1]), 1)", { inBounds: false, unique: true }],
  ["dynamicUpdateSlice(x, ones([2, 2]), [k, k])", { inBounds: true, unique: true }],
])("%s promises only what is true of its indices", (body, promises) => {
  const graph = evaluate(`makeGraph((x, k) => ${body})(m, int(1))`) as Graph;
  expect(graph.nodes.find(({ op }) => "unique" in op)?.op).toMatchObject(promises);
});

test.each([
  ["ij,jk,k->i", [[50, 50], [50, 50], [50]], 50],
  ["i,ij,jk,kl,lm,mn->n", [[50], [50, 50], [50, 50], [50, 50], [50, 50], [50, 50]], 50],
  [
    "ij,jk,kl->il",
    [
      [2, 50],
      [50, 2],
      [2, 50],
    ],
    100,
  ],
])("einsum %s holds no more than it must", (subscripts, shapes, largest) => {
  const graph = makeGraph((...xs: NDArray[]) => einsum(subscripts, ...xs))(...shapes.map((shape) => ones(shape)));
  expect(Math.max(...graph.nodes.map(({ outputs }) => sizeOf(outputs[0].shape)))).toBe(largest);
});
