import * as c from "cotangent";
import { array, log, mul, sqrt, sum, type NDArray } from "cotangent";
import { findNonFinite } from "cotangent/props";
import { expect, it } from "vitest";

const isInThisFile = expect.stringMatching(/non-finite\.test\.ts:\d+:\d+$/);

it("names the operation, its operands and its line", () => {
  const found = findNonFinite((x) => sum(c.exp(mul(log(x), 2))))(array([1, -2]));
  expect(found).toMatchObject({ pass: "forward", operation: "log", value: NaN, index: [1], location: isInThisFile });
  expect(found?.message).toContain("log(-2) gives NaN at [1]");
});

it("looks at the gradient where the value is finite", () => {
  const norm = (x: NDArray): NDArray => sum(sqrt(x));
  const expected = { pass: "backward", operation: "sqrt", value: Infinity, location: isInThisFile };
  expect(findNonFinite(norm)(array([4, 0]))).toMatchObject(expected);
  expect(findNonFinite(c.grad(norm))(array([4, 0]))).toMatchObject(expected);
  expect(findNonFinite((ids, x) => norm(c.take(x, ids)))(c.arange(2), array([4, 0]))).toMatchObject(expected);
});

it("sees into a function that is already compiled", () => {
  const compiled = c.jit((x: NDArray) => log(x));
  compiled(array([0]));
  const found = findNonFinite(compiled)(array([0]));
  expect(found).toMatchObject({ operation: "log", location: isInThisFile });
});

it("finds the line from deep inside the library", () => {
  expect(findNonFinite((x) => sum(c.linalg.inv(x)))(c.ones([2, 2]))).toMatchObject({ location: isInThisFile });
});

it("refuses a function that returns nothing", () => {
  expect(() => findNonFinite(() => {})(1)).toThrow(/returned no array/);
});

it("keeps to float32, where the overflow is", () => {
  const softmax = (x: NDArray): NDArray => c.div(c.exp(x), sum(c.exp(x)));
  expect(findNonFinite(softmax)(array([1, 100]))).toMatchObject({ operation: "exp", value: Infinity });
  expect(findNonFinite(softmax)(array([1, 100], { dtype: "float64" }))).toBeUndefined();
});

it("passes over masks, and branches that are not taken", () => {
  const safe = (x: NDArray): NDArray => c.where(c.greater(x, 0), log(x), 0);
  const masked = (x: NDArray): NDArray => c.logsumexp(c.where(c.greater(x, 0), x, -Infinity));
  expect([safe, masked].map((f) => findNonFinite(f)(array([1, -1])))).toEqual([undefined, undefined]);
  expect(findNonFinite((x) => safe(x).add(sqrt(x)))(array([1, -1]))?.operation).toBe("sqrt");
});

it("follows a value out of a late step of a loop", () => {
  const f = (x: NDArray) => c.scan((y, row) => [y.sub(row), sqrt(y)], x, c.ones([9]))[1];
  expect(findNonFinite(f)(array(5))?.message).toContain("sqrt(-1) gives NaN");
});

it("points at an argument, an index out of range and a custom rule", () => {
  const given = findNonFinite((p: { w: NDArray }) => sum(p.w))({ w: array([1, NaN]) });
  expect(given).toMatchObject({ pass: "input", operation: "args[0].w", index: [1] });
  expect(findNonFinite((x) => c.take(x, c.arange(3)))(array([1, 2]))).toMatchObject({
    operation: "gather",
    index: [2],
  });
  const risky = c.customVjp(c.abs, { forward: (x) => [c.abs(x), x], backward: (x, ct) => [mul(ct, x.div(c.abs(x)))] });
  expect(findNonFinite(risky)(array(0))).toMatchObject({
    pass: "backward",
    message: expect.stringContaining("div(0, 0)"),
  });
});

it("follows the very element that reaches the result", () => {
  const { add, div, greater, where } = c;
  const find = (f: (x: NDArray) => unknown, x: number[]): unknown => findNonFinite(f)(array(x));
  const pole = (x: NDArray): NDArray => where(greater(x, 0), add(log(x), div(1, x.sub(1))), 0);
  expect(find(pole, [-1, 1])).toMatchObject({ operation: "div", index: [1] });
  expect(find((x) => where(c.notEqual(x, 0), log(x), 0), [0, -1])).toMatchObject({ value: NaN, index: [1] });
  expect(find((x) => c.concatenate([log(x), sqrt(x)]).slice([2, 4]), [1, -1])).toMatchObject({ operation: "sqrt" });
  expect(find((x) => c.take(log(x), [1, 2]), [-1, 1, 0])).toMatchObject({ value: -Infinity, index: [2] });
  expect(find((x) => c.at(log(x), 0).set(0).sum(), [-1, 0])).toMatchObject({ index: [1] });
  expect(find((x) => where(c.isnan(x), 0, sqrt(x)), [NaN, -1])).toMatchObject({ operation: "sqrt", index: [1] });
  const masking = (total: NDArray, x: NDArray) => [add(total.add(x), where(greater(total, 0), log(total), 0)), null];
  expect(find((xs) => c.scan(masking, c.zeros([]), xs)[0], [1, NaN])).toMatchObject({ pass: "input", index: [1] });
});

