/** Where a result is representable, float32 must give it: at huge, tiny and offset inputs it agrees with float64. */
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { abs, array, diag, eye, grad, linalg, max, pow, random, stack, tree, tril, type NDArray } from "cotangent";
import { expectClose, numbersIn } from "./close.js";

const noise = (seed: number, ...shape: number[]): NDArray => random.normal(random.key(seed), shape);
const dominant = (seed: number, n: number): NDArray => noise(seed, n, n).add(eye(n).mul(2 * n));

/** Each result is judged against its own greatest element, where float32 holds that. */
function expectAgreement(f: (a: NDArray) => unknown, a: NDArray, tolerance: number): void {
  const [narrow, wide] = [a, a.astype("float64")].map((x) => tree.leaves(f(x)) as NDArray[]);
  wide.forEach((wanted, i) => {
    const size = max(abs(wanted)).item();
    expect(size).toBeLessThan(Infinity);
    if (size > 1e-36 && size < 1e38) expectClose(narrow[i], wanted, tolerance * size);
  });
}

const forSeeds = (exponents: fc.Arbitrary<number>, check: (seed: number, scale: number) => void): void =>
  fc.assert(
    fc.property(fc.nat(1000), exponents, (seed, exponent) => check(seed, 10 ** exponent)),
    { seed: 12, numRuns: 25 },
  );

const column = (a: NDArray): NDArray => a.slice([], 0).add(a.slice(1));
const leading = (n: number) => (a: NDArray) => a.slice([0, n], [0, n]);

const FUNCTIONS: Record<string, (a: NDArray) => unknown> = {
  solve: (a) => linalg.solve(a, column(a)),
  inv: (a) => linalg.inv(a),
  det: (a) => [2, 3, 4].map((n) => linalg.det(leading(n)(a))),
  slogdet: (a) => linalg.slogdet(a)[1].add(1e3),
  cholesky: (a) => linalg.cholesky(a),
  choSolve: (a) => linalg.choSolve(linalg.cholesky(a), column(a)),
  luSolve: (a) => linalg.luSolve(linalg.luFactor(a), column(a)),
  solveTriangular: (a) => linalg.solveTriangular(a, column(a)),
  solveTridiagonal: (a) => linalg.solveTridiagonal(a.slice(0, [1, 4]), diag(a), a.slice(3, [0, 3]), column(a)),
  qr: (a) => linalg.qr(a),
  eigvalsh: (a) => linalg.eigvalsh(a),
  svdvals: (a) => linalg.svdvals(a),
  lstsq: (a) => linalg.lstsq(a, column(a)),
  pinv: (a) => linalg.pinv(a),
  matrixPower: (a) => [2, -2].map((n) => linalg.matrixPower(a, n)),
  "matrix norms": (a) => ([null, "nuc", 1, 2] as const).map((ord) => linalg.norm(a, { ord })),
  "vector norms": (a) => [2, 3, -2, 0.5].map((ord) => linalg.norm(a, { ord, axis: 1 })),
  "the gradient of norm": grad((a: NDArray) => linalg.norm(a)),
  "the gradient of slogdet": grad((a: NDArray) => linalg.slogdet(a)[1]),
  "the gradient of det": grad((a: NDArray) => linalg.det(leading(3)(a))),
};

test.each(Object.entries(FUNCTIONS))("%s holds at every scale", (_, f) =>
  forSeeds(fc.integer({ min: -36, max: 36 }), (seed, scale) => expectAgreement(f, dominant(seed, 4).mul(scale), 1e-5)),
);

