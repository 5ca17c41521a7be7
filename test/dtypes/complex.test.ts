import { readFileSync } from "node:fs";
import * as c from "cotangent";
import { array, complex, grad, jit, type NDArray } from "cotangent";
import { describe, expect, test } from "vitest";
import { allSteps, isKernel } from "../../compiler/lower/index.js";
import { viaSource } from "../print/printed.js";
import { planOf } from "../lower/traffic.js";

const i = complex(0, 1);
const z = complex(array([1, -3]), array([2, 0.5]));
const partsOf = (x: NDArray): number[] => [...x.dataSync()];

describe("the elementary functions", () => {
  const table: Record<string, string> = JSON.parse(readFileSync("test/dtypes/fixtures/complex.json", "utf8"));
  const pairsOf = (numbers: readonly number[]) =>
    numbers.flatMap((re, k) => (k % 2 === 0 ? [{ re, im: numbers[k + 1] }] : []));
  const read = (name: string) => pairsOf(table[name].split(" ").map(Number));
  const points = read("points");
  const names = Object.keys(table).filter((name) => name !== "points") as "exp"[];

  test.each([
    ["complex64", 1e-6],
    ["complex128", 2e-15],
  ] as const)("agree with NumPy in %s, on both sides of each branch cut", (dtype, tolerance) => {
    const results = jit((x: NDArray) => names.map((name) => c[name](x)))(array(points, { dtype }));
    const faults = names.flatMap((name, k) => {
      const found = pairsOf(partsOf(results[k]));
      return read(name).flatMap(({ re, im }, j) => {
        const size = Math.hypot(re, im);
        const gap = Math.hypot(found[j].re - re, found[j].im - im);
        const isRight = Number.isFinite(size) ? gap <= tolerance * size : !Number.isFinite(found[j].re + found[j].im);
        return isRight ? [] : [{ name, at: points[j], found: found[j], re, im }];
      });
    });
    expect(faults).toEqual([]);
  });

  test("have their derivatives, to the second order", () => {
    const at = array({ re: 0.3, im: -0.6 }, { dtype: "complex128" });
    const slope = (f: (x: NDArray) => NDArray) => (x: NDArray) => c.jvp(f, [x], [c.onesLike(x)])[1];
    const step = array({ re: 0, im: 1e-5 }, { dtype: "complex128" });
    const difference = (f: (x: NDArray) => NDArray) =>
      f(at.add(step))
        .sub(f(at.sub(step)))
        .div(step.mul(2));
    const gaps = jit(() =>
      names
        .filter((name: string) => name !== "sign")
        .flatMap((name) => [c[name], slope(c[name])].map((f) => c.abs(slope(f)(at).sub(difference(f))))),
    );
    expect(Math.max(...gaps().map((gap) => gap.item()))).toBeLessThan(1e-8);
  });

  test("neither overflow nor underflow on the way", () => {
    const [huge, tiny] = [complex(3e38, 3e38), complex(3e-30, 4e-30)];
    expect(c.div(complex(1e30, 1e30), complex(1e30, -1e30)).item()).toEqual({ re: 0, im: 1 });
    expect(c.abs(tiny).item() / 5e-30).toBeCloseTo(1);
    expect(c.sqrt(huge).item().re / 1.9029767e19).toBeCloseTo(1);
    expect(c.tanh(complex(200, 1)).item()).toEqual({ re: 1, im: 0 });
    expect(c.exp(complex(200, 0)).item()).toEqual({ re: Infinity, im: 0 });
  });

  test("powers are exact where they can be", () => {
    expect(c.allclose(c.pow(i, 7), c.neg(i), { atol: 0, rtol: 0 })).toBe(true);
    expect(c.allclose(c.pow(complex(0, 0), array([0, 2.5])), array([1, 0]), { atol: 0 })).toBe(true);
    expect(c.allclose(c.pow(i, i), Math.exp(-Math.PI / 2))).toBe(true);
  });
});

