import * as c from "cotangent";
import { checkGrads } from "cotangent/props";
import { describe, expect, test } from "vitest";
import { DORMAND_PRINCE } from "../../library/ode/explicit.js";
import { interpolate, type Method, type Rates } from "../../library/ode/method.js";
import { rodas } from "../../library/ode/stiff.js";
import { expectClose, numbersIn } from "../library/close.js";

const { grad, jacfwd, jit, ode, stack, vmap } = c;
type A = c.NDArray;
const f64 = (data: number | number[] | number[][]): A => c.array(data as number[], { dtype: "float64" });
const end = ({ ys }: { ys: unknown }): A => (ys as A).slice(-1);
const relative = (actual: A, expected: number[], tolerance: number): void =>
  expectClose(
    actual.div(f64(expected)),
    expected.map(() => 1),
    tolerance,
  );

describe.each<[string, Method]>([
  ["Dormand-Prince", DORMAND_PRINCE],
  ["Rodas5P", rodas("test", "float64")],
])("%s", (_, method) => {
  // The solution is [1 / (1 + t²), sin t].
  const rates: Rates = (t, [[u, v]]) => [stack([u.mul(u).mul(t).mul(-2), c.cos(t).add(v.sub(c.sin(t)).mul(u))])];
  const exact = (t: A): A => stack([c.reciprocal(t.mul(t).add(1)), c.sin(t)]);
  const errors = jit((h: A) => {
    const t = f64(0.7);
    const step = method.step(rates, t, [exact(t)], rates(t, [exact(t)]), h);
    const [inside] = interpolate(step.y, step.curve, f64(0.3));
    const misses: A[] = [step.y[0].sub(exact(t.add(h))), inside.sub(exact(t.add(h.mul(0.3)))), ...step.errors.flat()];
    return misses.map((miss) => c.linalg.norm(miss));
  });

  test("has order 5, and its curve and error estimates order 4", () => {
    const [long, short] = [0.02, 0.01].map((h) => numbersIn(errors(f64(h))));
    const orders = long.map((error, i) => Math.log2(error / short[i]) - 1);
    expectClose(
      orders,
      orders.map((_, i) => (i === 0 ? 5 : 4)),
      0.3,
    );
  });
});

test("the stiff method damps an infinitely fast decay in one step", () => {
  const step = jit((y: A) => rodas("test", "float64").step((_, [u]) => [u.mul(-1e14)], f64(0), [y], [y], f64(1)).y);
  expectClose(step(f64([1])), [0], 1e-11);
});

test("the stiff method leaves a point where a slope is infinite", () => {
  // The solution is [2 t^1.5 / 3, u²], where 2 u - 2 log(1 + u) = t.
  const rates = (t: A, [, y]: A): A => stack([c.sqrt(t), c.sqrt(y).add(1)]);
  const time = 2 - 2 * Math.LN2;
  expectClose(end(ode.solve(rates, f64([0, 0]), [0, time], { stiff: true })), [(2 * time ** 1.5) / 3, 1], 1e-7);
});

