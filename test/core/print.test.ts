import { format } from "node:util";
import { arange } from "cotangent";
import { expect, test } from "vitest";
import { evaluate } from "./evaluate.js";

// The texts are those of NumPy 2.5's `str`.
test.each([
  ["array([1, 2.5, -3])", "[ 1.   2.5 -3. ]"],
  ["m", "[[1. 2. 3.]\n [4. 5. 6.]]"],
  ["array([0.1, 1 / 3])", "[0.1        0.33333334]"],
  ['array([0.1, 1 / 3], { dtype: "float64" })', "[0.1        0.33333333]"],
  ["array([NaN, -Infinity, -0, 1.5])", "[ nan -inf -0.   1.5]"],
  ["array([1e-5, 1.25, 100])", "[1.00e-05 1.25e+00 1.00e+02]"],
  ["array([1, 2000])", "[1.e+00 2.e+03]"],
  ["array([2 ** -9])", "[0.00195312]"],
  ['array([1e-100, 1], { dtype: "float64" })', "[1.e-100 1.e+000]"],
  ["array(1)", "1.0"],
  ["array(0.1)", "0.1"],
  ["array(1e-7)", "1e-07"],
  ["sqrt(2)", "1.4142135623730951"],
  ["array(true)", "True"],
  ["b", "[ True False  True]"],
  ["u", "[         1          2 4294967295]"],
  ["zeros([2, 0])", "[]"],
  ["reshape(arange(-2, 6), [2, 2, 2])", "[[[-2 -1]\n  [ 0  1]]\n\n [[ 2  3]\n  [ 4  5]]]"],
  ["arange(30)", "[ 0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 16 17 18 19 20 21 22 23\n 24 25 26 27 28 29]"],
  ["arange(1001)", "[   0    1    2 ...  998  999 1000]"],
  [
    "reshape(arange(1600), [40, 40])",
    "[[   0    1    2 ...   37   38   39]\n [  40   41   42 ...   77   78   79]\n [  80   81   82 ...  117  118  119]\n ...\n" +
      " [1480 1481 1482 ... 1517 1518 1519]\n [1520 1521 1522 ... 1557 1558 1559]\n [1560 1561 1562 ... 1597 1598 1599]]",
  ],
])("String(%s)", (source, text) => {
  expect(evaluate(`String(${source})`)).toBe(text);
});

test("a template prints as String does", () => {
  expect(evaluate("`${v}`")).toBe("[1. 2. 3.]");
});

test.each([
  ["array(1)", "array(1., dtype=float32)"],
  ["m", "array([[1., 2., 3.],\n       [4., 5., 6.]], dtype=float32)"],
  ["{ i }", "{ i: array([0, 1, 2], dtype=int32) }"],
  ["zeros([2, 0])", "array([], shape=[2, 0], dtype=float32)"],
  ["arange(2000)", "array([   0,    1,    2, ..., 1997, 1998, 1999], shape=[2000], dtype=int32)"],
  ["arange(1e6)", "array([     0,      1,      2, ..., 999997, 999998, 999999],\n      shape=[1000000], dtype=int32)"],
])("console.log(%s) adds the dtype, and any shape that is hidden", (source, text) => {
  expect(format(evaluate(source))).toBe(text);
});

test.each([[Array(8).fill(6)], [Array(20).fill(2)], [[1, 9, 9, 9, 9, 9]]])(
  "shape %j prints in a few pages",
  (shape) => {
    const text = String(arange(shape.reduce((a, b) => a * b)).reshape(shape));
    expect(text.match(/\d+/g).length).toBeLessThanOrEqual(1296);
    expect(text).toMatch(/^\[+ *0 +1\b/);
    expect(text.length).toBeLessThan(50_000);
  },
);
