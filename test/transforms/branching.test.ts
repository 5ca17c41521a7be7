import * as ct from "cotangent";
import {
  add,
  array,
  at,
  cond,
  grad,
  greater,
  jit,
  less,
  log,
  mul,
  sin,
  sum,
  switchOn,
  vmap,
  whileLoop,
} from "cotangent";
import { checkGrads } from "cotangent/props";
import { describe, expect, test } from "vitest";

const f64 = (data) => array(data, { dtype: "float64" });

describe("a branch that an example does not take", () => {
  const xs = array([
    [1, 1],
    [-1, 2],
  ]);
  const ifPositive = (branch) => (x) => cond(ct.all(greater(x, 0)), branch, sum, x);

  test("poisons no gradient of that example", () => {
    const f = ifPositive((x) => ct.dot(log(x), log(x)));
    expect(grad((all) => sum(vmap(f)(all)))(xs).toArray()).toEqual([
      [0, 0],
      [1, 1],
    ]);
  });

  test.each([
    ["a product", (w, x) => sum(ct.matmul(w, log(x)))],
    ["a loop", (w, x) => sum(ct.foriLoop(0, 2, (_, h) => ct.matmul(w, h), log(x)))],
    ["a solve", (w, x) => sum(ct.linalg.solve(w, log(x)))],
    [
      "a reverse rule",
      (w, x) =>
        sum(
          ct.customVjp((u) => u, { forward: (u) => [u, x], backward: (s, g) => [mul(g, ct.sqrt(s))] })(ct.matmul(w, x)),
        ),
    ],
  ])("poisons no shared gradient through %s", (_, branch) => {
    const [w, rows] = [
      array([
        [2, 1],
        [0, 3],
      ]),
      array([
        [2, 3],
        [-1, 2],
      ]),
    ];
    const one = (weights) => ifPositive((x) => branch(weights, x));
    const expected = grad((weights) => one(weights)(rows.slice(0)))(w);
    expect(ct.allclose(grad((weights) => sum(vmap(one(weights))(rows)))(w), expected)).toBe(true);
  });

  test("poisons nothing where no example takes it", () => {
    const f = (w) =>
      sum(
        vmap((x) =>
          cond(
            greater(x, 9),
            () => ct.dot(log(w), log(w)),
            () => mul(x, sum(w)),
          ),
        )(array([1, 2])),
      );
    expect(grad(f)(array([-1, 1])).toArray()).toEqual([3, 3]);
  });

  test("keeps no loop going", () => {
    const doubled = (x) =>
      whileLoop(
        (y) => less(y, 9),
        (y) => mul(y, 2),
        x,
      );
    expect(vmap((x) => cond(greater(x, 0), doubled, ct.neg, x))(array([1, -1, 0])).toArray()).toEqual([16, 1, -0]);
    const never = jit((k) =>
      vmap((x) =>
        cond(
          greater(x, 9),
          () => doubled(k),
          () => x,
        ),
      )(array([1, 2])),
    );
    expect(never(array(0)).toArray()).toEqual([1, 2]);
  });
});

describe("switchOn", () => {
  const branches = [(x) => add(x, 1), (x) => mul(x, 10), () => 7];

  test("clamps an index of any kind", () => {
    const indices = [-5, 1, 2 ** 40, true, array(2 ** 32 - 1, { dtype: "uint32" })];
    for (const run of [(i) => switchOn(i, branches, array(2)), jit((i) => switchOn(i, branches, array(2)))])
      expect(indices.map((i) => run(i).item())).toEqual([3, 20, 7, 20, 7]);
  });

  test("takes one branch, or very many", () => {
    expect(vmap((i) => switchOn(i, [sin], array(0)))(ct.arange(2)).toArray()).toEqual([0, 0]);
    const many = Array.from({ length: 70 }, (_, k) => (x) => mul(x, k));
    expect(jit((i) => grad((x) => switchOn(i, many, x))(array(1)))(41).item()).toBe(41);
  });

  test("updates a large array in place under vmap", () => {
    const writes = [0, 1, 2].map((k) => (y) => at(y, k).set(k + 1));
    expect(vmap((i) => switchOn(i, writes, ct.zeros([3])))(array([2, 0], { dtype: "int32" })).toArray()).toEqual([
      [0, 0, 3],
      [1, 0, 0],
    ]);
  });
});

