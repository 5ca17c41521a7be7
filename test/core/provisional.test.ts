import * as ct from "cotangent";
import { describe, expect, test, vi } from "vitest";
import { isProvisional } from "../../core/provisional.js";
import { valueOf } from "../../core/operand.js";

const { arange, array, astype, at, full, grad, greater, jit, linspace, mul, ones, stack, sum, vmap, where, zeros } = ct;
const one = ones([], { dtype: "float64" });
const mask = array([true]);
const times = jit(mul);
const halved = jit((a, b) => [a.add(b).div(4), b.div(2)]);
const first = (x) => x.dataSync()[0];

/** Each makes a float32 array from plain numbers, whose first element in float64 is given. */
const MAKERS = {
  where: [() => where(greater(one, 0), 0.1, 0.2), 0.1],
  "integers times a fraction": [() => arange(1, 2).mul(0.1), 0.1],
  "bools times a fraction": [() => mul(0.1, mask), 0.1],
  "integers over an integer": [() => arange(1, 2).div(3), 1 / 3],
  "a power": [() => ct.pow(1.1, arange(2, 3)), 1.1 ** 2],
  stack: [() => stack([ct.sqrt(2), 0.1]), Math.SQRT2],
  full: [() => full([2], 0.1), 0.1],
  broadcastTo: [() => ct.broadcastTo(0.1, [2]), 0.1],
  "a reshaped number": [() => ct.reshape(0.1, [1]), 0.1],
  arange: [() => arange(0.1, 1, { step: 0.5 }), 0.1],
  linspace: [() => linspace(0.1, 1, 3), 0.1],
  clip: [() => ct.clip(arange(2), 0.1, 0.9), 0.1],
  "where beside integers": [() => where(mask, 0.1, arange(1)), 0.1],
  "further arithmetic": [() => ct.sin(arange(1, 2).mul(0.1).add(0.2).mul(arange(2, 3))), Math.sin((0.1 + 0.2) * 2)],
  "a rearrangement": [() => ct.flip(ct.concatenate([full([1], 0.2), full([1], 0.1)])).reshape([2, 1]).T, 0.1],
  eye: [() => ct.eye(2).mul(0.1), 0.1],
  oneHot: [() => ct.oneHot([0], 2).mul(0.1), 0.1],
  fullLike: [() => ct.fullLike(full([2], 0.5), 0.1), 0.1],
  onesLike: [() => ct.onesLike(full([2], 0.5)).mul(0.1), 0.1],
  "a mean of integers": [() => ct.mean(ct.equal(arange(3), 0)), 1 / 3],
  segmentMean: [() => ct.segmentMean(full([2], 0.1), [0, 0], 1), 0.1],
  norm: [() => ct.linalg.norm(stack([0.1, 0])), 0.1],
  logSoftmax: [() => ct.nn.logSoftmax(stack([0.1, 0.1])), -Math.LN2],
  layerNorm: [() => ct.nn.layerNorm(stack([0.1, -0.1]), { eps: 0.01 }), Math.SQRT1_2],
  "the carry of a scan with rows": [() => ct.scan((c, i) => [c.add(i.mul(0.1)), c], 0, arange(2))[0], 0.1],
  "the rows of a scan with a carry": [() => ct.scan((c, i) => [c.add(i), c], full([], 0.1), arange(2))[1], 0.1],
  "a write": [() => at(full([2], 0.5), 0).set(0.1), 0.1],
  pad: [() => ct.pad(full([2], 0.5), 1, { value: 0.1 }), 0.1],
  sort: [() => ct.sort(stack([0.3, 0.1])), 0.1],
  mean: [() => ct.mean(stack([0.1, 0.2, 0.6])), 0.3],
  variance: [() => ct.variance(stack([0.1, 0.3])), 0.01],
  "a complex number": [() => ct.imag(ct.complex(0, 1).mul(0.1)), 0.1],
  "an activation": [() => ct.nn.sigmoid(stack([0.1])), 1 / (1 + Math.exp(-0.1))],
  "a result of jit": [() => jit((i) => i.mul(0.1))(arange(1, 2)), 0.1],
  "a result of jit that data chose": [() => jit((v) => [v, where(greater(v, 0), 0.1, 0.2)])(ones([1]))[1], 0.1],
  "a chain of jit calls": [() => halved(...halved(full([1], 0.4), full([1], 0.4)))[0], 0.1],
  "a result of vmap": [() => vmap((i) => i.mul(0.1))(arange(1, 2)), 0.1],
  "a result of cond": [
    () =>
      ct.cond(
        mask.slice(0),
        () => full([1], 0.1),
        () => full([1], 0.2),
      ),
    0.1,
  ],
  "a result of checkpoint": [() => ct.checkpoint((i) => i.mul(0.1))(arange(1, 2)), 0.1],
  "the rows of a scan": [() => ct.scan((c, i) => [c, i.mul(0.1)], null, arange(1, 2))[1], 0.1],
  "a carry": [() => ct.foriLoop(0, 2, (i, total) => ct.add(total, i.mul(0.1)), 0.2), 0.1 + 0.2],
  "a carry of whileLoop": [
    () =>
      ct.whileLoop(
        (t) => ct.less(t, 0.25),
        (t) => t.add(0.1),
        full([], 0.1),
      ),
    0.1 + 0.2,
  ],
  "an aux": [() => grad((v) => [sum(v), full([1], 0.1)], { hasAux: true })(ones([1]))[1], 0.1],
  "a schedule": [() => ct.optim.linearSchedule(0.1, 0, 10)(array(0, { dtype: "int32" })), 0.1],
};

