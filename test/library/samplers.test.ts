import { array, grad, jit, mean, random, special, stats, vmap, type NDArray } from "cotangent";
import * as c from "cotangent";
import { expect, test } from "vitest";
import { contents, failure } from "../core/evaluate.js";
import { expectClose, numbersIn } from "./close.js";

const N = 20_000;
const key = random.key(2024);

/** Kolmogorov's distance of these probabilities from uniform ones, times √n. It passes 1.95 once in a thousand. */
function distance(probabilities: NDArray): number {
  const sorted = numbersIn(c.sort(probabilities));
  return Math.sqrt(N) * sorted.reduce((worst, p, i) => Math.max(worst, p - i / N, (i + 1) / N - p), 0);
}

const wide = (x: NDArray): NDArray => x.astype("float64");

/** The probability above `x`, of a normal value between bounds whose upper one is positive. */
function truncatedTail(x: NDArray, lower: number, upper: number): NDArray {
  const share = (at: NDArray | number): NDArray => c.exp(special.logNdtr(c.neg(at)).sub(special.logNdtr(-lower)));
  return share(x)
    .sub(share(upper))
    .div(c.sub(1, share(upper)));
}

const CONTINUOUS: Record<string, () => NDArray> = {
  exponential: () => c.exp(random.exponential(key, [N]).neg()),
  gumbel: () => c.exp(c.exp(random.gumbel(key, [N]).neg()).neg()),
  laplace: () => c.exp(c.abs(random.laplace(key, [N])).neg()),
  cauchy: () =>
    c
      .atan(random.cauchy(key, [N]))
      .div(Math.PI)
      .add(0.5),
  ...Object.fromEntries(
    [0.2, 1, 3.7, 1e7].map((a) => [`gamma of ${a}`, () => special.gammainc(a, wide(random.gamma(key, a, [N])))]),
  ),
  "gamma in float64": () => special.gammainc(0.02, random.gamma(key, 0.02, [N], { dtype: "float64" })),
  "beta of ½ and ½": () => c.asin(c.sqrt(random.beta(key, 0.5, 0.5, [N]))).div(Math.PI / 2),
  "beta of 7 and 1": () => random.beta(key, 7, 1, [N]).pow(7),
  "t of 1": () =>
    c
      .atan(random.t(key, 1, [N]))
      .div(Math.PI)
      .add(0.5),
  "t of 1e8": () => stats.norm.cdf(random.t(key, 1e8, [N])),
  dirichlet: () => c.sub(1, random.dirichlet(key, array([0.5, 1, 2]), [N]).slice("...", 1)).pow(2.5),
  ...Object.fromEntries(
    [
      [-1, 2],
      [1e-9, 2e-9],
      [6, Infinity],
      [40, 40.05],
    ].map(([lower, upper]) => [
      `truncatedNormal from ${lower} to ${upper}`,
      () => truncatedTail(wide(random.truncatedNormal(key, lower, upper, [N])), lower, upper),
    ]),
  ),
};

test.each(Object.keys(CONTINUOUS))("%s has its distribution", (name) => {
  expect(distance(CONTINUOUS[name]())).toBeLessThan(1.95);
});

test.each([0.3, 9.9, 10, 250, 1e9])("poisson of %d has its distribution", (mu) => {
  const k = wide(random.poisson(key, mu, [N]));
  // Each count is spread over the step that it makes in the distribution function.
  const step = c.exp(stats.poisson.logpmf(k, mu)).mul(random.uniform(random.key(1), [N]));
  expect(distance(special.gammaincc(k.add(1), mu).sub(step))).toBeLessThan(1.95);
});

test("multivariateNormal has its mean and covariance", () => {
  const [centre, spread] = [
    array([1, -2]),
    array([
      [2, 1],
      [1, 3],
    ]),
  ];
  const x = random.multivariateNormal(key, centre, spread, [N]);
  expectClose([mean(x, { axis: 0 }), c.cov(x.T)], [centre, spread], 0.08);
});

test("choice follows its weights, and draws nothing twice without replacement", () => {
  const p = array([1, 0, 3]);
  expectClose(c.bincount(random.choice(key, 3, [N], { p })).div(N), [0.25, 0, 0.75], 0.01);
  const pairs = vmap((own: NDArray<[2], "uint32">) => random.choice(own, 3, [2], { p, replace: false }))(
    random.split(key, N),
  );
  expectClose([c.unique(pairs.sum({ axis: 1 })), mean(pairs.slice([], 0))], [2, 1.5], 0.02);
});

