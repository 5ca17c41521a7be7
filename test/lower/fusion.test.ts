import * as ct from "cotangent";
import { describe, expect, test } from "vitest";
import {
  allSteps,
  CPU_TARGET,
  extractPlan,
  isKernel,
  isWhole,
  loadsOf,
  planMemory,
  readsOf,
  showKernel,
  timelineOf,
} from "../../compiler/lower/index.js";
import { planOf } from "./traffic.js";

const {
  add,
  concatenate,
  exp,
  grad,
  matmul,
  mean,
  mul,
  ones,
  pad,
  reshape,
  sin,
  slice,
  sum,
  tanh,
  transpose,
  valueAndGrad,
} = ct;

const kinds = (f, ...args) => planOf(f, args).steps.map(({ kind }) => kind);

describe("fusion", () => {
  test("an elementwise gradient is one kernel", () => {
    expect(
      kinds(
        grad((x) => sum(mul(x, tanh(add(x, ct.pow(x, 3)))))),
        ones([64]),
      ),
    ).toEqual(["map"]);
  });

  test("work before and after a reduction, and after a contraction, joins its kernel", () => {
    expect(kinds((x) => ct.sqrt(mean(exp(x), { axis: 0 })), ones([8, 8]))).toEqual(["reduce"]);
    expect(kinds((x, b) => tanh(add(matmul(x, x.T), b)), ones([8, 8]), ones([8]))).toEqual(["contract"]);
  });

  test("views are strides, even where a reshape cuts across a transposition", () => {
    const [kernel, ...rest] = planOf(
      (x) => sin(slice(reshape(transpose(x), [48]), [null, null, -1])),
      [ones([6, 8])],
    ).steps;
    expect([
      rest,
      kernel.extents,
      loadsOf(kernel).map(({ offset, strides, dynamic }) => [offset, strides, dynamic]),
    ]).toEqual([[], [8, 6], [[47, [-1, -8], undefined]]]);
    expect(kinds((x) => reshape(x, [-1]), ones([6, 8]))).toEqual([]);
  });

  test("costly work that is broadcast is done once", () => {
    expect(planOf((x, y) => add(exp(x), y), [ones([8]), ones([100, 8])]).steps.map(({ extents }) => extents)).toEqual([
      [8],
      [100, 8],
    ]);
  });

  test("the spin glass never stores its products", () => {
    const n = 200;
    const energy = (x, J) => sum(mul(mul(mul(J, reshape(x, [n, 1, 1])), reshape(x, [n, 1])), x));
    expect(planMemory(planOf(valueAndGrad(energy), [ones([n]), ones([n, n, n])])).peakBytes).toBeLessThan(2e6);
  });
});

describe("a target's limits", () => {
  const parts = Array.from({ length: 20 }, () => ones([4, 3]));
  const f = (xs) => add(pad(concatenate(xs), 1), sum(xs.reduce((a, b) => mul(a, b))));

  test("bound what a kernel reads, and make every map write a whole buffer", () => {
    const { steps } = planOf(f, [parts], { ...CPU_TARGET, maxReads: 3, writesInPlace: false });
    expect(Math.max(...steps.map((step) => readsOf(step).length))).toBe(3);
    expect(steps.filter(({ kind }) => kind === "map").every(({ target, extents }) => isWhole(target, extents))).toBe(
      true,
    );
  });

  test("keep what must run on the CPU in steps of its own, which can be cut out", () => {
    const needsHost = ({ op }) => op.fn === "exp";
    const plan = planOf((x) => sin(exp(sin(x))), [ones([8])], { ...CPU_TARGET, needsHost });
    expect(plan.steps.map(({ onHost }) => onHost)).toEqual([false, true, false]);
    const { reads, writes } = extractPlan(plan, [plan.steps[1]]);
    expect([reads[0] === plan.steps[0].target.buffer, writes[0] === readsOf(plan.steps[2])[0]]).toEqual([true, true]);
  });
});

test("the memory plan reuses room, and never overlaps buffers that are live together", () => {
  const layers = (x) => Array.from({ length: 20 }).reduce((y) => ct.foriLoop(0, 2, (_, c) => tanh(matmul(c, y)), y), x);
  const plan = planOf(layers, [ones([16, 16])]);
  const [{ offsets, peakBytes }, { buffers }] = [planMemory(plan), timelineOf(plan)];
  expect(allSteps(plan.steps).filter(isKernel).length).toBeGreaterThan(20);
  expect(peakBytes).toBeLessThanOrEqual(3 * 1024);
  for (const [a, at] of offsets) {
    for (const [b, bt] of offsets) {
      const together = buffers.get(a).first <= buffers.get(b).last && buffers.get(b).first <= buffers.get(a).last;
      if (a !== b && together) expect(Math.abs(at - bt)).toBeGreaterThanOrEqual(1024);
    }
  }
});

test("a kernel reads as pseudo-code", () => {
  const [kernel] = planOf((x, b) => tanh(add(matmul(x, x.T), b)), [ones([8, 4]), ones([8])]).steps;
  expect(showKernel(kernel)).toEqual([
    "for i0 < 8, i1 < 8, i2 < 4",
    "  t0 = sum over i2 of in0[4 * i0 + i2] * in0[4 * i1 + i2]",
    "  t1 = t0 + in1[i1]",
    "  t2 = tanh(t1)",
    "  out[8 * i0 + i1] = t2",
  ]);
});
