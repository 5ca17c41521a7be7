import * as c from "cotangent";
import { describe, expect, test } from "vitest";
import { expectClose } from "../library/close.js";

const { array, at, concatenate, jacfwd, jacrev, jit, sparse, take, vmap } = c;
type Function1 = (x: c.NDArray) => c.NDArray;

const ramp = (n: number): c.NDArray => c.linspace(0.5, 1.5, n, { dtype: "float64" });
const differences: Function1 = (x) => c.square(x.slice([1, null])).sub(x.slice([0, -1]));
const arrow: Function1 = (x) => concatenate([c.square(x).sum({ keepDims: true }), x.mul(x.slice(0))]);
const reverseOnly = c.customVjp(differences, {
  forward: (x) => [differences(x), x],
  backward: (x, ct) => c.vjp(differences, [x])[1](ct),
});
const recurrence: Function1 = (x) =>
  c.foriLoop(
    1,
    x.size,
    (i, y) =>
      at(y, i).set(
        at(x, i)
          .get()
          .mul(at(x, i.sub(1)).get()),
      ),
    c.zerosLike(x),
  );

describe("sparse.jacobian", () => {
  const n = 40;
  const band = c.eye(n, { dtype: "float64" }).add(c.roll(c.eye(n), 1, { axis: 0 }));

  test.each<[string, Function1, entries: number, passes: number]>([
    ["a band", differences, 2 * n - 2, 2],
    ["a dense row, by rows", (x) => concatenate([x, x.sum({ keepDims: true })]), 2 * n, 2],
    ["a dense column, by columns", (x) => x.mul(x.slice(0)), 2 * n - 1, 2],
    ["both, from both sides", arrow, 3 * n - 1, 3],
    ["a customVjp", reverseOnly, 2 * n - 2, 2],
    ["an indexed loop", recurrence, 2 * n - 2, 2],
    ["a stencil repeated three times", (x) => c.foriLoop(0, 3, (_, y) => y.mul(c.roll(y, 1)), x), 4 * n, 4],
    ["a loop that settles", (x) => c.foriLoop(0, 1e5, (_, y) => c.sin(y), x), n, 1],
    [
      "a whileLoop",
      (x) =>
        c.whileLoop(
          (y) => c.less(y.sum(), 99),
          (y) => y.add(c.flip(y)),
          x,
        ),
      2 * n,
      2,
    ],
    ["both sides of a branch", (x) => c.cond(c.less(x.sum(), 0), (y) => c.flip(y), c.sin, x), 2 * n, 2],
    ["the zeros of a captured matrix", (x) => band.matmul(c.sin(x)), 2 * n, 2],
    ["a mask", (x) => x.mul(c.eye(n, { dtype: "bool" })).sum({ axis: 1 }), n, 1],
    ["an index that depends on x", (x) => c.sort(x.reshape([-1, 4])).reshape([-1]), 4 * n, 4],
    ["what has no derivative", (x) => c.floor(x).add(c.stopGradient(x.sum())), 0, 0],
  ])("finds %s", (_, f, entries, passes) => {
    const J = sparse.jacobian(f)(ramp(n));
    expect([J.values.size, J.passes]).toEqual([entries, passes]);
    expectClose(sparse.toDense(J), (f === reverseOnly ? jacrev(f) : jacfwd(f))(ramp(n)), 1e-12);
  });

  test.each<[string, Function1, number, number]>([
    ["a dense middle", (x) => c.variance(x.div(x.sum())), 100_000, 100_000],
    ["the end of a running sum", (x) => c.cumsum(x).slice(-1), 100_000, 100_000],
    ["an arrow", arrow, 100_000, 299_999],
    ["a long indexed loop", recurrence, 3000, 5998],
  ])("takes time near the number of entries with %s", (_, f, size, entries) => {
    expect(sparse.jacobian(f)(ramp(size)).values.size).toBe(entries);
  });

  test("never keeps a pattern for other indices, or other zeros", () => {
    for (const indices of [
      [0, 1],
      [2, 0],
      [0, 1],
    ]) {
      const [ids, weights] = [array(indices, { dtype: "int32" }), c.oneHot(indices, 3, { dtype: "float64" })];
      for (const f of [
        (x) => take(x, ids),
        (x) => weights.matmul(x),
        (x) => c.stack(indices.map((i) => at(x, i).get())),
      ] as Function1[])
        expect(sparse.jacobian(f)(ramp(3)).columns.toArray()).toEqual(indices);
    }
  });

  test("a coefficient that happens to be 0 keeps its entry", () => {
    const zeros = c.zeros([3], { dtype: "float64" });
    expect(sparse.jacobian((x) => x.mul(zeros).mul(0))(ramp(3)).values.size).toBe(3);
  });

  test("a traced index may be any, unless it is made of constants", () => {
    const ids = array([2, 0], { dtype: "int32" });
    const traced = jit(sparse.jacobian((x: c.NDArray, i: c.NDArray) => take(x, i)))(ramp(3), ids);
    expect(traced.values.toArray()).toEqual([0, 0, 1, 1, 0, 0]);
    const derived = jit((x: c.NDArray) => {
      const flipped = c.flip(ids);
      return sparse.jacobian((y) => take(y, flipped))(x);
    });
    expect(derived(ramp(3)).columns.toArray()).toEqual([0, 2]);
  });

  test("lays trees and several arguments end to end", () => {
    const f = ({ b, a }: { a: c.NDArray; b: c.NDArray }, k: c.NDArray) => [a.mul(k), b.mul(3)];
    const J = sparse.jacobian(f, { argnums: [1, 0] })({ a: array([1, 2]), b: array(5) }, array(7));
    expect(sparse.toDense(J).toArray()).toEqual([
      [1, 7, 0, 0],
      [2, 0, 7, 0],
      [0, 0, 0, 3],
    ]);
  });

  test("works under vmap and grad, and passes through a loop", () => {
    const xs = c.stack([ramp(4), ramp(4).mul(2)]);
    const batch = vmap(sparse.jacobian(differences))(xs);
    expect([batch.shape, batch.passes]).toEqual([[3, 4], 2]);
    expectClose(vmap(sparse.toDense)(batch), vmap(jacfwd(differences))(xs), 1e-12);
    const doubled: Function1 = (x) =>
      c.foriLoop(0, 2, (_, J) => ({ ...J, values: J.values.mul(2) }), sparse.jacobian(differences)(x)).values.sum();
    expect(c.grad(doubled)(ramp(4)).toArray()).toEqual([0, 8, 8, 8]);
  });

  test("refuses a pattern that is too dense to hold", () => {
    const call = () => sparse.jacobian((x) => x.sub(x.mean()))(ramp(100_000));
    expect(call).toThrow(c.ShapeError);
    expect(call).toThrow(/sparse.jacobian: the pattern is too dense/);
  });
});

