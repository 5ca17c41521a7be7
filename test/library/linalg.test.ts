import { describe, expect, test } from "vitest";
import {
  array,
  concatenate,
  diag,
  DTypeError,
  eye,
  grad,
  hessian,
  jacrev,
  linalg,
  ones,
  pad,
  random,
  ShapeError,
  useBackend,
  zeros,
} from "cotangent";
import type { NDArray } from "cotangent";
import { numericalJacobian, verifyGrads } from "cotangent/props";
import { expectClose, numbersIn } from "./close.js";

// These matrices are small and each program runs once, so interpreting is quicker than compiling.
await useBackend("reference");

const doubles = (rows: number[][]): NDArray => array(rows, { dtype: "float64" });
const noise = (...shape: number[]): NDArray => random.normal(random.key(3), shape, { dtype: "float64" });
const det = (a: NDArray): NDArray => linalg.det(a);

describe("the derivative of det", () => {
  test("is the matrix of cofactors at a singular matrix", () => {
    expectClose(
      grad(det)(
        doubles([
          [1, 2],
          [3, 6],
        ]),
      ),
      [6, -3, -2, 1],
      0,
    );
  });

  test.each([0, 2, 4])("holds with a zero column at %i, wherever the zero pivot falls", (column) => {
    const a = noise(5, 5).mul(ones([5]).sub(eye(5).slice(column)));
    expectClose(grad(det)(a), numericalJacobian(det)(a), 1e-7);
  });

  test("is 0 two ranks short", () => {
    expectClose(grad(det)(diag(array([0, 1, 0, 2]))), zeros([4, 4]), 0);
  });

  test("holds to second order when the last pivot is 0", () => {
    const a = doubles([
      [2, 1, 0, 1],
      [1, 3, 1, 0],
      [0, 1, 4, 1],
      [2, 1, 0, 1],
    ]);
    expectClose(hessian(det)(a), numericalJacobian(grad(det))(a), 1e-7);
  });
});

describe("derivatives to third order, in reverse mode", () => {
  const b = noise(4);
  test.each<[string, (a: NDArray) => NDArray, NDArray]>([
    ["solve", (a) => linalg.solve(a, b), noise(4, 4)],
    ["det", det, noise(4, 4)],
    ["cholesky", (a) => linalg.cholesky(a.add(eye(3).mul(5))), noise(3, 3)],
  ])("%s", async (_, f, a) => {
    await expect(verifyGrads(f, [a], { order: 3, modes: ["reverse"] })).resolves.toMatchObject({
      right: { skipped: [] },
    });
  });
});

describe("derivatives to second order", () => {
  test.each<[string, (a: NDArray) => NDArray, NDArray]>([
    ["wide qr", (a) => concatenate(linalg.qr(a), { axis: 1 }), noise(2, 4)],
    ["wide lstsq", (a) => linalg.lstsq(a, noise(2)), noise(2, 4)],
    ["pinv", (a) => linalg.pinv(a), noise(4, 2)],
    [
      "lstsq at equal singular values",
      (a) => linalg.lstsq(a, noise(3)),
      doubles([
        [1, 0],
        [0, 1],
        [0, 0],
      ]),
    ],
    [
      "lstsq along matrices of rank one",
      (x) => linalg.lstsq(x.matmul(x.T.add(1)), noise(3), { rcond: 1e-9 }),
      noise(3, 1),
    ],
  ])("%s", async (_, f, a) => {
    await expect(verifyGrads(f, [a], { order: 2 })).resolves.toMatchObject({ right: { skipped: [] } });
  });
});

test("the values of eigh and svd have gradients where they are equal", () => {
  expectClose(grad((a: NDArray) => linalg.eigh(a)[0].sum())(eye(3)), eye(3), 0);
  expectClose(grad((a: NDArray) => linalg.norm(a, { ord: "nuc" }))(eye(3)), eye(3), 0);
});

describe("norm", () => {
  test.each([null, 1, 2, 3, Infinity])("of order %s has gradient 0 at the origin", (ord) => {
    expectClose(jacrev((x: NDArray) => linalg.norm(x, { ord }))(zeros([3])), [0, 0, 0], 0);
  });

  test("takes the other orders of NumPy", () => {
    const [x, a] = [
      array([3, 0, -4]),
      array([
        [1, -2],
        [0, 4],
      ]),
    ];
    expectClose(
      [0, -1, 0.5].map((ord) => linalg.norm(x, { ord })),
      [2, 0, (Math.sqrt(3) + 2) ** 2],
      1e-5,
    );
    expectClose(
      [-1, -Infinity].map((ord) => linalg.norm(a, { ord })),
      [1, 3],
      0,
    );
    expect(linalg.norm(ones([2, 3, 4]), { ord: 2, axis: [2, 0], keepDims: true }).shape).toEqual([1, 3, 1]);
  });

  test("of a high order does not overflow", () => {
    expectClose(linalg.norm(array([1e3, 10]), { ord: 50 }), [1e3], 1e-3);
  });
});