it("reports arithmetic with a plain number that is infinite in the array's dtype", () => {
  expect(findNonFinite((x) => mul(x, 1e39))(array([1, -2]))?.message).toContain("mul(1, Infinity) gives Infinity");
  const biased = (x: NDArray): NDArray => x.add(c.where(c.greater(x, 0), 0, -Infinity)).div(2);
  expect(findNonFinite(biased)(array([1, -2]))).toBeUndefined();
});

const indefinite = array([
  [1, 2],
  [2, 1],
]);

it("names the library's function, and none of its steps", () => {
  const found = findNonFinite((a) => sum(c.linalg.cholesky(a)))(indefinite);
  expect(found).toMatchObject({ pass: "forward", operation: "cholesky", location: isInThisFile });
  expect(found?.message).toMatch(/^cholesky, called at [^,]*: /);
  expect(findNonFinite(c.linalg.cholesky)(indefinite)?.operation).toBe("cholesky");
  expect(findNonFinite((a) => c.linalg.inv(a))(c.ones([2, 2]))?.operation).toBe("inv");
  expect(findNonFinite((x) => c.take(x, c.arange(3)))(array([1, 2]))?.message).toMatch(/^take, called at /);
  expect(findNonFinite((x) => c.jvp(log, [x], [x]))(array(-1))?.message).toMatch(/^log, /);
});

it("gives the step of each loop", () => {
  const lower = (y: NDArray) => c.foriLoop(0, 4, (_, z) => z.sub(1).add(mul(sqrt(z), 0)), y);
  expect(findNonFinite(lower)(array(1.5))).toMatchObject({ operation: "sqrt", loopSteps: [2] });
  const nested = (x: NDArray) => c.whileLoop((y) => c.greater(y, -9), lower, x);
  expect(findNonFinite(nested)(array(4.5))?.message).toContain(", in loop step [1, 1]: sqrt(-0.5) gives NaN");
  const roots = (xs: NDArray) => c.scan((total, x) => [total.add(sqrt(x)), null], c.zeros([]), xs)[0];
  expect(findNonFinite(roots)(array([1, 0, 1, 1]))).toMatchObject({ pass: "backward", loopSteps: [1] });
});

it("gives the example of each vmap", () => {
  const rows = array([
    [1, 1, 1],
    [1, 1, 0],
  ]);
  expect(findNonFinite(c.vmap(log, { inAxes: 1 }))(rows)).toMatchObject({ batchIndex: [2], index: [2, 1] });
  expect(findNonFinite(c.vmap(c.vmap(sqrt)))(rows)).toMatchObject({ pass: "backward", batchIndex: [1, 2] });
  expect(findNonFinite(log)(rows)).not.toHaveProperty("batchIndex");
  const found = findNonFinite((a) => c.vmap(c.linalg.cholesky)(a))(c.stack([c.eye(2), c.eye(2), indefinite]));
  expect(found?.message).toMatch(/^cholesky, called at [^,]*, in example 2: /);
  const chunked = findNonFinite(c.vmap(c.vmap(log, { chunkSize: 2 })))(rows);
  expect([chunked?.batchIndex, chunked?.loopSteps]).toEqual([[1, 2], undefined]);
  const looped = c.vmap((x: NDArray) => c.foriLoop(0, 3, (_, y) => log(y), x));
  expect(findNonFinite(looped)(array([99, 0.5]))).toMatchObject({ loopSteps: [1], batchIndex: [1] });
});

it("reports a computed zero that met a pole", () => {
  const f = (x: NDArray): NDArray => c.cos(sqrt(x));
  const expected = { pass: "backward", operation: "sqrt", value: Infinity, metZero: true, location: isInThisFile };
  for (const g of [f, c.grad(f), c.jacfwd(f)]) expect(findNonFinite(g)(0)).toMatchObject({ metZero: true });
  expect(findNonFinite(f)(array([1, 0]))).toMatchObject({ ...expected, index: [1] });
  expect(findNonFinite((x) => c.pow(x.mul(x).mul(x), 1 / 3))(array(0))).toMatchObject({ metZero: true });
  expect(findNonFinite((x) => c.cos(c.acos(x)))(array(1))).toMatchObject({ operation: "acos", metZero: true });
});

it.each<[string, (x: NDArray, mask: NDArray) => unknown]>([
  ["where", (x) => c.where(c.greater(x, 0), c.cos(sqrt(x)), 0)],
  ["an index", (x) => sqrt(x).slice(1)],
  ["a mask that is given", (x, mask) => c.square(sum(mul(sqrt(x), mask)))],
  ["a mask that is computed", (x) => mul(sqrt(x), c.sub(1, c.astype(c.equal(x, 0), "float32")))],
  ["a matrix product", (x) => c.matmul(sqrt(x).reshape([2, 1]), c.ones([1, 2])).slice(1)],
  ["the argument itself", (x) => mul(x, sqrt(x))],
  ["a clamp", (x) => sqrt(c.maximum(x.sub(1), 0))],
  ["an overflow", (x) => c.div(1, c.exp(x.add(100)).add(1))],
  ["a gradient that is discarded", (x) => c.cos(sqrt(c.where(c.greater(x, 0), x, 0)))],
])("passes over a zero from %s", (_, f) => {
  expect(findNonFinite(f)(array([0, 4]), array([0, 1]))).toBeUndefined();
});
