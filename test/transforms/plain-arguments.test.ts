import * as ct from "cotangent";
import { describe, expect, test } from "vitest";

const { add, array, cond, foriLoop, grad, jit, less, mul, ones, scan, sum, vmap, where, whileLoop, zeros } = ct;
const x = array([1, 2]);

describe("a JavaScript boolean", () => {
  const dropped = (v, training) => (training ? mul(v, 0) : v);

  test("belongs to jit's signature, at any depth", () => {
    let traces = 0;
    const nested = jit((v, { modes: [training] }) => (traces++, training === true ? mul(v, 0) : v));
    const direct = jit(dropped);
    for (const training of [false, true, false, true]) {
      expect(direct(x, training).toArray()).toEqual(training ? [0, 0] : [1, 2]);
      expect(nested(x, { modes: [training] }).toArray()).toEqual(training ? [0, 0] : [1, 2]);
    }
    expect(traces).toBe(2);
    expect(grad((v) => sum(direct(v, false)))(x).toArray()).toEqual([1, 1]);
    expect(jit((v, flag) => direct(v, flag))(x, false).toArray()).toEqual([1, 2]);
  });

  test.each([false, true])("%s still serves as an array, and as a branch in the same function", (flag) => {
    const f = jit((v, on) => {
      ct.assertShape(on, []);
      return [on.astype("float32").mul(on ? v : ones(on.shape)), where(on, v, 7), cond(on, ct.neg, ct.square, v), on];
    });
    const expected = flag ? [[1, 2], [1, 2], [-1, -2], true] : [0, [7, 7], [1, 4], false];
    expect(f(x, flag).map((y) => y.toArray())).toEqual(expected);
  });

  test("has the members of an array only while the function is traced", () => {
    const before = Object.getOwnPropertyNames(Boolean.prototype);
    expect(() => jit((flag) => flag.reshape([2]))(true)).toThrow(ct.ShapeError);
    expect(Object.getOwnPropertyNames(Boolean.prototype)).toEqual(before);
  });

  test("is guarded in printed source, which holds for that value alone", () => {
    expect(ct.toSource(dropped)(x, false)).toContain("if (training !== false) throw");
  });

  test("stays a boolean in a carry that never changes it", () => {
    const last = foriLoop(0, 3, (_, { v, doubles }) => ({ v: doubles ? mul(v, 2) : add(v, 1), doubles }), {
      v: x,
      doubles: false,
    });
    expect([last.v.toArray(), last.doubles.item()]).toEqual([[4, 5], false]);
  });

  test("is traced in a carry that changes it, and a branch on it is refused", () => {
    const counted = whileLoop(
      ([, done]) => ct.logicalNot(done),
      ([n]) => [add(n, 1), less(3, n)],
      [0, false],
    );
    expect(counted[0].item()).toBe(5);
    const chosen = foriLoop(0, 3, (_, [v, first]) => [where(first, mul(v, 10), add(v, 1)), false], [x, true]);
    expect(chosen[0].toArray()).toEqual([12, 22]);
    const refusal = /foriLoop: carry\[1\] changes from one iteration to the next/;
    expect(() => foriLoop(0, 3, (_, [v, first]) => [first ? mul(v, 10) : v, false], [x, true])).toThrow(refusal);
    expect(() => foriLoop(0, 3, (_, [v, odd]) => [v, !odd], [x, false])).toThrow(refusal);
  });

  test("that a loop changes cannot be tested in JavaScript", () => {
    const step = ({ n }) => ({ n: add(n, 1), done: less(3, n) });
    expect(() => whileLoop(({ done }) => !done, step, { n: 0, done: false })).toThrow(/whileLoop: carry.done changes/);
  });

  test("is still one when a result is passed back in", () => {
    const step = jit(({ v, frozen }) => ({ v: frozen ? v : add(v, 1), frozen }));
    const twice = step(step({ v: x, frozen: false }));
    expect([twice.v.toArray(), twice.frozen.item()]).toEqual([[3, 4], false]);
    expect(step(foriLoop(0, 2, (_, state) => step(state), twice)).v.toArray()).toEqual([6, 7]);
    const [drop, same] = [jit(dropped), jit((flag) => flag)];
    expect([true, false].map((flag) => drop(x, same(flag)).toArray())).toEqual([
      [0, 0],
      [1, 2],
    ]);
  });

  test("that a branch chooses is data", () => {
    const chosen = (p) =>
      cond(
        array(p),
        () => true,
        () => false,
      );
    expect([true, false].map((p) => jit((flag) => where(flag, 1, 0))(chosen(p)).item())).toEqual([1, 0]);
  });
});