const SETTINGS = {
  eagerly: (make) => make().mul(one),
  "under jit": (make) => jit((y) => make().mul(y))(one),
  "under vmap": (make) => vmap((y) => make().mul(y))(ones([1], { dtype: "float64" })),
  "as a derivative": (make) => ct.jacfwd((y) => make().mul(y))(one),
  "as a gradient": (make) => grad((y) => make().mul(y).reshape(-1).slice(0))(one),
  "captured by a loop": (make) => {
    const x = make();
    return ct.foriLoop(0, 1, (_, y) => y.mul(x), ones(x.shape, { dtype: "float64" }));
  },
  "passed to jit": (make) => times(make(), one),
  "passed to jit, for a loop": (make) =>
    jit((x) => ct.foriLoop(0, 1, (_, y) => y.mul(x), ones(x.shape, { dtype: "float64" })))(make()),
  "passed to jit under grad": (make) => grad((y) => times(make(), y).reshape(-1).slice(0))(one),
  "mapped over": (make) => vmap((x) => x.mul(one))(make().reshape(-1)),
  "scanned over": (make) => ct.scan((c, x) => [c, x.mul(one)], null, make().reshape(-1))[1],
  "through astype": (make) => astype(make(), "float64"),
  "written into float64": (make) => at(zeros([1, ...make().shape], { dtype: "float64" }), 0).set(make()),
};

describe.each(Object.entries(MAKERS))("%s", (_, [make, expected]) => {
  test("reads as float32 alone", () => {
    expect(make().dataSync()).toBeInstanceOf(Float32Array);
    expect(make().mul(ones([])).dtype).toBe("float32");
  });

  test("is not rounded on its way to float64", () => {
    for (const [name, run] of Object.entries(SETTINGS)) {
      expect(Math.abs(first(run(make)) / expected - 1), name).toBeLessThan(1e-15);
    }
  });
});

test("a traced plain number is not rounded, nor is its gradient", () => {
  const f = (rate) => sum(where(mask, rate, 0.2).mul(arange(1, 2).mul(rate)).mul(one));
  expect(jit(f)(0.1).item()).toBe(0.1 * 0.1);
  expect(grad(f)(0.1).item()).toBe(0.2);
  expect(first(jit((from) => linspace(from, 1, 3).mul(one))(0.1))).toBe(0.1);
});

test.each([
  ["array", () => array([0.1])],
  ["a named dtype", () => full([1], 0.1, { dtype: "float32" })],
  ["a table of a named dtype", () => linspace(0.1, 1, 2, { dtype: "float32" })],
  ["astype", () => astype(full([1], 0.1), "float32")],
  ["a number beside float32", () => ones([]).mul(0.1)],
  ["a provisional array beside float32", () => full([1], 0.1).mul(ones([1]))],
])("%s gives float32 data, which widens exactly", (_, make) => {
  for (const run of Object.values(SETTINGS)) expect(first(run(make))).toBe(Math.fround(0.1));
});

test("jit has one signature for provisional arrays and data", () => {
  let traces = 0;
  const f = jit((x) => (traces++, x.mul(one)));
  expect([full([1], 0.1), array([0.1]), full([1], 0.3)].map((x) => first(f(x)))).toEqual([0.1, Math.fround(0.1), 0.3]);
  expect(traces).toBe(1);
});

test("the longest chains can still be run in float64", () => {
  let [x, pair] = [full([1], 0), [full([1], 0.1), full([1], 0.1)]];
  for (let step = 0; step < 1000; step++) x = x.add(0.1);
  for (let step = 0; step < 30; step++) pair = halved(...pair);
  expect(first(jit((y) => x.mul(y))(one))).toBeCloseTo(100, 10);
  expect(first(jit((y) => pair[0].mul(y))(one))).toBe(0.1 / 2 ** 30);
  expect(first(pair[0].mul(one))).toBe(0.1 / 2 ** 30);
});

test("widening never prints a second time", () => {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  const chosen = (v) => where(greater(ct.debug.print("v", v), 0), 0.1, 0.2);
  expect(first(jit(chosen)(ones([1])).mul(one))).toBe(0.1);
  jit((v) => ct.cond(true, chosen, chosen, v).mul(one))(ones([1]));
  jit((v) => ct.debug.print("v", v).mul(one))(full([1], 0.1));
  expect(log).toHaveBeenCalledTimes(3);
  log.mockRestore();
});

test("nothing piles up behind a long loop, or behind the sum of a large mask", () => {
  let x = full([2], 0.1);
  for (let step = 0; step < 1100; step++) x = x.add(1);
  expect(isProvisional(valueOf(x))).toBe(false);
  const large = where(greater(arange(100_000), 5), 0.1, 0.2);
  expect([large, large.slice(0), sum(large)].map((y) => isProvisional(valueOf(y)))).toEqual([true, true, false]);
});
