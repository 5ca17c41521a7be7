/** How work and memory grow, by counts of nodes, of rules applied and of bytes. */
import * as ct from "cotangent";
import {
  add,
  array,
  cond,
  explain,
  foriLoop,
  grad,
  jit,
  less,
  makeGraph,
  matmul,
  mul,
  ones,
  sin,
  sum,
  vmap,
} from "cotangent";
import { expect, onTestFinished, test, vi } from "vitest";
import { BATCH_RULES } from "../../transforms/batch/rules.js";
import { FORWARD_RULES } from "../../transforms/forward/rules.js";
import { TRANSPOSE_RULES } from "../../transforms/reverse/rules.js";

function rulesApplied(run) {
  const spies = [FORWARD_RULES, TRANSPOSE_RULES, BATCH_RULES].map((rules) => vi.spyOn(rules, "elementwise"));
  onTestFinished(() => void vi.restoreAllMocks());
  run();
  const count = spies.reduce((total, spy) => total + spy.mock.calls.length, 0);
  vi.restoreAllMocks();
  return count;
}

const chain =
  (depth, k = 0) =>
  (x) =>
    k === depth
      ? sum(x)
      : cond(
          less(sum(x), k),
          () => sum(sin(mul(x, k + 2))),
          () => chain(depth, k + 1)(x),
        );
const nest = (depth) => (x) => (depth === 0 ? sin(x) : foriLoop(0, 1, (_, c) => add(c, nest(depth - 1)(x)), 0));

const TRANSFORMS = {
  grad,
  "vmap of grad": (f) => (x) => vmap(grad(f))(ct.stack([x, x])),
  "grad of vmap": (f) => grad((x) => sum(vmap(f)(ct.stack([x, x])))),
  "grad of grad": (f) => grad((x) => sum(sin(grad(f)(x)))),
  hessian: ct.hessian,
};

test.each(Object.keys(TRANSFORMS))("%s is linear in the depth of an else-if chain", (name) => {
  const measure = (depth) => {
    const f = TRANSFORMS[name](chain(depth));
    return [
      rulesApplied(() => makeGraph(f)(ones([3]))),
      makeGraph(f)(ones([3])).size,
      explain(f)(ones([3])).kernels.length,
    ];
  };
  const [few, many] = [measure(12), measure(48)];
  many.forEach((count, i) => expect(count).toBeLessThan(5 * few[i]));
});

test.each(Object.keys(TRANSFORMS))("%s is linear in the depth of nested loops", (name) => {
  const [few, many] = [6, 24].map((depth) => rulesApplied(() => makeGraph(TRANSFORMS[name](nest(depth)))(array(1))));
  expect(many).toBeLessThan(5 * few);
});

test("a long chain takes the right branch, with its derivative", () => {
  const [value, slope] = jit(ct.valueAndGrad(chain(100)))(array([70.5], { dtype: "float64" }));
  expect([value.item(), slope.item()]).toEqual([
    expect.closeTo(Math.sin(70.5 * 73)),
    expect.closeTo(73 * Math.cos(70.5 * 73)),
  ]);
});

test("what a branch computes from constants is saved once, not at each step", () => {
  const loss = (wrap) => (w) =>
    sum(foriLoop(0, 200, (i, h) => wrap(i, () => ct.tanh(matmul(ct.exp(w), h)), h), ones([64])));
  const bytes = (wrap) => explain(grad(loss(wrap)))(ones([64, 64])).peakBytes;
  expect(bytes((i, step, h) => cond(less(i, 150), step, () => h))).toBeLessThan(2 * bytes((_, step) => step()));
});

test.each([
  ["a plain loop", (steps, step, h) => Array.from({ length: steps }).reduce(step, h)],
  ["foriLoop", (steps, step, h) => foriLoop(0, steps, (_, c) => step(c), h)],
])("the gradient of repeated solves in %s keeps one factorisation", (_, repeat) => {
  const n = 48;
  const loss = (steps) => (a) => sum(repeat(steps, (h) => ct.linalg.solve(a, h), ones([n])));
  const [few, many] = [4, 24].map((steps) => explain(grad(loss(steps)))(ct.eye(n)).peakBytes);
  expect(many - few).toBeLessThan(3 * 4 * n * n);
});

test("an eager derivative through a rule is not derived again", () => {
  const halved = ct.customJvp(sin, ([x], [t]) => [sin(x), mul(t, 0.5)]);
  const f = grad((a) => sum(halved(ct.linalg.solve(a, ones([5])))));
  expect(rulesApplied(() => f(ct.eye(5)))).toBeGreaterThan(0);
  expect(rulesApplied(() => f(ct.eye(5)))).toBe(0);
});

test("the memory of a bounded loop's gradient does not follow the bound", () => {
  const loss = (maxSteps) => (x) =>
    sum(
      ct.whileLoop(
        (y) => less(sum(y), 1e4),
        (y) => add(y, ct.exp(sin(y))),
        x,
        { maxSteps },
      ),
    );
  const [few, many] = [1000, 2 ** 31 - 1].map((maxSteps) => explain(grad(loss(maxSteps)))(ones([100])).peakBytes);
  expect(many).toBeLessThan(1.2 * few);
});

const w = ct.random.normal(ct.random.key(0), [40, 30]);
const kernelsOf = (f, x) => explain(f)(x).kernels.map(({ name }) => name);

test.each([
  ["a Jacobian", ct.jacrev((x) => matmul(w, x)), ones([30])],
  ["a scaled Jacobian", ct.jacrev((x) => mul(ct.tanh(ct.neg(matmul(w, x))), 2)), ones([30])],
  ["a forward Jacobian", ct.jacfwd((x) => matmul(w, sin(mul(x, 2)))), ones([30])],
  ["a Jacobian by a matrix", ct.jacrev((x) => matmul(x, w)), ones([2, 40])],
  ["a scaled identity", (x) => matmul(mul(ct.eye(40), 3), x), w],
  ["one-hot rows", (ids) => matmul(ct.oneHot(ids, 40), w), ct.arange(-3, 45)],
])("%s reads in place of multiplying", (_, f, x) => {
  expect(kernelsOf((m) => matmul(m.T, m), w).join()).toContain("contract");
  expect(kernelsOf(f, x).join()).not.toContain("contract");
});

test("a product with a one-hot operand keeps IEEE's NaN, and a Jacobian's zeros stay zero", () => {
  const spoilt = ct.at(w, 3, 4).set(Infinity);
  const f = (ids) => matmul(ct.oneHot(ids, 40), spoilt);
  expect(jit(f)(ct.arange(-3, 45)).toArray()).toEqual(f(ct.arange(-3, 45)).toArray());
  expect(
    ct
      .jacrev((x) => mul(matmul(spoilt, x), 2))(ones([30]))
      .toArray(),
  ).toEqual(mul(spoilt, 2).toArray());
});
