import * as c from "cotangent";
import { checkGrads } from "cotangent/props";
import { describe, expect, test } from "vitest";
import { expectClose, numbersIn } from "../library/close.js";

const { customRoot, grad, jacfwd, jit, linalg, optim, sparse, stack, vmap } = c;
type A = c.NDArray;
const f64 = (data: number | number[] | number[][]): A => c.array(data as number[], { dtype: "float64" });
const zeros = (...shape: number[]): A => c.zeros(shape, { dtype: "float64" });

const symmetric = f64([
  [4, 1, 0],
  [1, 3, 1],
  [0, 1, 2],
]);
const bisect = (f: (x: A) => A, x0: A): A =>
  c.whileLoop(
    ([, width]) => c.less(1e-15, width.max()),
    ([x, width]): A[] => [x.sub(c.sign(f(x)).mul(width)), width.div(2)],
    [x0, c.onesLike(x0).mul(4)] as A[],
  )[0];

test.each<[string, (p: A) => A]>([
  ["root", (p) => optim.root((x) => symmetric.matmul(x).add(c.exp(x.mul(p))), zeros(3)).x],
  ["fixedPoint", (p) => optim.fixedPoint((x) => c.cos(c.flip(x).mul(p)).div(2), zeros(3), { tolerance: 1e-14 }).x],
  ["argmin", (p) => optim.argmin((x) => c.cosh(symmetric.matmul(x).sub(p)).add(x.mul(x).mul(p)).sum(), zeros(3)).x],
  ["customRoot", (p) => customRoot((x) => x.pow(3).add(x.mul(p)).sub(1), zeros(3), bisect)],
  ["cg", (p) => linalg.cg(symmetric.add(c.diag(p)), c.sin(p), { tolerance: 1e-14 }).x],
  ["gmres", (p) => linalg.gmres((x) => x.mul(3).add(c.roll(x, 1).mul(p)), c.sin(p), { tolerance: 1e-14 }).x],
])("%s has the numerical derivatives, to second order", (_, solve) =>
  checkGrads(solve, [f64([0.3, 0.5, 0.9])], { order: 2 }),
);

test("customRoot ignores what its solver closes over", () => {
  expect(
    grad((p: A) =>
      customRoot(
        (x) => x.mul(x).sub(p),
        f64(1),
        () => c.sqrt(p),
      ),
    )(f64(4)).item(),
  ).toBe(0.25);
});

describe("root", () => {
  test.each<[string, (x: A) => A, number[], number[]]>([
    ["a start from which plain Newton diverges", c.atan, [10], [0]],
    ["a tiny function", (x) => x.sub(3).mul(1e-30), [0], [3]],
    ["a tiny root", (x) => x.mul(x).sub(1e-24), [3e-12], [1e-12]],
    ["a first step that overflows", (x) => c.exp(x).sub(2), [-20], [Math.LN2]],
    ["a first step out of the domain", (x) => c.log(x).add(5), [3], [Math.exp(-5)]],
    ["Rosenbrock's system", ([a, b]) => stack([b.sub(a.mul(a)).mul(10), a.sub(1)]), [-1.2, 1], [1, 1]],
    [
      "Powell's badly scaled system",
      ([a, b]) => stack([a.mul(b).mul(1e4).sub(1), c.exp(a.neg()).add(c.exp(b.neg())).sub(1.0001)]),
      [0, 1],
      [1.0981593296998e-5, 9.1061467398665],
    ],
  ])("solves %s", (_, f, start, solution) => {
    const scales = f64(solution.map((x) => x || 1));
    expectClose(optim.root(f, f64(start)).x.div(scales), f64(solution).div(scales), 1e-9);
  });

  test.each<[string, (x: A) => A, number[]]>([
    ["no root", (x) => x.mul(x).add(1), [3]],
    ["an asymptote", c.exp, [0]],
    ["a steep wall", (x) => c.sqrt(x).add(1), [1e-30]],
    ["an infinite slope beside a root", ([a, b]) => stack([c.sqrt(a).add(1), b.mul(b).sub(2)]), [0, 1]],
    ["a singular Jacobian", ([a, b]) => stack([a.add(b).sub(1), a.add(b).sub(2)]), [0, 0]],
    ["NaN", (x) => c.log(x), [-1]],
  ])("gives NaN for %s", (_, f, start) => {
    const { x, converged } = optim.root(f, f64(start));
    expect([converged.item(), numbersIn(x)]).toEqual([false, start.map(() => NaN)]);
  });

  test("takes trees, and plain numbers adopt the function's dtype", () => {
    const target = c.array([1, 2]);
    const { x, converged } = optim.root(({ a, b }) => [b.sub(target), a.mul(a).sub(b.sum())], {
      a: 1,
      b: c.zeros([2]),
    });
    expect([converged.item(), x.a.dtype]).toEqual([true, "float32"]);
    expectClose(x, [Math.sqrt(3), 1, 2], 1e-6);
  });

  test("picks the mode that the function allows", () => {
    const cube = c.customVjp((x: A) => x.pow(3), {
      forward: (x) => [x.pow(3), x],
      backward: (x, ct) => [x.mul(x).mul(3).mul(ct)],
    });
    const looped = (x: A): A =>
      c.whileLoop(
        ([i]) => c.less(i, 2),
        ([i, y]): A[] => [i.add(1), y.mul(x)],
        [f64(0), x] as A[],
      )[1];
    for (const size of [1, 1100]) {
      const solve = (f: (x: A) => A) => (p: A) =>
        optim.root((x) => f(x).add(x.mean()).sub(p), zeros(size).add(1)).x.mean();
      expectClose([grad(solve(cube))(f64(10)), jacfwd(solve(looped))(f64(10))], [1 / 13, 1 / 13], 1e-9);
    }
  });

  const laplacian = (u: A): A => {
    const p: A = c.pad(u, 1);
    const around = u.shape.flatMap((n, axis) =>
      [0, 2].map((from): A =>
        p.slice(...u.shape.map((m, k): [number, number] => (k === axis ? [from, from + n] : [1, 1 + m]))),
      ),
    );
    return around.reduce((a, b) => a.add(b)).sub(u.mul(around.length));
  };

  test.each([[[5000]], [[50, 50]]])("solves Bratu's problem on %j points, with no dense Jacobian", (shape) => {
    const residual = (k: A) => (u: A) => laplacian(u).add(c.exp(u).mul(k.div((shape[0] + 1) ** 2)));
    const total = (k: A): A => optim.root(residual(k), zeros(...shape)).x.mean();
    const both = jit(c.valueAndGrad(total));
    const [below, [, slope], above] = [1.999, 2, 2.001].map((k) => numbersIn(both(f64(k))));
    expectClose(slope, (above[0] - below[0]) / 0.002, 1e-6);
    expect(c.explain(both)(f64(2)).peakBytes).toBeLessThan(4000 * c.zeros(shape).size);
  });
});