describe("published problems", () => {
  test("Arenstorf's orbit closes", () => {
    const [mu, start] = [0.012277471, [0.994, 0, 0, -2.001585106379083]];
    const rates = (_: A, [x, y, u, v]: A): A => {
      const [earth, moon] = [x.add(mu), x.sub(1 - mu)].map((d, i): A =>
        c
          .hypot(d, y)
          .pow(-3)
          .mul(i ? mu : 1 - mu),
      );
      const pull: A = x
        .add(mu)
        .mul(earth)
        .add(x.sub(1 - mu).mul(moon));
      return stack([u, v, x.add(v.mul(2)).sub(pull), y.sub(u.mul(2)).sub(y.mul(earth.add(moon)))]);
    };
    expectClose(end(ode.solve(rates, f64(start), [0, 17.065216560157964], { rtol: 1e-12, atol: 1e-12 })), start, 1e-6);
  });

  // The references are from the test set of Hairer and Wanner, and agree with SciPy's Radau.
  test("van der Pol's oscillator with ε = 1e-6", () => {
    const rates = (_: A, [x, v]: A): A => stack([v, x.mul(x).neg().add(1).mul(v).sub(x).mul(1e6)]);
    relative(
      end(ode.solve(rates, f64([2, 0]), [0, 2], { stiff: true })),
      [1.706167732170483, -0.8928097010247975],
      1e-6,
    );
  });

  test("Robertson's reaction to t = 1e11, with a tolerance for each leaf", () => {
    const rates = (_: A, [a, b, d]: A[]): A[] => {
      const [first, second]: A[] = [a.mul(0.04).sub(b.mul(d).mul(1e4)), b.mul(b).mul(3e7)];
      return [first.neg(), first.sub(second), second];
    };
    const { ys, steps } = ode.solve(rates, [f64(1), f64(0), f64(0)], [0, 1e11], {
      stiff: true,
      atol: [1e-16, 1e-20, 1e-10],
    });
    relative(stack(ys.map((y) => y.slice(-1))), [2.083340149701255e-8, 8.333360770334713e-14, 0.999999979166505], 1e-6);
    expect(steps.item()).toBeLessThan(1500);
  });

  test("Prothero and Robinson's problem is right between the steps too", () => {
    const ts = c.linspace(0, 10, 101, { dtype: "float64" });
    const { ys } = ode.solve((t, y) => y.sub(c.cos(t)).mul(-1e8).sub(c.sin(t)), f64(1), ts, {
      stiff: true,
      rtol: 1e-6,
      atol: 1e-6,
    });
    expectClose(ys, c.cos(ts), 1e-5);
  });

  test("heat spreads round a ring of 2,000 cells, with no dense Jacobian", () => {
    const n = 2000;
    const wave: A = c.sin(
      c
        .arange(n)
        .astype("float64")
        .mul((2 * Math.PI) / n),
    );
    const decay = (2 * n * Math.sin(Math.PI / n)) ** 2 * 0.01;
    const heat = (k: A): A =>
      end(
        ode.solve(
          (_, u) =>
            c
              .roll(u, 1)
              .add(c.roll(u, -1))
              .sub(u.mul(2))
              .mul(k.mul(n * n)),
          wave,
          [0, 0.01],
          { stiff: true },
        ),
      ).slice(n / 4);
    const both = jit(c.valueAndGrad(heat));
    expectClose(both(f64(1)), [Math.exp(-decay), -decay * Math.exp(-decay)], 1e-6);
    expect(c.explain(both)(f64(1)).peakBytes).toBeLessThan(8 * n * n);
  });
});

describe.each([false, true])("with stiff: %s", (stiff) => {
  const options = { stiff, rtol: 1e-11, atol: 1e-12 };

  test("derivatives by parameters, the start and the times are the numerical ones", async () => {
    const path = (k: A, y0: A, ts: A): A =>
      ode.solve((t, [x, v]) => stack([v, c.sin(x).mul(k).neg().add(c.cos(t))]), y0, ts, options).ys;
    await checkGrads(path, [f64(2), f64([0.5, 0]), f64([0.9, 0.6, 0.2])], { order: 1, rtol: 1e-5, atol: 1e-7 });
  });

  test("second derivatives", () => {
    const decay = (k: A): A => end(ode.solve((_, y) => y.mul(k).neg(), f64(1), [0, 2], options));
    expectClose(stiff ? c.hessian(decay)(f64(0.5)) : grad(grad(decay))(f64(0.5)), 4 / Math.E, 1e-7);
  });

  test("a state at rest still has its derivative", () => {
    const flow = (y0: A): A => end(ode.solve((_, [x, v]) => stack([v, c.sin(x).neg()]), y0, [0, 10], { stiff }));
    expectClose(jacfwd(flow)(f64([0, 0])), [Math.cos(10), Math.sin(10), -Math.sin(10), Math.cos(10)], 1e-5);
  });

  test("so do elements that rest beside one that moves", () => {
    const flow = (p: A): A => {
      const [force, absent] = p;
      const rates = (t: A, [slow, , fast]: A): A => stack([slow.mul(-0.01), c.cos(t).mul(force), fast.mul(-40)]);
      return end(ode.solve(rates, stack([f64(1), f64(1), absent]), [0, 30], { stiff })).sum();
    };
    expectClose(jacfwd(flow)(f64([0, 0])), [Math.sin(30), 0], 1e-6);
  });

  test("a blow-up spoils only its own example, and the times that it did not reach", () => {
    const solve = (y0: A) => ode.solve((_, y) => y.mul(y), y0, [0, 0.5, 2], { stiff });
    const { ys, converged, steps } = vmap(solve)(f64([1, 0.25, NaN]));
    expect(converged.toArray()).toEqual([false, true, false]);
    expect(numbersIn(ys).map((y) => +y.toFixed(5))).toEqual([1, 2, NaN, 0.25, 0.28571, 0.5, NaN, NaN, NaN]);
    const [long, short, none] = numbersIn(steps);
    expect([long < 2000, short < 100, none]).toEqual([true, true, 0]);
  });
});