describe("sparse.hessian", () => {
  test.each<[string, Function1, number, number]>([
    ["a band", (x) => c.square(differences(x)).sum(), 148, 3],
    ["an arrowhead, by symmetry", (x) => c.sin(x.mul(x.slice(-1))).sum(), 148, 2],
    ["a linear function", (x) => x.sum(), 0, 0],
  ])("finds %s", (_, f, entries, passes) => {
    const H = sparse.hessian(f)(ramp(50));
    expect([H.values.size, H.passes]).toEqual([entries, passes]);
    expectClose(sparse.toDense(H), c.hessian(f)(ramp(50)), 1e-12);
  });

  test("needs a scalar", () => {
    expect(() => sparse.hessian(differences)(ramp(3))).toThrow(/should return a scalar, but returned float64\[2\]/);
  });
});

describe("a sparse matrix", () => {
  const a = sparse.matrix([1, 0, 1, -1], [2, 1, 0, 2], array([1, 2, 3, 4]), [2, 3]);

  test("is kept in row-major order", () => {
    expect(sparse.toDense(a).toArray()).toEqual([
      [0, 2, 0],
      [3, 0, 5],
    ]);
    const { shape, rows, columns, values } = sparse.transpose(a);
    expect([shape, rows.toArray(), columns.toArray(), values.toArray()]).toEqual([
      [3, 2],
      [0, 1, 2, 2],
      [1, 0, 1, 1],
      [3, 2, 1, 4],
    ]);
  });

  test("multiplies vectors and matrices", () => {
    for (const x of [
      array([1, 2, 3]),
      array([
        [1, 2],
        [3, 4],
        [5, 6],
      ]),
    ] as c.NDArray[])
      expectClose(jit(sparse.matmul)(a, x), sparse.toDense(a).matmul(x), 0);
  });

  test("refuses what does not fit", () => {
    expect(() => sparse.matmul(a, c.ones([2]))).toThrow(/needs a vector or a matrix of 3 rows/);
    expect(() => sparse.toDense(c.eye(2) as never)).toThrow(/needs a sparse matrix/);
    expect(() => sparse.matrix([2], [0], array([1]), [2, 2])).toThrow(c.IndexError);
    expect(() => sparse.matrix([0, 1], [0], array([1]), [2, 2])).toThrow(c.ShapeError);
  });
});
