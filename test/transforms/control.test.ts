import * as ct from "cotangent";
import { describe, expect, test } from "vitest";

const { add, array, checkpoint, clip, cond, customJvp, customVjp, explain, foriLoop, grad, greater, jit, jvp, less } =
  ct;
const { makeGraph, mul, neg, ones, scan, sin, sum, tanh, vmap, whileLoop } = ct;

describe("loops", () => {
  test("the graph does not grow with the number of steps", () => {
    const size = (steps) => makeGraph(grad((x) => foriLoop(0, steps, (i, c) => sin(add(c, i)), x)))(array(1)).size;
    expect(size(1_000_000)).toBe(size(10));
  });

  test("a very long loop holds no list of its indices", () => {
    const f = (x) => foriLoop(0, 3_000_000, (i, c) => ct.bitwiseXor(c, i), x);
    const zero = array(0, { dtype: "int32" });
    expect(explain(f)(zero).peakBytes).toBeLessThan(1000);
    expect(f(add(zero, 5)).item()).toBe(5);
  });

  test("no steps give the initial carry", () => {
    const x = array([1, 2]);
    expect(foriLoop(3, 1, (_, c) => neg(c), x).toArray()).toEqual([1, 2]);
    expect(grad((v) => sum(scan((c) => [neg(c), c], v, null, { length: 0 })[0]))(x).toArray()).toEqual([1, 1]);
  });

  test("a plain carry takes the dtype that the body gives it, by way of other carries too", () => {
    const [count, total, mixed] = foriLoop(
      0,
      3,
      (i, [a, b, c]) => [add(a, i), add(b, array(0.5)), add(add(c, i), b)],
      [0, 0, 0],
    );
    expect([count, total, mixed].map((x) => `${x.dtype} ${x.item()}`)).toEqual([
      "int32 3",
      "float32 1.5",
      "float32 4.5",
    ]);
  });

  test("carries may trade places", () => {
    const turn = (_, [a, b, c]) => [b, c, add(a, b)];
    expect(foriLoop(0, 4, turn, [array([1, 1]), array([2, 2]), array([3, 3])]).map((x) => x.toArray()[0])).toEqual([
      5, 6, 8,
    ]);
  });

  test("under vmap each example stops at its own time, updates included", () => {
    const fill = (n) =>
      whileLoop(
        ([i]) => less(i, n),
        ([i, y]) => [add(i, 1), ct.at(y, i).set(1)],
        [ct.zerosLike(n), ct.zeros([3])],
      )[1];
    expect(vmap(fill)(array([0, 3, 1], { dtype: "int32" })).toArray()).toEqual([
      [0, 0, 0],
      [1, 1, 1],
      [1, 0, 0],
    ]);
  });

  test("checkpoint on the body lowers peak memory and leaves the gradient", () => {
    const body = (c) => sin(tanh(sin(tanh(sin(c)))));
    const gradientOf = (step) => grad((x) => sum(foriLoop(0, 50, (_, c) => step(c), x)));
    const x = ct.linspace(0, 1, 256);
    const [plain, saving] = [body, checkpoint(body)].map(gradientOf);
    expect(explain(saving)(x).peakBytes).toBeLessThan(explain(plain)(x).peakBytes / 3);
    expect(ct.allclose(saving(x), plain(x), { rtol: 1e-6, atol: 0 })).toBe(true);
  });
});

describe("custom rules", () => {
  const clipGradient = (x, limit) =>
    customVjp((v) => v, {
      forward: (v) => [v, null],
      backward: (_, cotangent) => [clip(cotangent, neg(limit), limit)],
    })(x);

  test("may close over a value of a trace that has since ended", () => {
    const limits = array([1, 2, 9]);
    const mapped = (xs) => sum(mul(5, vmap(clipGradient)(xs, limits)));
    const scanned = (xs) => sum(mul(5, scan((_, [x, limit]) => [null, clipGradient(x, limit)], null, [xs, limits])[1]));
    for (const f of [mapped, scanned, jit(mapped)]) expect(grad(f)(ones([3])).toArray()).toEqual([1, 2, 5]);
  });

  test("leave the derivative by a closed-over value to the function's body", () => {
    const f = (w, x) =>
      customJvp(
        (v) => mul(v, w),
        ([v], [t]) => [mul(v, w), mul(t, 100)],
      )(x);
    expect(grad(f, { argnums: [0, 1] })(2, 3).map((x) => x.item())).toEqual([3, 100]);
  });

  test("are not confused by the compile cache when only the rule differs", () => {
    const slopeWith = (op) => grad(customJvp(sin, ([x], [t]) => [sin(x), op(t)]))(1).item();
    expect([slopeWith(neg), slopeWith((t) => add(t, t))]).toEqual([-1, 2]);
  });

  test("may apply a custom function to a tangent", () => {
    const triple = customJvp(
      (x) => mul(x, 3),
      ([x], [t]) => [triple(x), triple(t)],
    );
    expect([grad(triple)(1).item(), jvp(triple, [1], [2])[1].item()]).toEqual([3, 6]);
  });

  test("null from backward means no cotangent", () => {
    const first = customVjp(mul, {
      forward: (a, b) => [mul(a, b), b],
      backward: (b, cotangent) => [mul(b, cotangent), null],
    });
    expect(grad(first, { argnums: [0, 1] })(2, 3).map((x) => x.item())).toEqual([3, 0]);
  });
});

