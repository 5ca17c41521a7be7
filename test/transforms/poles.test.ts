/** Where a zero meets an infinite slope. */
import * as ct from "cotangent";
import { array, grad, hessian, jacfwd, jacrev, linalg, mul, pow, sqrt, square, sum, zeros } from "cotangent";
import { describe, expect, test } from "vitest";

const plain = (x) => ct.add(x, 0).toArray();

describe("the square of a root is exact at 0", () => {
  test.each([
    ["square", (x) => square(linalg.norm(x))],
    ["pow", (x) => pow(linalg.norm(x), 2)],
    ["two calls", (x) => mul(linalg.norm(x), linalg.norm(x))],
    ["a scaled product", (x) => mul(0.5, mul(mul(2, linalg.norm(x)), linalg.norm(x)))],
    ["a scaled norm", (x) => mul(4, square(ct.div(linalg.norm(x, { ord: 2 }), 2)))],
    ["norms of rows", (x) => sum(square(linalg.norm(x.reshape([2, 1]), { axis: 1, keepDims: true })))],
    ["hypot", (x) => square(ct.hypot(x.slice(0), x.slice(1)))],
    ["a half power", (x) => square(pow(sum(square(x)), 0.5))],
    ["a loop", (x) => ct.foriLoop(0, 1, (_, c) => ct.add(c, square(linalg.norm(x))), 0)],
  ])("for %s", (_, f) => {
    for (const second of [hessian(f), jacrev(grad(f)), jacfwd(jacfwd(f))])
      expect(plain(second(zeros([2])))).toEqual([
        [2, 0],
        [0, 2],
      ]);
  });

  test("and no value changes", () => {
    const [value, slope] = ct.jvp((x) => square(sqrt(x)), [array([0, 2, -1])], [ct.ones([3])]);
    expect(value.toArray()).toEqual(square(sqrt(array([0, 2, -1]))).toArray());
    expect(slope.toArray()).toEqual([1, expect.closeTo(1), NaN]);
  });
});

describe("strict", () => {
  const f = (x) => sum(ct.cos(sqrt(x)));

  test.each([
    ["grad", grad],
    ["valueAndGrad", (g, options) => (x) => ct.valueAndGrad(g, options)(x)[1]],
    ["jacrev", jacrev],
    ["jacfwd", jacfwd],
    ["hessian", hessian],
  ])("gives NaN from %s where the default gives 0", (_, derive) => {
    expect(derive(f, { strict: true })(zeros([1])).item()).toBeNaN();
    expect(derive(f)(zeros([1])).item()).not.toBeNaN();
  });

  test("holds in loops and rules, and for the branch that where did not take", () => {
    const safe = (x) => ct.where(ct.greater(x, 0), sqrt(x), 0);
    const ruled = ct.customJvp(sqrt, ([x], [t]) => [sqrt(x), ct.div(t, mul(2, sqrt(x)))]);
    for (const g of [
      safe,
      (x) => ct.foriLoop(0, 2, (_, c) => safe(c), x),
      (x) => ct.cos(ruled(x)),
      (x) => square(sqrt(x)),
    ])
      expect(grad(g, { strict: true })(array(0)).item()).toBeNaN();
  });

  test("leaves an inner derivative as it is", () => {
    expect(
      ct
        .valueAndGrad((x) => sum(grad(f)(x)), { strict: true })(zeros([1]))[0]
        .item(),
    ).toBeCloseTo(0);
  });
});

describe("a strict derivative takes no NaN from an example that is inactive under vmap", () => {
  const strictly = (f, x) => grad((y) => sum(f(y)), { strict: true })(array(x)).toArray();
  const whereAbove = (bound, f) => (x) => ct.cond(ct.greater(x, bound), f, ct.neg, x);

  test("in a branch", () => {
    const compiled = ct.jit(ct.vmap(whereAbove(0, sqrt)));
    compiled(array([4, -1]));
    expect(strictly(compiled, [4, -1])).toEqual([0.25, -1]);
  });

  test("in what the examples share", () => {
    const scaled = (w) => ct.vmap(whereAbove(0, (x) => mul(sqrt(x), sqrt(w))));
    expect(strictly((w) => scaled(w)(array([4, -1])), 1)).toBe(1);
    expect(strictly((w) => scaled(w)(array([-4, -1])), -1)).toBe(0);
  });

  test("in a loop that has ended", () => {
    const descend = (x) =>
      ct.whileLoop(
        (y) => ct.greater(y, 0),
        (y) => sqrt(y).sub(1),
        x,
        { maxSteps: 9 },
      );
    expect(strictly(ct.vmap(descend), [0.25, 4, -1])).toEqual([1, 0.125, 1]);
  });

  test("but keeps that of an active one", () => {
    expect(strictly(ct.vmap(whereAbove(-1, (x) => ct.cos(sqrt(x)))), [0, -2])).toEqual([NaN, -1]);
  });
});
