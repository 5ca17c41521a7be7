import { describe, expect, test } from "vitest";
import {
  abs,
  arange,
  array,
  cos,
  customJvp,
  DTypeError,
  exp,
  jacfwd,
  jit,
  less,
  linalg,
  log,
  ones,
  optim,
  ShapeError,
  sqrt,
  TraceError,
  where,
  zeros,
} from "cotangent";
import type { NDArray } from "cotangent";
import { expectClose } from "./close.js";

type Residuals = (x: NDArray) => NDArray[];

const halfSquares =
  (residuals: Residuals) =>
  (x: NDArray): NDArray =>
    residuals(x)
      .map((r): NDArray => r.mul(r).sum().mul(0.5))
      .reduce((a, b) => a.add(b));

const rosenbrock: Residuals = (x) => [
  x
    .slice([1, null])
    .sub(x.slice([0, -1]).pow(2))
    .mul(10),
  x.slice([0, -1]).sub(1),
];

/** The first four are from Moré, Garbow and Hillstrom, "Testing unconstrained optimization software" (1981). */
const PROBLEMS: [name: string, residuals: Residuals, start: number[], solution: number[]][] = [
  ["Rosenbrock's valley", rosenbrock, [-1.2, 1], [1, 1]],
  [
    "Beale's function",
    ([a, b]) => [1.5, 2.25, 2.625].map((y, i) => a.sub(a.mul(b.pow(i + 1))).sub(y)),
    [1, 1],
    [3, 0.5],
  ],
  [
    "Freudenstein and Roth's local minimum",
    ([a, b]) => [a.sub(13).add(b.neg().add(5).mul(b).sub(2).mul(b)), a.sub(29).add(b.add(1).mul(b).sub(14).mul(b))],
    [0.5, -2],
    [11.41278, -0.896805],
  ],
  [
    "Powell's singular function",
    ([a, b, c, d]) => [
      a.add(b.mul(10)),
      c.sub(d).mul(Math.sqrt(5)),
      b.sub(c.mul(2)).pow(2),
      a.sub(d).pow(2).mul(Math.sqrt(10)),
    ],
    [3, -1, 0, 1],
    [0, 0, 0, 0],
  ],
  ["a tiny objective", (x) => [x.sub(2).mul(1e-7)], [0], [2]],
  ["a huge objective", (x) => [x.sub(1.1).mul(1e7), x.sub(1.3).mul(1e7)], [0], [1.2]],
  ["a domain that the first step leaves", (x) => [log(x).add(5)], [0.5], [Math.exp(-5)]],
  ["a start far up an exponential", ([a, b]) => [exp(a).sub(2), b.sub(1)], [30, 0], [Math.LN2, 1]],
  ["a Jacobian that vanishes at the minimum", (x) => [x.sub(1).pow(2).add(1)], [4], [1]],
];

const SOLVERS = {
  minimize: (residuals: Residuals, x0: NDArray, options?: optim.LeastSquaresOptions<NDArray>) =>
    optim.minimize(halfSquares(residuals), x0, options),
  leastSquares: (residuals: Residuals, x0: NDArray, options?: optim.LeastSquaresOptions<NDArray>) =>
    optim.leastSquares(residuals, x0, options),
};

describe.each(Object.entries(SOLVERS))("%s", (_, solve) => {
  describe.each([
    ["float32", 3e-2],
    ["float64", 2e-3],
  ] as const)("in %s", (dtype, tolerance) => {
    test.each(PROBLEMS)(
      "solves %s, and knows it when it starts again from there",
      async (_name, residuals, start, solution) => {
        const result = await solve(residuals, array(start, { dtype }));
        expect(result).toMatchObject({ converged: true, x: { dtype } });
        expectClose(result.x, solution, tolerance);
        expect(await solve(residuals, result.x)).toMatchObject({ converged: true });
      },
    );
  });

  const start = array([-1.2, 1]);

  test("traces the function once, and reports each step", async () => {
    let traces = 0;
    const values: number[] = [];
    const counted: Residuals = (x) => (traces++, rosenbrock(x));
    const result = await solve(counted, start, { callback: ({ value }) => values.push(value) });
    expect([traces, values.length, values.at(-1)]).toEqual([1, result.iterations, result.value]);
  });

  test("stops at maxIterations", async () => {
    expect(await solve(rosenbrock, start, { maxIterations: 2 })).toMatchObject({ converged: false, iterations: 2 });
  });

  test("rejects with the reason of its signal", async () => {
    const [controller, reason] = [new AbortController(), new Error("enough")];
    await expect(
      solve(rosenbrock, start, { signal: controller.signal, callback: () => controller.abort(reason) }),
    ).rejects.toBe(reason);
    await expect(solve(rosenbrock, start, { signal: controller.signal })).rejects.toBe(reason);
  });

  const wrong = customJvp(
    (x: NDArray) => x,
    ([x], [t]) => [x, t.neg()],
  );

  test.each<[string, Residuals, RegExp]>([
    ["NaN at the start", (x) => [log(x.neg())], /not finite at x0/],
    ["an infinite slope at the start", (x) => [sqrt(x.sub(1)).add(1)], /is not finite at x$/],
    ["a wall of NaN", (x) => [where(less(x, 0.5), NaN, x)], /not finite just downhill/],
    ["a wrong derivative", (x) => [wrong(x)], /wrong derivative/],
    ["a kink", (x) => [abs(x.sub(0.3)).add(1)], /kink/],
  ])("does not claim to converge with %s", async (_name, residuals, reason) => {
    expect(await solve(residuals, ones([1]))).toMatchObject({
      converged: false,
      reason: expect.stringMatching(reason),
    });
  });

  test("refuses bad calls", async () => {
    await expect(solve(rosenbrock, arange(2))).rejects.toThrow("x0 should hold floats");
    await expect(solve(rosenbrock, start, { maxIterations: -1 })).rejects.toThrow(DTypeError);
    let inside!: Promise<unknown>;
    jit(() => ((inside = solve(rosenbrock, start)), null))();
    await expect(inside).rejects.toThrow(TraceError);
  });
});

