import { assertShape, DTypeError, jit, ShapeError, sum, vmap, zeros, type NDArray } from "cotangent";
import { expect, test } from "vitest";

const x: NDArray = zeros([2, 3]);
const check = assertShape as (x: unknown, shape: unknown) => unknown;

test.each([[[2, 3]], [[null, 3]], [[null, null]]])("passes %j, and gives the array", (shape) => {
  expect(check(x, shape)).toBe(x);
});

test.each([
  [[3, 2], "[3, 2]"],
  [[null, 2], "[?, 2]"],
  [[2], "[2]"],
  [[2, 3, null], "[2, 3, ?]"],
])("refuses %j", (shape, shown) => {
  expect(() => check(x, shape)).toThrow(new ShapeError(`assertShape: expected shape ${shown}, got [2, 3]`));
});

test("refuses what is no array or no shape", () => {
  expect(() => check([1, 2], [2])).toThrow(DTypeError);
  expect(() => check(x, 6)).toThrow(DTypeError);
  expect(() => check(x, [-1, 3])).toThrow("assertShape: each size in a shape must be 0 or more, got -1");
});

test("sees one example's shape while tracing", () => {
  const total = (row: NDArray): NDArray<[]> => {
    assertShape(row, [3]);
    return sum(row);
  };
  expect(jit(vmap(total))(x).shape).toEqual([2]);
  expect(() => jit(total)(x)).toThrow(ShapeError);
});