test("a failed solve has no derivative, even by a parameter that it never used", () => {
  const last = (k: A, bad: A): A => end(ode.solve((_, y) => y.mul(k).add(c.log(bad)), f64(1), [0, 1]));
  const [ks, bads] = [f64([1, 1]), f64([-1, 1])];
  for (const derivative of [grad(last), jacfwd(last), c.hessian(last)]) {
    const [failed, fine] = numbersIn(vmap(derivative)(ks, bads));
    expect([failed, +fine.toFixed(5)]).toEqual([NaN, 2.71828]);
  }
});

test("a rejected step that holds NaN leaves the gradient alone", () => {
  // The solution nears 0, and trial steps overshoot to where the logarithm is NaN.
  const solve = (w: A) =>
    ode.solve((_, y) => w.matmul(c.exp(c.log(y))).neg(), f64([1, 2]), [0, 60], { atol: 1e-3, rtol: 1e-3 });
  const w = f64([
    [1, 0.01],
    [0.01, 1],
  ]).sub(
    f64([
      [0, 0.02],
      [0.02, 0],
    ]),
  );
  expect(solve(w).converged.item()).toBe(true);
  expectClose(grad((m: A) => end(solve(m)).sum())(w), [0, 0, 0, 0], 1e-3);
});

test("the gradient's memory does not follow maxSteps", () => {
  const peak = (maxSteps: number): number =>
    c.explain(grad((y0: A) => end(ode.solve((_, y) => c.sin(y), y0, [0, 1], { maxSteps })).sum()))(c.ones([100]))
      .peakBytes;
  expect(peak(1e9)).toBeLessThan(1.2 * peak(1000));
});

test("takes trees, float32 and plain numbers, and repeated times", () => {
  const rate = c.array(2);
  const { ys } = ode.solve(
    (_, { x, grid }) => ({ x: x.mul(rate), grid: grid.neg() }),
    { x: 1, grid: c.ones([3, 4]) },
    c.array([0, 0, 1, 1]),
  );
  expect([ys.x.dtype, ys.grid.shape]).toEqual(["float32", [4, 3, 4]]);
  expectClose([ys.x, ys.grid.slice([], 0, 0)], [1, 1, Math.E ** 2, Math.E ** 2, 1, 1, 1 / Math.E, 1 / Math.E], 1e-4);
});

test("an element that nothing could move costs no steps", () => {
  const { steps } = ode.solve((_, y) => y.mul(f64([-1, 0])), f64([1, 1]), [0, 1]);
  expect(steps.item()).toBeLessThan(20);
});

test("refuses bad calls", () => {
  const decay = (_: A, y: A): A => y.neg();
  expect(() => ode.solve(decay, f64(1), [0, 2, 1])).toThrow(/must be monotonic.*ts\[2\] is 1 after 2/);
  expect(() => jit(() => ode.solve(decay, f64(1), c.array([0, NaN])))()).toThrow(/must be finite/);
  expect(() => jit((ts: A) => ode.solve(decay, f64(1), ts).ys)(f64([0, 2, 1]))).toThrow(/finite and monotonic/);
  expect(() => ode.solve(decay, f64(1), f64(1))).toThrow(c.ShapeError);
  expect(() => ode.solve((_, y) => [y], f64(1), [0, 1])).toThrow("f(t, y) should be an array, but is a list of 1");
  expect(() => ode.solve((_, y) => y.sum(), f64([1, 2]), [0, 1])).toThrow(/should be float64\[2\], but is float64\[\]/);
  expect(() => ode.solve(decay, c.arange(2) as A, [0, 1])).toThrow(/y0 should hold floats/);
  expect(() => ode.solve(decay, f64(1), [0, 1], { rtol: -1 })).toThrow(/rtol must be 0 or more/);
});
