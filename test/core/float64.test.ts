import * as base from "cotangent";
import * as wide from "cotangent/float64";
import { expect, test } from "vitest";
import * as core from "../../core/index.js";
import * as library from "../../library/index.js";

const integers = base.arange(1, 4);
const key = base.random.key(0);

test("it has every export, and its own form of each array function and namespace", () => {
  expect(Object.keys(wide).sort()).toEqual(Object.keys(base).sort());
  const same = Object.keys({ ...core, ...library }).filter((name) => /^[a-z]/.test(name) && wide[name] === base[name]);
  expect(same.sort()).toEqual(["assertShape", "currentBackend", "customRoot", "io", "useBackend"]);
  expect([wide.NDArray, wide.jit]).toEqual([base.NDArray, base.jit]);
});

test.each([
  (c) => c.array([0.1, 2]),
  (c) => c.array([]),
  (c) => c.zeros([2]),
  (c) => c.full([2], 0.1),
  (c) => c.eye(2),
  (c) => c.arange(0, 1, { step: 0.3 }),
  (c) => c.linspace(0, 1, 4),
  (c) => c.oneHot(integers, 4),
  (c) => c.where(c.greater(integers, 1), 0.1, 0.2),
  (c) => c.stack([0.1, 2]),
  (c) => c.mul(integers, 0.1),
  (c) => c.div(integers, integers),
  (c) => c.sqrt(integers),
  (c) => c.variance(integers),
  (c) => c.nn.softmax(integers),
  (c) => c.linalg.norm(integers),
  (c) => c.random.uniform(key, [2]),
  (c) => c.random.normal(key, [2]),
])("%s is float64 there, and still float32 in the main entry", (make) => {
  expect([base, wide, base].map((c) => make(c).dtype)).toEqual(["float32", "float64", "float32"]);
  expect(
    base
      .jit(() => make(wide))()
      .dataSync(),
  ).toEqual(make(wide).dataSync());
});

test("it keeps every digit", () => {
  expect(wide.array([0.1]).toArray()).toEqual([0.1]);
  expect(wide.sqrt(integers).toArray()).toEqual([1, Math.SQRT2, Math.sqrt(3)]);
  expect(wide.random.normal(key, [2]).toArray()).toEqual(base.random.normal(key, [2], { dtype: "float64" }).toArray());
});

test.each([
  (c) => c.zeros([2], { dtype: "float32" }),
  (c) => c.array(new Float32Array(2)),
  (c) => c.mul(base.ones([2]), 0.1),
  (c) => c.nn.attention(...[0, 1, 2].map(() => base.ones([2, 2])), { causal: true }),
  (c) => c.arange(3),
  (c) => c.add(integers, 1),
  (c) => c.array([true]),
])("%s has one dtype in both", (make) => expect(make(wide).dtype).toBe(make(base).dtype));

test("an error leaves the default as it was", () => {
  expect(() => wide.zeros([-1])).toThrow(base.ShapeError);
  expect(base.zeros([1]).dtype).toBe("float32");
});
