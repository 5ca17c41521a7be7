import { allclose, arange, argmax, array, at, exp, jit, linspace, mul, reshape, sin, slice, zeros } from "cotangent";
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { attention } from "./programs/attention.js";
import { fit } from "./programs/curve-fit.js";
import { logits, step, type Params } from "./programs/mlp.js";

const scattered = (count: number, phase: number) => mul(0.5, sin(mul(arange(count), 12.9898 + phase)));

test("the programs have no cast, no any and no suppressed error", () => {
  const folder = new URL("programs/", import.meta.url);
  for (const name of readdirSync(folder)) {
    const text = readFileSync(new URL(name, folder), "utf8");
    expect(text).not.toContain("@ts-");
    expect(text.replaceAll(/\/\*\*.*?\*\//gs, "")).not.toMatch(/\b(as|any|assertShape)\b|!\./);
  }
});

test("the MLP learns three points, and takes a batch of another size", () => {
  let params: Params = {
    hidden: { w: reshape(scattered(16, 0), [2, 8]), b: zeros([8]) },
    output: { w: reshape(scattered(24, 1), [8, 3]), b: zeros([3]) },
  };
  const [x, labels] = [reshape(array([1, 0, 0, 1, -1, -1]), [3, 2]), arange(3)];
  const compiled = jit(step);
  for (let i = 0; i < 50; i++) [, params] = compiled(params, x, labels);
  expect(argmax(logits(params, x), { axis: 1 }).toArray()).toEqual([0, 1, 2]);
  expect(argmax(logits(params, array([[0, 2]])), { axis: 1 }).toArray()).toEqual([1]);
});

test("attention keeps the shape, and no position sees a later one", () => {
  const [query, key, value, output] = [0, 1, 2, 3].map((phase) => reshape(scattered(1024, phase), [32, 32]));
  const x = reshape(scattered(2 * 5 * 32, 4), [2, 5, 32]);
  const [before, after] = [x, at(x, [0, 1], 4).set(1)].map((input) => attention({ query, key, value, output }, input));
  expect(before.shape).toEqual([2, 5, 32]);
  expect(allclose(slice(before, [], [0, 4]), slice(after, [], [0, 4]))).toBe(true);
  expect(allclose(slice(before, [], 4), slice(after, [], 4))).toBe(false);
});

test("the curve fit recovers its parameters", () => {
  const ts = linspace(0, 2, 40);
  expect(allclose(fit(array([1, 1]), ts, mul(2.5, exp(mul(-1.3, ts)))), array([2.5, 1.3]), { rtol: 1e-4 })).toBe(true);
});
