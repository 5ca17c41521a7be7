import * as ct from "cotangent";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { activeBackend } from "../../core/backend.js";
import { forgetPrograms } from "../../transforms/stage/stage.js";

const { add, array, at, customJvp, foriLoop, grad, jacrev, jit, mul, ones, pow, sin, sum, vjp, vmap } = ct;
const x = array([1, 2, 3]);

let compile;
beforeEach(() => {
  forgetPrograms();
  compile = vi.spyOn(activeBackend(), "compile");
});
afterEach(() => vi.restoreAllMocks());

function compilesIn(work) {
  compile.mockClear();
  work();
  return compile.mock.calls.length;
}

const doubled = customJvp(sin, ([v], [t]) => [sin(v), mul(t, array([2, 2, 2]))]);

test.each([
  ["jit", () => jit((v) => sum(sin(v)))],
  ["grad", () => grad((v) => sum(mul(sin(v), array([1, 2, Math.random()]))))],
  ["nested transforms", () => vmap(jacrev(sin))],
  ["a pullback", () => (v) => vjp(sin, [v])[1](v)],
  ["a loop", () => (v) => foriLoop(0, 3, (_, c) => add(c, v), v)],
  ["a custom rule", () => grad((v) => sum(doubled(v)))],
])("a second call of %s compiles nothing, even if the function is made again", (_, make) => {
  expect(compilesIn(() => make()(x))).toBeGreaterThan(0);
  expect(compilesIn(() => make()(array([4, 5, 6])))).toBe(0);
});

test("a number that changes between calls compiles once more, inside a loop too, and is never stale", () => {
  const slopeAt = (rate) => grad((v) => sum(foriLoop(0, 2, (_, c) => mul(c, rate), pow(v, 2))))(x).toArray()[0];
  const rates = [0.5, 0.25, 3, 1, 0, -2, 0.5];
  expect(compilesIn(() => expect(rates.map(slopeAt)).toEqual(rates.map((rate) => 2 * rate * rate)))).toBe(2);
});

test("without jit a closure is read at each call, and with it once", () => {
  let w = ones([3]);
  const f = grad((v) => sum(mul(v, w)));
  const compiled = jit(f);
  compiled(x);
  w = x;
  expect([f(x).toArray(), compiled(x).toArray()]).toEqual([
    [1, 2, 3],
    [1, 1, 1],
  ]);
});

test("jit traces once for each signature, which notes whether a number is whole", () => {
  const f = vi.fn((v, k) => mul(v, k));
  const compiled = jit(f);
  const dtypes = [2, -3, 0.5, 1.5].map((k) => compiled(ct.arange(3), k).dtype);
  expect([dtypes, f.mock.calls.length]).toEqual([["int32", "int32", "float32", "float32"], 2]);
});

test("a plain index is checked at each call of a compiled function", () => {
  const pick = jit(jit((v, i) => at(v, i).get()));
  expect(pick(x, -1).item()).toBe(3);
  expect(() => pick(x, 3)).toThrow(ct.IndexError);
});

test("static arguments compare by value", () => {
  const f = vi.fn((v, options) => sum(v, options));
  const compiled = jit(f, { staticArgnums: 1 });
  const shapes = [0, 1, 0].map((axis) => compiled(ones([2, 3]), { axis }).shape);
  expect([shapes, f.mock.calls.length]).toEqual([[[3], [2], [3]], 2]);
});

test("a compiled function that closes over a traced value is not kept", () => {
  let scale;
  const scaled = jit((v) => mul(v, scale));
  const f = grad((s) => ((scale = s), sum(scaled(x))));
  expect([f(1).item(), f(2).item()]).toEqual([6, 6]);
});