describe("nested loops that start from plain numbers", () => {
  const DEPTH = 24;
  const scalar = array(1.5);
  const nests = {
    "each from 0": (inner, v) => foriLoop(0, 1, (_, total) => add(total, inner(v)), 0),
    "reading the outer carry": (inner, v) => foriLoop(0, 1, (_, total) => inner(add(mul(total, 0.5), v)), 0),
    "with a counter": (inner, v) =>
      whileLoop(
        ([n]) => less(n, 1),
        ([n, total]) => [add(n, 1), add(total, inner(v))],
        [0, 0],
      )[1],
    "as scans": (inner, v) => scan((total) => [add(total, inner(v)), null], 0, null, { length: 1 })[0],
  };

  test.each(Object.keys(nests))("%s are traced a few times each", (name) => {
    let traces = 0;
    const nest = (depth) => (v) => (traces++, depth === 0 ? v : nests[name](nest(depth - 1), v));
    ct.makeGraph(nest(DEPTH))(scalar);
    expect(traces).toBeLessThanOrEqual(3 * (DEPTH + 1));
    const result = nest(6)(scalar);
    expect([result.dtype, result.item()]).toEqual(["float32", 1.5]);
  });

  test("so are integers, and a carry that is passed down", () => {
    let traces = 0;
    const counting = (depth) =>
      foriLoop(1, 2, (i, n) => (traces++, add(depth === 1 ? n : add(n, counting(depth - 1)), i)), 0);
    const passing = (depth, c) => (
      traces++,
      depth === 0 ? add(c, scalar) : foriLoop(0, 1, (_, d) => passing(depth - 1, d), c)
    );
    const [count, total] = jit(() => [counting(DEPTH), passing(DEPTH, 0)])();
    expect([count.dtype, count.item(), total.dtype, total.item()]).toEqual(["int32", DEPTH, "float32", 1.5]);
    expect(traces).toBeLessThanOrEqual(6 * (DEPTH + 1));
  });

  test("an inner loop follows the dtype that an outer carry comes to", () => {
    const body = (i, [n]) => [add(n, i), foriLoop(0, 2, (j, s) => add(s, add(mul(n, 2), j)), 0)];
    const last = foriLoop(0, 4, body, [0, 0]);
    expect(last.map((y) => [y.dtype, y.item()])).toEqual([
      ["int32", 6],
      ["int32", 13],
    ]);
  });

  test("a guess of int32 that an outer fraction outdates is withdrawn", () => {
    const three = array(3, { dtype: "int32" });
    const middle = (from) =>
      foriLoop(
        0,
        2,
        (_, m) =>
          add(
            foriLoop(0, 2, () => m, from),
            three,
          ),
        0,
      );
    const [total] = foriLoop(0, 2, (_, [a, b]) => [add(a, middle(b)), mul(2, b)], [0, 0]);
    expect([total.dtype, total.item()]).toEqual(["float32", 12]);
  });

  test("a jit function between two of them caches only what has settled", () => {
    const inner = jit((v) => foriLoop(0, 3, (_, total) => add(total, v), 0));
    expect(foriLoop(0, 2, (_, total) => add(total, inner(scalar)), 0).item()).toBe(9);
    expect(inner(scalar).item()).toBe(4.5);
  });
});

describe("jit's cache", () => {
  function tracesFor(closures) {
    let traces = 0;
    const f = jit((get, v) => (traces++, add(ct.slice(get(), 0), v)), { staticArgnums: 0 });
    for (const get of [...closures, ...closures.toReversed()]) ct.makeGraph((v) => f(get, v))(x);
    return traces;
  }
  const MIB = 2 ** 18;

  test("forgets static closures that hold over 64 MiB between them", () => {
    const arrays = Array.from({ length: 7 }, () => array(new Float32Array(16 * MIB)));
    // The newest and four more stay. Two were forgotten, and are traced again.
    expect(tracesFor(arrays.map((held) => () => held))).toBe(9);
  });

  test("tells apart calls that follow one another", () => {
    const f = jit((...args) => args.map((v) => ct.tree.map((leaf) => mul(ones([]), leaf), v)));
    const [weak, double] = [ct.sqrt(4), array(2, { dtype: "float64" })];
    const calls = [[double], [weak], [double], [array(2)], [x], [x, x], [[x]], [x]];
    const types = (tree) => ct.tree.map((leaf) => `${leaf.dtype}[${leaf.shape.join()}]`, tree);
    expect(calls.map((args) => types(f(...args)))).toEqual([
      ["float64[]"],
      ["float32[]"],
      ["float64[]"],
      ["float32[]"],
      ["float32[2]"],
      ["float32[2]", "float32[2]"],
      [["float32[2]"]],
      ["float32[2]"],
    ]);
  });

  test("counts an array that they share once", () => {
    const held = array(new Float32Array(80 * MIB));
    expect(tracesFor(Array.from({ length: 7 }, () => () => held))).toBe(7);
  });
});

test("vmap passes what it does not map as it is, even a cycle", () => {
  const config = { scale: 3 };
  config.self = config;
  const f = (v, own, { inner }) => (own === config && inner === config ? mul(v, own.scale) : zeros([]));
  const mapped = vmap(f, { inAxes: [0, null, { inner: null, w: 0 }] });
  expect(mapped(x, config, { inner: config, w: x }).toArray()).toEqual([3, 6]);
});

test("Math.exp of a traced value points to exp", () => {
  expect(() => grad((v) => Math.exp(v))(1)).toThrow(/exp\(x\) in place of Math\.exp\(x\)/);
});