test("cond gives a plain number the dtype of the other branch", () => {
  const f = (x) =>
    cond(
      greater(x, 0),
      () => x,
      () => 0,
    );
  expect([f(array(-1)).dtype, vmap(grad(f))(array([-1, 1])).toArray()]).toEqual(["float32", [0, 1]]);
});

test("a compiled function that is first traced inside a rule keeps its own rule", () => {
  const through = jit(customJvp(ct.round, ([x], [t]) => [ct.round(x), t]));
  jit(customJvp(sin, ([x], [t]) => [sin(x), mul(t, through(x))]))(array(0.3));
  expect(grad(through)(array(0.3)).item()).toBe(1);
});

test("a rule sees what it closes over as that was when its function was called", () => {
  let slope;
  const scaled = customJvp(
    (x) => x,
    ([x], [t]) => [x, mul(t, slope)],
  );
  const f = (x) => [2, 5].reduce((y, value) => ((slope = value), scaled(y)), x);
  expect(grad(f)(1).item()).toBe(10);
});

test("cond refuses a plain number that the other branch's dtype cannot hold", () => {
  expect(() =>
    cond(
      true,
      () => -1,
      () => array(1, { dtype: "uint32" }),
    ),
  ).toThrow(/-1 does not fit uint32/);
});

test("a rule may call a custom function whose own rule closes over a traced value", () => {
  const slopeAt = (w) => (u) => {
    const inner = customJvp(
      (x) => x,
      ([x], [t]) => [x, mul(t, u)],
    );
    return grad(
      customJvp(
        (x) => x,
        ([x], [t]) => [x, mul(t, inner(x))],
      ),
    )(w);
  };
  expect(grad((w) => sum(vmap(slopeAt(w))(array([1, 2, 3]))))(array(2)).item()).toBe(6);
});

test("a bound computed from an argument of jit counts as it would in JavaScript", () => {
  const count = jit((n) => foriLoop(0, ct.div(n, 2), (_, c) => add(c, 1), 0));
  expect([count(4).item(), count(5).item()]).toEqual([2, 3]);
});

test("stopGradient leaves a whole number whole, with or without jit", () => {
  const f = (k) => add(ct.arange(3), ct.stopGradient(k));
  expect([f(2).dtype, jit(f)(2).dtype]).toEqual(["int32", "int32"]);
});

test("a rule that calls its own function may take the shape of a traced value that it never reads", () => {
  const f = (x, like) => {
    const g = customJvp(sin, ([v], [t]) => [g(v), mul(t, add(ct.onesLike(like), 1))]);
    return g(x);
  };
  expect(grad((xs) => sum(vmap(f)(xs, xs)))(ones([2])).toArray()).toEqual([2, 2]);
});

test("a rule may fill its tangent with zeros of any origin, and mark a place with NaN", () => {
  const zero = array([0]);
  const slopes = (rule) => grad((v) => sum(customJvp(sin, ([u], [t]) => [sin(u), rule(t, u)])(v)))(array([1, 2]));
  expect(slopes((t) => ct.concatenate([zero, t.slice([1, 2])])).toArray()).toEqual([0, 1]);
  expect(slopes((t, u) => add(t, mul(u, 0))).toArray()).toEqual([1, 1]);
  expect(slopes((t, u) => ct.where(less(u, 2), t, NaN)).toArray()).toEqual([1, 0]);
});

test("a plain number that a branch may give is an index only if that branch runs", () => {
  const pick = jit((v) =>
    v.slice(
      cond(
        greater(sum(v), 0),
        () => 1,
        () => 99,
      ),
    ),
  );
  expect(pick(array([4, 5])).item()).toBe(5);
});

test("a rule may mix its tangent with values that are zero, overwritten or cut away", () => {
  const slopes = (rule) => grad((v) => sum(customJvp(sin, ([u], [t]) => [sin(u), rule(t, u)])(v)))(array([-1, 2]));
  expect(slopes((t, u) => ct.where(greater(u, 0), t, ct.maximum(u, 0))).toArray()).toEqual([0, 1]);
  expect(slopes((t, u) => foriLoop(0, 2, (i, a) => ct.at(a, i).set(t.slice(i)), u)).toArray()).toEqual([1, 1]);
  expect(slopes((t, u) => ct.cumsum(ct.stack([u, t]), { axis: 1 }).slice(1)).toArray()).toEqual([2, 1]);
});

test("whole numbers pass through a long chain of compiled branches", () => {
  const swap = jit((p, a, b) =>
    cond(
      p,
      () => [a, b],
      () => [b, a],
    ),
  );
  const chain = jit((p) => Array.from({ length: 61 }).reduce((pair) => swap(p, ...pair), [0, 1]));
  expect(chain(array(false)).map((n) => n.item())).toEqual([1, 0]);
});