describe.each([2, 3, 4])("a matrix of size %i", (n) => {
  const graded = (scale: number): NDArray => pow(scale, array([1, -1, 0.5, -0.5].slice(0, n)));

  test("with rows or columns of very different sizes has its determinant", () =>
    forSeeds(fc.integer({ min: -30, max: 30 }), (seed, scale) => {
      const a = dominant(seed, n).mul(graded(scale));
      for (const each of [a, a.T]) expectAgreement((x) => [linalg.det(x), linalg.slogdet(x)[1].add(1e3)], each, 1e-4);
    }));

  test("with rows of very different sizes is solved", () =>
    forSeeds(fc.integer({ min: -30, max: 30 }), (seed, scale) =>
      expectAgreement((a) => linalg.solve(a, a.sum({ axis: 1 })), dominant(seed, n).mul(graded(scale)).T, 1e-4),
    ));

  test("with an offset loses only the digits that its condition takes", () =>
    forSeeds(fc.integer({ min: 0, max: 4 }), (seed, offset) => {
      const f = (a: NDArray): unknown => [linalg.det(a), linalg.inv(a), linalg.cholesky(a), linalg.eigvalsh(a)];
      expectAgreement(f, dominant(seed, n).div(n).add(offset), 1e-6 * (offset + 10));
    }));
});

test.each([1e38, 1e-41])("a matrix of %d, at the end of the range, has its factors", (size) => {
  const a = array([1, 1, 1, 1, 1, 0.5, 1, 0.5, -1]).reshape([3, 3]).mul(size);
  const inUnits = (x: NDArray): NDArray => x.astype("float64").div(size);
  const f = (x: NDArray): unknown => [
    [linalg.eigvalsh(x), linalg.svdvals(x), linalg.qr(x)[1]].map(inUnits),
    linalg.lstsq(x, x.slice(2)),
  ];
  // The subnormal results have four digits.
  expectClose(f(a), f(a.astype("float64")), size > 1 ? 1e-5 : 2e-4);
});

test("small determinants are exact where they can be", () => {
  expect(linalg.det(eye(3).add(5000)).item()).toBe(15001);
  expect(linalg.det(eye(2).add(5000)).item()).toBe(10001);
  expect(linalg.det(eye(3, { dtype: "float64" }).add(1e9)).item()).toBeCloseTo(3e9 + 1, 5);
  expectClose(linalg.det(diag(array([1e-20, 1e20, 1e20]))), 1e20, 2e13);
  const counting = array([1, 2, 3, 4, 5, 6, 7, 8, 9]).reshape([3, 3]);
  expectClose(
    [counting, tril(counting), leading(2)(counting)].map((a) => linalg.det(a)),
    [0, 45, -3],
    0,
  );
  expect(
    numbersIn(
      [
        [Infinity, 2],
        [1e30, 1e30],
        [NaN, 1],
      ].map((d) => linalg.det(diag(array(d)))),
    ),
  ).toEqual([Infinity, Infinity, NaN]);
});

test.each([2, 3])("float64 determinants of size %i hold at every scale, within one stack", (n) => {
  const a = dominant(0, n).astype("float64");
  const exponents = [0, 1000, -1000, 500, -500, 300, -300];
  const rowsBy = (e: number): number[] => (n === 2 ? [e, -e / 2] : [e / 2, e, -e]).map((each) => 2 ** each);
  const stacks = stack(exponents.map((e) => a.T.mul(array(rowsBy(e), { dtype: "float64" })).T));
  const scales = array(
    exponents.map((e) => 2 ** (e / 2)),
    { dtype: "float64" },
  );
  for (const each of [stacks, stacks.transpose({ axes: [0, 2, 1] })])
    expectClose(
      linalg.det(each).div(scales).div(linalg.det(a)),
      exponents.map(() => 1),
      1e-15,
    );
});

test("expm keeps slow modes beside fast ones, and the digits of those that decay", () => {
  const rates = [-1e7, -60, -1e-3, 1, 80];
  const found = diag(linalg.expm(diag(array(rates))));
  expectClose(found.slice([1, null]).div(array(rates.slice(1).map(Math.exp))), [1, 1, 1, 1], 2e-5);
  expect(found.slice(0).item()).toBe(0);
  const sheared = linalg.expm(array([1, 1e8, 0, -1]).reshape([2, 2]));
  expectClose(sheared.div(array([Math.E, 1e8 * Math.sinh(1), 1, 1 / Math.E]).reshape([2, 2])), [1, 1, 0, 1], 2e-6);
});