test("minimize follows a valley between parameters of very different sizes, in float32", async () => {
  const t = arange(1, 15).mul(50.5);
  const curve = ([height, rate]: NDArray): NDArray => exp(t.mul(rate).neg()).neg().add(1).mul(height);
  const best = array([240, 5.5e-4]);
  const { x, converged } = await optim.minimize(
    halfSquares((p) => [curve(p).sub(curve(best))]),
    array([500, 1e-4]),
  );
  expect(converged).toBe(true);
  expectClose(x.div(best), [1, 1], 1e-3);
});

test("minimize does not converge on an objective with no floor", async () => {
  const result = await optim.minimize((x: NDArray) => x.sum(), zeros([2]));
  expect(result).toMatchObject({ converged: false, reason: expect.stringMatching(/not finite/) });
});

test("minimize needs a scalar", async () => {
  await expect(optim.minimize((x: NDArray) => x, zeros([2]))).rejects.toThrow(ShapeError);
});

test("minimize solves a hundred coupled unknowns", async () => {
  const { x, converged } = await optim.minimize(halfSquares(rosenbrock), zeros([100], { dtype: "float64" }));
  expect(converged).toBe(true);
  expectClose(x, ones([100]), 1e-6);
});

test("both solvers work on trees that mix arrays and plain numbers", async () => {
  const t = arange(5).astype("float32");
  const x0 = { rate: 0, line: [zeros([2]), null] as const };
  const residuals = ({ rate, line: [ends] }: { rate: NDArray; line: readonly [NDArray, null] }): NDArray[] => [
    exp(t.mul(rate)).sub(exp(t.mul(0.5))),
    ends.sub(array([1, 2])),
  ];
  const fitted = await optim.leastSquares(residuals, x0);
  const minimised = await optim.minimize((x) => halfSquares(() => residuals(x))(t), x0);
  for (const { x, converged } of [fitted, minimised]) {
    expect([converged, x.line[1], t.mul(x.rate).dtype]).toEqual([true, null, "float32"]);
    expectClose(x, [1, 2, 0.5], 1e-4);
  }
});

test("leastSquares takes more unknowns than residuals, and one that has no effect", async () => {
  const { x, converged } = await optim.leastSquares(([a, b]: NDArray) => a.add(b).sub(4), array([0, 0, 7]));
  expect(converged).toBe(true);
  expectClose(x, [2, 2, 7], 1e-6);
});

test("leastSquares reaches ten digits of a fit whose residuals stay large", async () => {
  // The residuals at [2, -0.5] are a fixed vector with the Jacobian's columns projected out of it.
  const t = arange(12).astype("float64").div(4);
  const curve = ([height, rate]: NDArray): NDArray => exp(t.mul(rate)).mul(height);
  const [best, wiggle] = [array([2, -0.5], { dtype: "float64" }), cos(t.mul(9))];
  const jacobian = jacfwd(curve)(best);
  const data = curve(best).add(wiggle.sub(jacobian.matmul(linalg.lstsq(jacobian, wiggle))));
  expectClose((await optim.leastSquares((x) => curve(x).sub(data), best.mul(-3))).x, best, 1e-9);
});

test("leastSquares refuses a function that returns nothing", async () => {
  await expect(optim.leastSquares(() => {}, ones([2]))).rejects.toThrow(/no residuals/);
});

describe("converged is true of the answer", () => {
  test("a line through Unix times is fitted in float32, though its slope is all but lost in rounding", async () => {
    const [t, y] = [arange(30).astype("float32").mul(128).add(1.7e9), arange(30).astype("float32").add(2)];
    const { x, converged } = await optim.leastSquares((p) => t.mul(p.slice(1)).add(p.slice(0)).sub(y), zeros([2]));
    expect(converged).toBe(true);
    expectClose(x.slice(1), 1 / 128, 1e-6);
  });

  test("a large residual that no parameter moves does not end the fit", async () => {
    const { x } = await optim.leastSquares((p) => [p.sub(3), array([1e7])], array([10]));
    expectClose(x, 3, 1e-5);
  });

  test("a kink is told from a minimum after a distant start", async () => {
    const f = ([a, b]: NDArray[]): NDArray => abs(a.sub(b)).mul(10).add(a.add(b).sub(10).pow(2));
    const result = await optim.minimize(f, [array(1e4), array(-2e4)]);
    expect(result).toMatchObject({ converged: false, reason: expect.stringContaining("kink") });
  });

  test("a narrow well far from 0 is no kink", async () => {
    const t = arange(41).astype("float32").div(4).add(6558);
    const peak = (p: NDArray): NDArray => exp(t.sub(p.slice(1)).div(p.slice(2)).pow(2).neg()).mul(p.slice(0));
    const y = peak(array([1, 6563.31, 1])).add(cos(arange(41).mul(7)).mul(0.05));
    const { x, converged } = await optim.minimize((p) => peak(p).sub(y).pow(2).sum(), array([0.5, 6564, 2]));
    expect(converged).toBe(true);
    expectClose(x, [1, 6563.31, 1], 0.1);
  });
});