describe("whileLoop with maxSteps", () => {
  const step = (k) => (y) => add(y, mul(0.01, sin(mul(y, k))));
  const counted = (n, maxSteps) => (x, k) =>
    sum(
      whileLoop(
        ([i]) => less(i, n),
        ([i, y]) => [add(i, 1), step(k)(y)],
        [0, x],
        { maxSteps },
      )[1],
    );

  test.each([
    [0, 0],
    [0, 5],
    [1, 1],
    [3, 2],
    [127, 128],
    [129, 200],
    [9000, 9000],
    [700, 2 ** 31 - 1],
  ])("reverses %i steps under a bound of %i as a scan does", (n, maxSteps) => {
    const scanned = (x, k) => sum(ct.foriLoop(0, Math.min(n, maxSteps), (_, y) => step(k)(y), x));
    const [a, b] = [counted(n, maxSteps), scanned].map((f) => grad(f, { argnums: [0, 1] })(f64([0.3, 2]), f64(0.1)));
    expect(a.map((x, i) => ct.allclose(x, b[i], { rtol: 1e-10, atol: 0 }))).toEqual([true, true]);
  });

  test("has second derivatives in every pair of modes", () =>
    checkGrads(counted(5, 8), [f64([0.3, 2]), f64(0.7)], { order: 2 }));

  test("reverses a loop that fills a long array", () => {
    const fill = (d) => (i, y) => at(y, i).set(add(sin(at(y, ct.sub(i, 1)).get()), at(d, i).get()));
    const init = (d) => [array(1, { dtype: "int32" }), ct.zerosLike(d)];
    const bounded = (d) =>
      sum(
        whileLoop(
          ([i]) => less(i, 2500),
          ([i, y]) => [add(i, 1), fill(d)(i, y)],
          init(d),
          { maxSteps: 1e6 },
        )[1],
      );
    const d = ct.linspace(0, 1, 3000, { dtype: "float64" });
    expect(ct.allclose(grad(bounded)(d), grad((v) => sum(ct.foriLoop(1, 2500, fill(v), ct.zerosLike(v))))(d))).toBe(
      true,
    );
  });
});

test.each([
  [() => switchOn(0, []), ct.DTypeError, "switchOn: branches should be a list of one function or more"],
  [() => switchOn(0.5, [sin], 1), ct.DTypeError, "switchOn: index should be an integer"],
  [() => jit((i) => switchOn(i, [sin], 1))(0.5), ct.DTypeError, "switchOn: index should be an integer"],
  [
    () => switchOn(0, [() => ({ a: 1 }), () => ({ a: array(1) }), () => ({ a: array([1]) })]),
    ct.ShapeError,
    "result.a is float32[] in branches[1] and float32[1] in branches[2]",
  ],
  [
    () => ct.associativeScan((a) => ({ y: sum(a.y) }), { y: array([1, 2]) }),
    ct.ShapeError,
    "associativeScan: combine's result.y should be float32[1]",
  ],
  [() => ct.associativeScan((a) => a, [array([1]), array([1, 2])]), ct.ShapeError, "xs[1] is float32[2]"],
  [() => whileLoop(sin, sin, 1, { maxSteps: -1 }), ct.DTypeError, "whileLoop: maxSteps should be"],
  [() => vmap(sin, { chunkSize: 0 }), ct.DTypeError, "vmap: chunkSize should be"],
])("bad input is refused: %#", (call, kind, message) => {
  expect(call).toThrow(kind);
  expect(call).toThrow(message);
});