describe("argmin", () => {
  test.each<[string, (x: A) => A, number[], number[], number]>([
    ["Rosenbrock's valley", ([a, b]) => b.sub(a.mul(a)).pow(2).mul(100).add(a.sub(1).pow(2)), [-1.2, 1], [1, 1], 1e-9],
    ["a start near a maximum", (x) => c.cos(x).sum(), [0.01], [Math.PI], 1e-9],
    ["a far start on a straight slope", (x) => c.hypot(x.sub(1e4), 1).sum(), [0], [1e4], 1e-6],
    [
      "values lost in cancellation",
      (x) => x.mul(x).sub(x.mul(0.2)).add(0.01).add(x.sub(0.1).pow(4)).sum(),
      [2],
      [0.1],
      1e-10,
    ],
    ["a shallow direction", ([a, b]) => a.sub(1).pow(2).mul(1e6).add(b.sub(2).pow(2).mul(1e-6)), [0, 0], [1, 2], 1e-8],
  ])("solves %s", (_, f, start, solution, tolerance) =>
    expectClose(optim.argmin(f, f64(start)).x, solution, tolerance),
  );

  test.each<[string, (x: A) => A]>([
    ["no floor", (x) => x.sum()],
    ["a saddle", ([a, b]) => a.mul(a).sub(b.mul(b)).add(b.pow(4))],
    ["NaN", (x) => c.log(x.neg()).sum()],
  ])("gives NaN for %s", (_, f) => expect(numbersIn(optim.argmin(f, f64([1, 0])).x)).toEqual([NaN, NaN]));
});

test("fixedPoint allows for slow contraction, and gives up on a map that runs away", () => {
  const { x, converged } = vmap((rate: A) => optim.fixedPoint((y) => y.mul(rate).add(1), f64(0), { tolerance: 1e-6 }))(
    f64([0.99, 0, 2, 1]),
  );
  expect(converged.toArray()).toEqual([true, true, false, false]);
  expectClose(x.slice([0, 2]), [100, 1], 2e-4);
});

test("a failed example has NaN derivatives, and can be masked out of a batch", () => {
  const solve = (k: A, p: A) => optim.root((x) => x.mul(x).sub(p.mul(k)), f64(1));
  const ps = f64([4, -1]);
  for (const mode of [grad, jacfwd] as (typeof jacfwd)[])
    expect(numbersIn(vmap(mode((p: A) => solve(f64(1), p).x))(ps)).map(Number.isNaN)).toEqual([false, true]);
  const masked = (k: A): A => {
    const { x, converged } = vmap((p: A) => solve(k, p))(ps);
    return c.where(converged, x, 0).sum();
  };
  expectClose(grad(masked)(f64(1)), 1, 1e-12);
});