const density = (x: number): number => Math.exp((-x * x) / 2) / Math.sqrt(2 * Math.PI);

test.each([
  ...[0.3, 1, 5, 40, 1e6].map((a) => [`E gamma(${a})`, (at: NDArray) => random.gamma(key, at, [N]), a, 1]),
  ["E gamma(2.5)²", (a: NDArray) => c.square(random.gamma(key, a, [N])), 2.5, 6],
  ["E log gamma(0.5)", (a: NDArray) => c.log(random.gamma(key, a, [N])), 0.5, Math.PI ** 2 / 2],
  ["E beta(0.7, 3)", (a: NDArray) => random.beta(key, a, 3, [N]), 0.7, 3 / 3.7 ** 2],
  ["E beta(2, 3)", (b: NDArray) => random.beta(key, 2, b, [N]), 3, -2 / 25],
  ["E dirichlet", (a: NDArray) => random.dirichlet(key, c.stack([a, 1, 2]), [N]).slice("...", 2), 1, -2 / 16],
  ["E t(12)²", (df: NDArray) => c.square(random.t(key, df, [N])), 12, -2 / 100],
  ["E truncatedNormal(0, ∞)", (a: NDArray) => random.truncatedNormal(key, a, Infinity, [N]), 0, 4 * density(0) ** 2],
  ["E truncatedNormal(30, ∞)", (a: NDArray) => random.truncatedNormal(key, a, Infinity, [N]), 30, 1],
] as [string, (at: NDArray) => NDArray, number, number][])(
  "the gradient of %s is that of the moment",
  (_, f, at, slope) => {
    const slopes = c.jvp(f, [array(at)], [array(1)])[1];
    const error = Number(c.std(slopes).item()) / Math.sqrt(N);
    expect(error).toBeLessThan(0.05 * Math.abs(slope));
    expectClose(grad((x: NDArray) => mean(f(x)))(array(at)), slope, 4 * error + 2e-3 * Math.abs(slope));
  },
);

test("a draw by rejection is the same under jit and vmap", () => {
  const keys = random.split(key, 3);
  const draw = (own: NDArray<[2], "uint32">) => [random.gamma(own, 1.2, [50]), random.poisson(own, 30, [50])];
  expectClose(
    jit(vmap(draw))(keys).map((x) => x.slice(2)),
    draw(keys.slice(2)),
    1e-5,
  );
});

test.each([
  [
    "isnan(random.gamma(random.key(0), array([0, -1, NaN, Infinity, 1e-30, 1e30])))",
    [true, true, true, true, false, false],
  ],
  ["isnan(random.beta(random.key(0), array([-1, 1e-6]), 1e-6))", [true, false]],
  ["isnan(random.t(random.key(0), array([0, 0.5])))", [true, false]],
  ["isnan(random.truncatedNormal(random.key(0), array([2, NaN, -Infinity]), 1))", [true, true, false]],
  ["isnan(random.multivariateNormal(random.key(0), zeros([2]), ones([2, 2]).sub(eye(2))))", [true, true]],
  ["isnan(random.choice(random.key(0), v, [2], { p: array([1, 0, 0]), replace: false }))", [true, true]],
  ["sum(random.dirichlet(random.key(0), full([3], 1e-6), [2]), { axis: 1 })", [1, 1]],
  ["random.poisson(random.key(0), array([0, -1, NaN, Infinity]))", [0, -1, -1, -1]],
  ["less(abs(random.uniform(random.key(0), [2], { min: -3e38, max: 3e38 })), 3e38)", [true, true]],
])("%s", (source, values) => expect(contents(source)[1]).toEqual(values));

test.each([
  ["random.gamma(random.key(0), v, [2])", "ShapeError: random.gamma: cannot broadcast [3] to [2]"],
  ["random.gamma(2, [2])", "DTypeError: random.gamma: a key comes first"],
  ["random.dirichlet(random.key(0), 1)", "ShapeError: random.dirichlet: needs at least 1 axis"],
  [
    "random.choice(random.key(0), 3, [4], { replace: false })",
    "ShapeError: random.choice: cannot draw 4 from 3 items without replacement",
  ],
  [
    "random.choice(random.key(0), 2, [4], { p: v })",
    "ShapeError: random.choice: p must have a weight for each of 2 items",
  ],
])("%s is refused", (source, words) => expect(failure(source)).toContain(words));
