/** Bounds, robust losses, sparsity and the choice of mode in `minimize` and `leastSquares`. */
import * as c from "cotangent";
import { describe, expect, test } from "vitest";
import { expectClose, numbersIn } from "../library/close.js";

const { optim } = c;
type A = c.NDArray;
type Residuals = (x: A) => A;
const f64 = (data: number | number[]): A => c.array(data as number[], { dtype: "float64" });

const valley: Residuals = (x) =>
  c.concatenate([
    x
      .slice([1, null])
      .sub(c.square(x.slice([0, -1])))
      .mul(10),
    x.slice([0, -1]).sub(1),
  ]);
const halfSquares =
  (residuals: Residuals) =>
  (x: A): A =>
    c.square(residuals(x)).sum().div(2);

const SOLVERS = {
  minimize: (residuals: Residuals, x0: A, options?: optim.MinimizeOptions<A>) =>
    optim.minimize(halfSquares(residuals), x0, options),
  leastSquares: (residuals: Residuals, x0: A, options?: optim.MinimizeOptions<A>) =>
    optim.leastSquares(residuals, x0, options),
};

describe.each(Object.entries(SOLVERS))("%s", (_, solve) => {
  test.each<[string, optim.Bounds, number[]]>([
    ["an upper bound", [null, f64([0.5, 9])], [0.5, 0.25]],
    ["a lower bound that the start is outside", { lower: f64([0, 1.5]) }, [1.2243707487, 1.5]],
    ["a corner", [2, 3], [2, 3]],
    ["a fixed parameter", [f64([-0.5, -9]), f64([-0.5, 9])], [-0.5, 0.25]],
    ["bounds that do not bind", [-5, 5], [1, 1]],
  ])("meets %s", async (_name, bounds, solution) => {
    const { x, converged } = await solve(valley, f64([-1.2, 1]), { bounds });
    expect(converged).toBe(true);
    expectClose(x, solution, 1e-6);
  });

  test("meets the optimality conditions with many bounds in play", async () => {
    const [first, second] = c.random.split(c.random.key(1), 2);
    const [a, b] = [
      c.random.normal(first, [40, 30], { dtype: "float64" }),
      c.random.normal(second, [40], { dtype: "float64" }),
    ];
    const residuals: Residuals = (x) => a.matmul(x).sub(b);
    const { x, converged } = await solve(residuals, c.zeros([30], { dtype: "float64" }), { bounds: [0, 0.2] });
    expect([converged, numbersIn(x).includes(0), numbersIn(x).includes(0.2)]).toEqual([true, true, true]);
    expectClose(c.clip(x.sub(c.grad(halfSquares(residuals))(x)), 0, 0.2), x, 1e-6);
  });

  test("stays inside bounds that float32 cannot hold", async () => {
    const { x, converged } = await solve((y) => y.sub(c.array([-1, 1])), c.zeros([2]), { bounds: [-0.1, 0.1] });
    expect([converged, ...numbersIn(x).map((each) => Math.abs(each) <= 0.1)]).toEqual([true, true, true]);
    expectClose(x, [-0.1, 0.1], 1e-7);
  });

  test("picks the mode that the function allows", async () => {
    const doubled = c.customVjp((x: A) => x.mul(2), {
      forward: (x) => [x.mul(2), null],
      backward: (_, ct) => [ct.mul(2)],
    });
    const looped: Residuals = (x) =>
      c.whileLoop(
        ([i]) => c.less(i, 1),
        ([i, y]): A[] => [i.add(1), y.mul(2)],
        [f64(0), x] as A[],
      )[1];
    for (const twice of [doubled, looped])
      expectClose((await solve((x) => twice(x).sub(3), f64([0, 0]))).x, [1.5, 1.5], 1e-7);
    await expect(solve((x) => looped(doubled(x)), f64([1]))).rejects.toThrow(/no derivative in either mode/);
  });

  test("refuses bad bounds", async () => {
    const call = (bounds: unknown) => solve(valley, f64([0, 0]), { bounds: bounds as optim.Bounds });
    await expect(call([f64([0, 2]), 1])).rejects.toThrow("the bounds of element 1 of x0 are 2 and 1");
    await expect(call([NaN, 1])).rejects.toThrow(/leave it no value/);
    await expect(call([f64([0, 0, 0]), 1])).rejects.toThrow(/has shape \[3\], which does not fit float64\[2\]/);
    await expect(call({ min: 0 })).rejects.toThrow(/bounds should be \[lower, upper\]/);
  });
});

test("minimize takes bounds for parts of a tree, and gives the aux of its answer", async () => {
  const f = ({ a, b }: { a: A; b: A }) =>
    [c.square(a.add(1)).add(c.square(b.add(1)).sum()), { total: a.add(b.sum()) }] as const;
  const { x, aux } = await optim.minimize(
    f,
    { a: 3, b: f64([3, 3]) },
    { hasAux: true, bounds: { lower: { a: 0.5, b: null } } },
  );
  expectClose([x, aux], [0.5, -1, -1, -1.5], 1e-7);
});

test.each<[optim.Loss, (z: A) => A]>([
  ["huber", (z) => c.where(c.less(z, 1), z, c.sqrt(z).mul(2).sub(1))],
  ["softL1", (z) => c.sqrt(z.add(1)).sub(1).mul(2)],
  ["cauchy", c.log1p],
  ["arctan", c.atan],
])("leastSquares minimises the %s loss", async (loss, rho) => {
  const t = c.arange(10).astype("float64");
  const y = c.at(t.mul(2).add(c.sin(t.mul(5)).mul(0.3)), 7).set(90);
  const residuals: Residuals = ([slope, offset]) => t.mul(slope).add(offset).sub(y);
  const objective = (x: A): A =>
    rho(c.square(residuals(x).div(0.5)))
      .sum()
      .mul(0.125);
  const { x, value, converged } = await optim.leastSquares(residuals, f64([1.5, 0]), { loss, fScale: 0.5 });
  expect(converged).toBe(true);
  expectClose([value, c.grad(objective)(x)], [objective(x), 0, 0], 1e-6);
  expectClose(x, [2, 0], 0.3);
});

test("leastSquares fits 20,000 parameters through their sparsity, within bounds", async () => {
  const y: A = c.sin(c.arange(20_000).astype("float64").div(300));
  const residuals: Residuals = (x) => c.concatenate([c.sinh(x).sub(y), c.diff(x).mul(3)]);
  const { x, converged } = await optim.leastSquares(residuals, c.zerosLike(y), { bounds: [-0.5, null] });
  expect(converged).toBe(true);
  expectClose(c.maximum(x.sub(c.grad(halfSquares(residuals))(x)), -0.5), x, 1e-7);
});

test("leastSquares takes exact steps along an ill-conditioned chain, in whatever order its unknowns come", async () => {
  const order = c.random.permutation(c.random.key(0), 3000);
  const residuals: Residuals = (x) => c.diff(c.diff(c.pad(c.take(x, order), 1))).add(2 / 3001 ** 2);
  const { x, converged, iterations } = await optim.leastSquares(residuals, c.zeros([3000], { dtype: "float64" }));
  expect([converged, iterations < 40]).toEqual([true, true]);
  const t: A = c.arange(1, 3001).astype("float64").div(3001);
  expectClose(c.take(x, order), t.sub(t.mul(t)), 1e-9);
});