describe.each([
  ["cg", linalg.cg],
  ["gmres", linalg.gmres],
] as const)("%s", (_, solve) => {
  const b = f64([1, 2, 3]);
  const solution = linalg.solve(symmetric, b);

  test("takes a matrix, a sparse matrix, or a function of a tree", () => {
    expectClose(solve(symmetric.neg(), b).x, solution.neg(), 1e-9);
    expectClose(solve(sparse.jacobian((x) => symmetric.matmul(x))(b), b).x, solution, 1e-9);
    expectClose(solve(({ u, v }) => ({ u: u.mul(2), v: v.mul(4) }), { u: b, v: f64(1) }).x, [0.5, 1, 1.5, 0.25], 1e-9);
  });

  test("a preconditioner or a good guess saves iterations", () => {
    const options = [{}, { preconditioner: linalg.inv(symmetric) }, { x0: solution }];
    expect(options.map((each) => solve(symmetric, b, each).iterations.item())).toEqual([3, 1, 0]);
  });

  test("solves at any scale, and a failure stays in its own example", () => {
    const singular = f64([
      [1, 1, 0],
      [1, 1, 0],
      [0, 0, 1],
    ]);
    const matrices = stack([symmetric, symmetric, singular, symmetric.mul(NaN), symmetric]).astype("float32");
    const { x, converged } = vmap((a: A, r: A) => solve(a, r))(
      matrices,
      stack([b.mul(1e-30), b.mul(0), b, b, b.mul(NaN)]).astype("float32"),
    );
    expect(converged.toArray()).toEqual([true, true, false, false, false]);
    expectClose([x.slice(0).mul(1e30), x.slice(1)], [solution, zeros(3)], 1e-4);
    expect(numbersIn(x.slice([2, null])).every(Number.isNaN)).toBe(true);
  });

  test("gives NaN when it runs out of iterations", () => {
    expect(numbersIn(grad((r: A) => solve(symmetric, r, { maxIterations: 1 }).x.sum())(b))).toEqual([NaN, NaN, NaN]);
  });

  test("refuses bad calls", () => {
    expect(() => solve(symmetric, f64([1, 2]))).toThrow(/a has shape \[3, 3\], but b has 2 elements/);
    expect(() => solve((x) => x.sum(), b)).toThrow(/the result of a should be float64\[3\]/);
    expect(() => solve("a" as never, b)).toThrow(c.DTypeError);
  });
});

test("cg stops at an indefinite matrix, which gmres solves", () => {
  const [a, b] = [c.diag(f64([2, -1, 3])), f64([1, 1, 1])];
  expect(linalg.cg(a, b).converged.item()).toBe(false);
  expectClose(linalg.gmres(a, b).x, [1 / 2, -1, 1 / 3], 1e-10);
  expectClose(linalg.gmres(symmetric, b, { restart: 2, maxIterations: 200 }).x, linalg.solve(symmetric, b), 1e-9);
});

test("the solvers refuse functions of the wrong structure", () => {
  expect(() => optim.root((x) => x.sum(), zeros(2))).toThrow(/gives 1 equations for 2 unknowns/);
  expect(() => optim.fixedPoint((x) => [x], zeros(2))).toThrow(/result should be an array, but is a list of 1/);
  expect(() => optim.argmin((x) => x, zeros(2))).toThrow(/should return a float scalar/);
  expect(() =>
    customRoot(
      (x) => x,
      zeros(2),
      () => zeros(3),
    ),
  ).toThrow(/the result of solve should be float64\[2\]/);
});

test("the solvers take complex unknowns", () => {
  const i: A = c.complex(f64(0), f64(1));
  const hermitian: A = c.complex(
    f64([
      [2, 0],
      [0, 2],
    ]),
    f64([
      [0, 1],
      [-1, 0],
    ]),
  );
  for (const solve of [linalg.cg, linalg.gmres]) expectClose(solve(hermitian, f64([3, 0]) as A).x, [2, 0, 0, 1], 1e-9);
  expectClose(optim.root((z) => z.mul(z).add(4), i.add(1)).x, [0, 2], 1e-9);
  for (const size of [1, 5]) {
    const turned = (w: A): A =>
      c.imag(c.ode.solve((_, z) => z.mul(i).mul(w), i.mul(0).add(zeros(size)).add(1), [0, 1]).ys.slice(1, 0));
    expectClose(c.valueAndGrad(turned)(f64(2)), [Math.sin(2), Math.cos(2)], 1e-6);
  }
});

test("a tiny root is not mistaken for 0, alone or beside a large one", () => {
  expect(optim.root((x) => x.mul(x).sub(1e-14), c.array(1)).x.item() / 1e-7).toBeCloseTo(1, 4);
  const { x } = optim.root(([big, small]) => [big.sub(1e6), small.mul(small).sub(1e-18)], [f64(1), f64(1)]);
  expect(x[1].item() / 1e-9).toBeCloseTo(1, 8);
});

test("a fixed point is not declared when only its fast part has settled", () => {
  const next = (x: A): A => x.mul(f64([0, 0.999])).add(f64([1, 0.001]));
  expectClose(optim.fixedPoint(next, f64([0, 0.95]), { tolerance: 1e-4 }).x, [1, 1], 2e-4);
});