test("integers are factored in float32, and mixed floats in float64", () => {
  const whole = array(
    [
      [2, 0],
      [0, 4],
    ],
    { dtype: "int32" },
  );
  expect([linalg.inv(whole).dtype, linalg.solve(whole, noise(2)).dtype]).toEqual(["float32", "float64"]);
  expect(numbersIn(linalg.inv(whole))).toEqual([0.5, 0, 0, 0.25]);
});

const any = (...shape: number[]): NDArray => ones(shape);

test.each<[() => unknown, typeof ShapeError | typeof DTypeError, string]>([
  [() => linalg.inv(any(2, 3)), ShapeError, "linalg.inv: needs square matrices, got shape [2, 3]"],
  [() => linalg.qr(any(3)), ShapeError, "linalg.qr: needs at least 2 axes"],
  [() => linalg.solve(any(3, 3), any(2)), ShapeError, "linalg.solve: the matrix has 3 rows and the right-hand side 2"],
  [() => linalg.solve(any(2, 3, 3), any(4, 3, 1)), ShapeError, "linalg.solve: shapes [2] and [4] do not broadcast"],
  [() => linalg.norm(any(2, 2, 2), { ord: 1 }), ShapeError, "linalg.norm: ord needs one axis or two"],
  [() => linalg.norm(any(2), { ord: "nuc" }), DTypeError, "the ord of a vector must be a number"],
  [() => linalg.norm(any(2, 2), { ord: 3 }), DTypeError, "the ord of a matrix must be one of"],
  [() => linalg.lstsq(any(2, 2), any(2), { rcond: -1 }), DTypeError, "rcond must be 0 or more"],
  [
    () => Reflect.apply(linalg.svd, null, [any(2, 2), { fullMatrices: true }]),
    DTypeError,
    "takes 1 argument and no options",
  ],
  [() => Reflect.apply(linalg.det, null, [[[1]]]), DTypeError, "make one with array"],
])("bad call %# is refused", (call, kind, message) => {
  expect(call).toThrow(kind);
  expect(call).toThrow(message);
});

describe("badly conditioned matrices", () => {
  const times = Array.from({ length: 20 }, (_, i) => i / 19);
  const powers = array(times.map((t) => [0, 1, 2, 3, 4, 5, 6].map((k) => t ** k)));

  test("the gradient of lstsq in float32 is as accurate as a condition number of 2e4 allows", () => {
    const y = array(times.map((t, i) => Math.sin(6 * t) + 0.01 * Math.cos(7 * i)));
    const byQr = (a: NDArray): NDArray => {
      const [q, r] = linalg.qr(a);
      return linalg.solveTriangular(r, q.T.matmul(y)).sum();
    };
    const expected = grad(byQr)(powers.astype("float64"));
    const actual = grad((a: NDArray) => linalg.lstsq(a, y).sum())(powers);
    expectClose(actual, expected, 0.01 * Math.max(...numbersIn(expected).map(Math.abs)));
  });

  test("a cofactor may be far greater than the determinant", () => {
    const a = eye(16)
      .mul(0.01)
      .add(
        pad(eye(15).mul(5), [
          [0, 1],
          [1, 0],
        ]),
      );
    expectClose(
      grad(det)(a)
        .slice(15, 0)
        .div(5 ** 15),
      -1,
      1e-5,
    );
  });

  test("a cofactor may be in range where a product of pivots is not", () => {
    const graded = diag(array([1e-13, 1e-13, 1e-13, 1e3])).add(
      pad(eye(3), [
        [0, 1],
        [1, 0],
      ]),
    );
    expectClose(grad(det)(graded).slice([], 0), [0, 0, 1e3, -1], 1e-3);
  });

  test("a wide system is solved to rounding", () => {
    const b = powers.sum({ axis: 0 });
    expectClose(powers.T.matmul(linalg.lstsq(powers.T, b)), b, 2e-5);
  });

  test.each([
    [0.1, 5],
    [10, 0.1],
  ])("det and its gradient hold where a product of the pivots %d and %d leaves the range", (first, second) => {
    const a = diag(array(Array.from({ length: 100 }, (_, i) => (i < 50 ? first : second))));
    const value = (first * second) ** 50;
    const slopes = grad((m: NDArray) => linalg.det(m))(a);
    expectClose([linalg.det(a).div(value), slopes.matmul(a).div(value)], [1, eye(100)], 1e-4);
  });
});
