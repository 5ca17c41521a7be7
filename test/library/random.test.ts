import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import {
  arange,
  array,
  DTypeError,
  explain,
  grad,
  jit,
  random,
  ShapeError,
  sin,
  sort,
  std,
  vmap,
  type NDArray,
} from "cotangent";
import { expectClose, numbersIn } from "./close.js";

const streams: Record<string, number[]> = JSON.parse(
  readFileSync(new URL("fixtures/streams.json", import.meta.url), "utf8"),
);
const key = random.key(7);
const int32 = { dtype: "int32" } as const;

describe("the streams are JAX's", () => {
  const draws: Record<string, () => unknown> = {
    largeSeed: () => random.key(2 ** 40 + 5),
    uniform64: () => random.uniform(key, [5], { min: -2, max: 3, dtype: "float64" }),
    normal64: () =>
      [random.normal(key, [200_000], { dtype: "float64" })].map((z) => [z.slice([0, 5]), z.min(), z.max()]),
    bernoulli64: () => random.bernoulli(key, array(0.4, { dtype: "float64" }), [12]),
    everyInt32: () => random.randint(key, [4], -(2 ** 31), 2 ** 31),
    arrayBounds: () => random.randint(key, [2, 3], array([0, -9, 5], int32), array([[100], [5]], int32)),
    classesOnFirstAxis: () => random.categorical(key, sin(arange(12)).reshape([4, 3]), { axis: 0, shape: [5, 3] }),
    shuffledRows: () => random.permutation(key, arange(10).reshape([5, 2])),
  };
  test.each(Object.keys(streams))("%s", (name) => expectClose(draws[name](), streams[name], 1e-11));
});

test.each([0, 5, -1, -(2 ** 31), 2 ** 32 - 1, 2 ** 40 + 5])(
  "seed %d gives one key, as a number or an argument of jit",
  (seed) => {
    expectClose(jit((n: number) => random.key(n))(seed), random.key(seed), 0);
  },
);

test("integer arrays are seeds too", () => {
  expect(numbersIn(vmap((seed: NDArray) => random.key(seed))(array([3, -1], int32)))).toEqual([0, 3, 0, 2 ** 32 - 1]);
});

test("foldIn gives a row of split", () => {
  expectClose(random.foldIn(key, 2), random.split(key, 3).slice(2), 0);
});

test("normal draws have mean 0 and deviation 1", () => {
  const z = random.normal(key, [100_000]);
  expectClose([z.mean(), std(z)], [0, 1], 0.01);
});

test("a permutation holds each number once", () => {
  expectClose(sort(random.permutation(key, 3000)), arange(3000), 0);
});

test("a masked class is never drawn", () => {
  expect(new Set(numbersIn(random.categorical(key, array([0, -Infinity, 0]), { shape: [500] })))).toEqual(
    new Set([0, 2]),
  );
});

test("uniform is differentiable in its bounds", () => {
  expectClose(grad((max: NDArray) => random.uniform(key, [], { max }))(array(2)), random.uniform(key), 0);
});

test("a draw and a split are one kernel each", () => {
  expect(explain(() => [random.normal(key, [100]), random.split(key, 4)])().kernels).toHaveLength(2);
});

const call =
  (f: (...args: never[]) => unknown, ...args: unknown[]) =>
  (): unknown =>
    Reflect.apply(f, null, args);

test.each<[() => unknown, typeof ShapeError | typeof DTypeError, string]>([
  [call(random.normal, 42, [2]), DTypeError, "random.normal: a key comes first"],
  [
    call(random.randint, random.key(0), [3], 0, array(4e9, { dtype: "uint32" })),
    DTypeError,
    "a bound cannot be uint32",
  ],
  [call(random.normal, array([0, 1]), [2]), DTypeError, "a key is uint32[2], but got float32[2]"],
  [call(random.normal, random.split(key, 2), [2]), ShapeError, "map over several with vmap"],
  [call(random.normal, key, [2], int32), DTypeError, 'dtype must be one of "float32", "float64"'],
  [call(random.uniform, key, [2], { minval: 0 }), DTypeError, "unknown option"],
  [call(random.key, 0.5), DTypeError, "the seed must be a whole number"],
  [call(jit(random.key), 2 ** 60), DTypeError, "the seed must be a whole number"],
  [call(random.foldIn, key, arange(2)), ShapeError, "n must be a scalar"],
  [call(random.randint, key, [2], 0, 2 ** 32), DTypeError, "hi must be a whole number from"],
  [call(random.bernoulli, key, array([0.1, 0.2]), [3]), ShapeError, "cannot broadcast [2] to [3]"],
  [call(random.categorical, key, arange(0)), ShapeError, "no class to draw"],
  [call(random.permutation, key, -1), ShapeError, "n must be 0 or more"],
])("bad call %# is refused", (bad, kind, message) => {
  expect(bad).toThrow(kind);
  expect(bad).toThrow(message);
});

test("randint takes 2³¹ as its bound beside an array too, and names a bound that is no number", () => {
  const [key, least] = [random.key(3), 2 ** 31 - 9];
  const drawn = random.randint(key, [6], array(least, { dtype: "int32" }), 2 ** 31);
  expect(numbersIn(drawn)).toEqual(numbersIn(random.randint(key, [6], least, 2 ** 31)));
  expect(new Set(numbersIn(drawn)).size).toBeGreaterThan(1);
  expect(() => random.randint(key, [6], null, 3)).toThrow(/random.randint: lo should be/);
});
