import * as ct from "cotangent";
import { array, customJvp, customVjp, grad, jit, mul, sin, sum, vmap } from "cotangent";
import { checkGrads } from "cotangent/props";
import { describe, expect, test, vi } from "vitest";
import { allNodes } from "../../core/graph.js";
import { opKey } from "../../core/graph-text.js";
import { withTranspose } from "../../transforms/api/custom.js";
import { closureConvert, named } from "../../transforms/api/named.js";
import { inlineCalls } from "../../compiler/passes.js";

const xs = array([1, 2, 3], { dtype: "float64" });

describe("a custom rule", () => {
  test("is traced only under a derivative, and a faulty one is reported where a tangent reaches it", () => {
    const rule = vi.fn(() => {
      throw new RangeError("no slope");
    });
    const f = customJvp(sin, rule);
    vmap(jit(f))(xs);
    expect(rule).not.toHaveBeenCalled();
    expect(grad((x) => mul(x, f(ct.stopGradient(x))))(0).item()).toBe(0);
    expect(() => grad(f)(0)).toThrow(RangeError);
  });

  test("holds at every order in a function that was first compiled without it", () => {
    const scaled = (k) => customJvp(sin, ([x], [t]) => [scaled(k)(x), mul(t, mul(k, scaled(k)(x)))]);
    const f = jit((x, k) => scaled(k)(x));
    const orders = [f, grad(f), grad(grad(f)), grad(grad(grad(f)))];
    expect(orders.map((g) => g(1, 2).item() / Math.sin(1))).toEqual([1, 2, 4, 8].map((k) => expect.closeTo(k)));
  });

  test("holds in a pullback that is differentiated later", () => {
    const through = customJvp(ct.round, ([x], [t]) => [ct.round(x), t]);
    const [, pullback] = ct.vjp(
      customVjp(sin, { forward: (x) => [sin(x), null], backward: (_, g) => [through(g)] }),
      [1],
    );
    expect(grad((g) => pullback(g)[0])(0.3).item()).toBe(1);
  });

  test("never goes stale when a number that it closes over changes", () => {
    const reversed = (k) =>
      grad(customVjp(sin, { forward: (x) => [sin(x), null], backward: (_, g) => [mul(g, -k)] }))(1);
    expect([1, 2, 3, 2].map((k) => reversed(k).item())).toEqual([-1, -2, -3, -2]);
  });
});

describe("a named function", () => {
  const running = named("running", {
    body: ({ scale }, x) => mul(ct.cumsum(x, { axis: -1 }), scale),
    transpose: ({ scale }, g) => [mul(ct.flip(ct.cumsum(ct.flip(g, { axis: -1 }), { axis: -1 }), { axis: -1 }), scale)],
    isVectorised: true,
  });
  const claimed = (f, x, label) =>
    allNodes(inlineCalls(ct.makeGraph(f)(x), (op) => op.label === label)).flatMap(({ op }) =>
      op.name === "call" ? [op.claimable.settings] : [],
    );

  test("is differentiated by its transpose", () =>
    checkGrads((x) => sin(running({ scale: 2 }, sin(x))), [xs], { order: 2 }));

  test("is computed once, and stays a node only where it is claimed, under vmap too", () => {
    const f = vmap((x) => ct.add(running({ scale: 2 }, x), mul(running({ scale: 2 }, x), running({ scale: 3 }, x))));
    expect(claimed(f, ct.ones([2, 3]), "running")).toEqual([{ scale: 2 }, { scale: 3 }]);
    expect(claimed(f, ct.ones([2, 3]), "another")).toEqual([]);
  });

  test("may hold arrays", () => {
    const weighted = named("weighted", { body: (_, x) => mul(x, array([1, 2, 3])) });
    expect(grad((x) => sum(ct.foriLoop(0, 2, (_, c) => weighted(null, c), x)))(xs).toArray()).toEqual([1, 4, 9]);
  });
});

test("what a function closes over can be made an argument of a rule", () => {
  const f = (k) => {
    const [g, consts] = closureConvert("test", (x) => mul(x, k), xs);
    return sum(
      customJvp(
        ([own]) => g([own], xs),
        ([[own]], [[t]]) => [g([own], xs), mul(mul(t, 10), xs)],
      )(consts),
    );
  };
  expect(grad(f)(array(2, { dtype: "float64" })).item()).toBe(60);
});

test("reverse mode calls the transpose of a linear function", () => {
  const transposed = vi.fn((g) => mul(g, 5));
  const linear = withTranspose("test", (x) => mul(x, 2), transposed);
  expect([grad(linear)(1).item(), ct.jacfwd(linear)(1).item(), vmap(grad(linear))(xs).toArray()]).toEqual([
    5,
    2,
    [5, 5, 5],
  ]);
});

test("operations that differ only in a function or an object have different keys", () => {
  const [a, b] = [sin, ct.cos].map((jvp) => opKey({ name: "call", label: "f", consts: 0, jvp }));
  expect(a).not.toBe(b);
});
