import * as c from "cotangent";
import { array, mul, stopGradient, sum, type NDArray } from "cotangent";
import { numericalGrad, numericalJacobian } from "cotangent/props";
import "cotangent/props/vitest";
import { expect, it } from "vitest";

it("is accurate to nearly double precision", () => {
  expect(numericalGrad(c.sin)(1).item()).toBeCloseTo(Math.cos(1), 11);
});

it("uses no derivative rule", () => {
  const wrong = c.customJvp(c.square, ([x], [t]) => [c.square(x), t]);
  expect(numericalGrad((x) => sum(wrong(x)))(array([1, 2]))).toEqual(array([2, 4]));
});

it("holds stopGradient values at the given point", () => {
  const couplings = c.ones([10, 10, 10]);
  const energy = (x: NDArray, y: NDArray): NDArray => c.einsum("ijk,i,j,k->", couplings, x, y, y);
  expect(numericalGrad((x) => energy(x, stopGradient(x)))(c.ones([10]))).toEqual(c.full([10], 100));
  expect(numericalGrad((x) => energy(x, x))(c.ones([10]))).toEqual(c.full([10], 300));
});

it("holds each step's own value inside a loop", () => {
  // y ← y · y₀ from 2: the factors are 2, 4 and 16.
  const step = (y: NDArray): NDArray => mul(y, stopGradient(y));
  const counted = (x: NDArray) => c.foriLoop(0, 3, (_, y) => step(y), x);
  const tested = (x: NDArray) => c.whileLoop((y) => c.less(y, 200), step, x);
  expect([numericalGrad(counted)(2), numericalGrad(tested)(2)]).toBeAllClose([128, 128], { rtol: 1e-10 });
});

it("gives the trees, shapes and dtypes that jacrev gives", () => {
  const f = (p: { w: NDArray; b: NDArray }, x: NDArray) => ({ y: c.tanh(c.matmul(p.w, x).add(p.b)), n: sum(x) });
  const p = { w: c.linspace(-1, 1, 6).reshape([2, 3]), b: array([0.1, 0.2], { dtype: "float64" }) };
  const [numerical, exact] = [numericalJacobian, c.jacrev].map((of) => of(f, { argnums: [0, 1] })(p, array([1, 0, 2])));
  expect(numerical).toBeAllClose(exact, { atol: 1e-6 });
  expect(c.tree.map((x) => x.dtype, numerical)).toEqual(c.tree.map((x) => x.dtype, exact));
});

it("finds its step at any scale", () => {
  const double = (x: number): NDArray => array(x, { dtype: "float64" });
  const slopes = [
    numericalGrad((y) => c.div(3e-25, y))(double(1e-25)),
    numericalGrad((x) => c.sin(x.add(1)))(double(1e-20)),
    numericalGrad(c.sin)(double(1e6)),
    numericalGrad((x) => c.exp(c.square(x.div(1e-7)).neg()))(double(1e-7)),
    numericalGrad((x) => c.abs(x.sub(1)))(double(1 + 1e-7)),
  ];
  expect(slopes).toBeAllClose([-3e25, Math.cos(1), Math.cos(1e6), -2e7 / Math.E, 1], { rtol: 1e-6 });
});

it("gives the mean slope at a kink, one side's at an edge, and NaN outside the domain", () => {
  expect(numericalGrad((x) => c.maximum(x, 0))(0).item()).toBeCloseTo(0.5, 10);
  expect(numericalGrad((x) => c.square(c.sqrt(x)))(0).item()).toBeCloseTo(1, 10);
  expect(numericalGrad(c.log)(-1).item()).toBeNaN();
});

it("refuses what grad refuses, and to be traced", () => {
  const same = (x: NDArray): NDArray => x;
  expect(() => numericalGrad(same)(array([1, 2]))).toThrow(/should return a scalar.*numericalJacobian/);
  expect(() => numericalJacobian(same)(c.arange(2))).toThrow(c.DTypeError);
  expect(() => c.jit(numericalGrad(c.sin))(1)).toThrow(c.TraceError);
});