describe("complex arrays", () => {
  test("are made from parts or items, and read as either", () => {
    expect([z.dtype, partsOf(z)]).toEqual(["complex64", [1, 2, -3, 0.5]]);
    expect(partsOf(array(z.toArray()))).toEqual(partsOf(z));
    expect(partsOf(array([1, { re: 2, im: 3 }, i]))).toEqual([1, 0, 2, 3, 0, 1]);
    expect(partsOf(array(Float32Array.of(1, 2), { dtype: "complex64" }))).toEqual([1, 0, 2, 0]);
    expect(partsOf(c.linspace(0, 1, 2, { dtype: "complex128" }))).toEqual([0, 0, 1, 0]);
    expect(partsOf(c.linspace(0, i, 3))).toEqual([0, 0, 0, 0.5, 0, 1]);
    expect(c.zeros([0, 2], { dtype: "complex64" }).sum().item()).toEqual({ re: 0, im: 0 });
  });

  test("promote as in JAX", () => {
    const others = [2.5, c.arange(2), array([true]), c.ones([2], { dtype: "float64" })];
    expect(others.map((x) => c.mul(z, x).dtype)).toEqual(["complex64", "complex64", "complex64", "complex128"]);
    expect([c.abs, c.angle, c.variance, c.imag].map((f) => f(z).dtype)).toEqual(Array(4).fill("float32"));
  });

  test("print as in NumPy", () => {
    expect(String(z)).toBe("[ 1.+2.j  -3.+0.5j]");
    expect([String(i), String(complex(1.5, -2))]).toEqual(["1j", "(1.5-2j)"]);
  });

  test("reduce", () => {
    expect(c.prod(z).item()).toEqual({ re: -4, im: -5.5 });
    expect(partsOf(c.cumprod(z))).toEqual([1, 2, -4, -5.5]);
    expect([c.variance(z).item(), c.std(z).item() ** 2]).toEqual([4.5625, expect.closeTo(4.5625)]);
    expect(c.allclose(c.logsumexp(z), c.log(c.exp(z).sum()))).toBe(true);
    expect([c.all(i).item(), c.isfinite(complex(0, NaN)).item(), c.isclose(i, 0).item()]).toEqual([true, false, false]);
  });

  test("pass through loops and branches, under vmap", () => {
    const escape = (point: NDArray) =>
      c.whileLoop(
        ([w, n]: NDArray[]) => c.logicalAnd(c.less(c.abs(w), 2), c.less(n, 20)),
        ([w, n]: NDArray[]) => [w.mul(w).add(point), n.add(1)],
        [c.zerosLike(point), array(0)],
      )[1];
    expect(
      c
        .vmap(escape)(array([i, complex(0.5, 0.5), complex(1, 0)]))
        .toArray(),
    ).toEqual([20, 5, 2]);
    const choose = jit((flag: NDArray, x: NDArray) => c.cond(flag, c.conj, () => 0, x));
    expect([true, false].map((flag) => partsOf(choose(array(flag), i)))).toEqual([
      [0, -1],
      [0, 0],
    ]);
  });

  test("are updated in place by a loop, and by its gradient", () => {
    const fill = (x: NDArray) =>
      c.foriLoop(1, 1000, (k, y: NDArray) => c.at(y, k).add(c.at(y, k.sub(1)).get().mul(i)), x);
    const loss = (x: NDArray) => c.real(fill(x).sum());
    const x = c.ones([1000], { dtype: "complex64" });
    expect(partsOf(jit(fill)(x)).slice(0, 8)).toEqual([1, 0, 1, 1, 0, 1, 0, 0]);
    const inLoops = [fill, grad(loss)].flatMap((f) => planOf(f, [x]).steps.filter(({ kind }) => kind === "repeat"));
    const kernels = allSteps(inLoops).filter(isKernel);
    expect(Math.max(...kernels.map(({ extents }) => extents.reduce((a, b) => a * b, 1)))).toBe(2);
  });

  test("have JAX's gradient, the conjugate of the way uphill", () => {
    expect(partsOf(grad((x: NDArray) => c.square(c.abs(x)))(complex(3, 4)))).toEqual([6, -8]);
    expect(grad((t: NDArray) => c.imag(c.exp(i.mul(t))))(array(0)).item()).toBe(1);
  });

  test("have a complex derivative where that is promised", () => {
    const holomorphic = true;
    const cube = (x: NDArray) => x.pow(3).sum();
    expect(partsOf(grad(cube, { holomorphic })(z))).toEqual(partsOf(c.square(z).mul(3)));
    for (const jacobian of [c.jacfwd, c.jacrev])
      expect(c.allclose(jacobian(c.square, { holomorphic })(z), c.diag(z.mul(2)))).toBe(true);
    expect(c.allclose(c.hessian(cube, { holomorphic })(z), c.diag(z.mul(6)))).toBe(true);
    expect(() => grad(c.abs, { holomorphic })(i)).toThrow("grad: holomorphic needs complex arguments and results");
  });

  test("print as source that computes the same", () => {
    const f = grad((x: NDArray, scale: NDArray) => c.abs(c.exp(x.mul(z).mul(scale)).add(0.1).sum()));
    const args = [c.conj(z), array(0.5)] as const;
    expect(partsOf(viaSource(f)(...args))).toEqual(partsOf(f(...args)).map((part) => expect.closeTo(part, 3)));
  });

  test("solve and invert, in stacks", () => {
    const a = c.stack([c.outer(z, c.conj(c.flip(z))).add(c.diag(z)), c.diag(z)]);
    const [identity, near] = [c.eye(2), { atol: 1e-5 }];
    expect(c.allclose(c.linalg.inv(a).matmul(a), identity, near)).toBe(true);
    expect(c.allclose(c.einsum("bij,bj->bi", a, c.linalg.solve(a, z)), z, near)).toBe(true);
    expect(c.allclose(c.linalg.solve(identity.mul(2), z), z.div(2))).toBe(true);
  });

  test("have norms", () => {
    expect([
      c.linalg.norm(complex(array([3, 0]), array([0, 4]))).item(),
      c.linalg.norm(c.diag(z), { ord: 1 }).dtype,
    ]).toEqual([5, "float32"]);
    expect(() => c.linalg.norm(c.diag(z), { ord: 2 })).toThrow("linalg.norm: needs real numbers");
  });

  test.each<[string, () => unknown]>([
    ["less", () => c.less(z as NDArray, 0)],
    ["maximum", () => c.maximum(z as NDArray, 0)],
    ["max", () => c.max(z as NDArray)],
    ["argmin", () => c.argmin(z)],
    ["sort", () => c.sort(z as NDArray)],
    ["round", () => c.round(z as NDArray)],
    ["mod", () => c.mod(z, 2)],
    ["erf", () => c.erf(z)],
    ["astype", () => z.astype("float32")],
    ["array", () => array([{ re: 1, im: 2 }], { dtype: "float32" })],
    ["scatter", () => c.at(z, 0).max(1)],
    ["nn.softmax", () => c.nn.softmax(z)],
    ["linalg.cholesky", () => c.linalg.cholesky(c.diag(z))],
  ])("are refused by %s", (name, f) => {
    expect(f).toThrow(c.DTypeError);
    expect(f).toThrow(`${name}: needs real numbers, got complex64; take real, imag or abs first`);
  });

  test("lose no imaginary part in silence", () => {
    expect(() => c.at(c.zeros([2]) as NDArray, 0).set(i)).toThrow("cannot write complex64 into an array of float32");
    expect(() => grad(c.sin as (x: NDArray) => NDArray)(i)).toThrow(c.DTypeError);
    expect(() => c.jacfwd(c.abs)(z)).toThrow("jacfwd: needs a real argument");
  });
});
