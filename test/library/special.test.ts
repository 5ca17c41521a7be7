import * as c from "cotangent";
import { array, jit, onesLike, special, stats, vjp, type NDArray } from "cotangent";
import { checkGrads, checkVmap } from "cotangent/props";
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { contents, failure } from "../core/evaluate.js";
import { expectClose, numbersIn } from "./close.js";

type Formula = (...args: NDArray[]) => NDArray;
type Row = [point: number[], valueAndSlopes: number[]];

const TABLE: Record<string, Row[]> = JSON.parse(
  readFileSync(new URL("fixtures/special.json", import.meta.url), "utf8"),
);
const FORMATS = { float32: [2 ** -23, 2 ** -126], float64: [2 ** -52, 2 ** -1022] };

const functionNamed = (name: string): Formula =>
  name.split(".").reduce((owner: object, key) => Reflect.get(owner, key), c) as Formula;

/** The slope of a logarithm of gamma functions is a difference of digammas, which are of about 1 + 1 / x. */
const hasDifferences = (name: string): boolean => /betaln|logp/.test(name);

describe.each(["float32", "float64"] as const)("in %s", (dtype) => {
  const [epsilon, tiny] = FORMATS[dtype];

  test.each(Object.keys(TABLE))("%s and its slopes are as accurate as their arguments allow", (name) => {
    const rows = TABLE[name].filter(([point]) => dtype === "float64" || point.every((x) => Math.fround(x) === x));
    const args = rows[0][0].map((_, k) =>
      array(
        rows.map(([point]) => point[k]),
        { dtype },
      ),
    );
    const withSlopes = (xs: NDArray[]): NDArray[] => {
      const [value, pullback] = vjp((at: NDArray[]) => functionNamed(name)(...at), [xs]);
      return [value, ...pullback(onesLike(value))[0]];
    };
    const found = jit(withSlopes)(args).map(numbersIn);
    const wrong = rows.flatMap(([point, wanted], i) =>
      wanted.flatMap((truth, k) => {
        // An exponential's relative error is its argument's absolute one.
        const own = Math.abs(truth) * (1 + Math.abs(Math.log(Math.abs(truth) || 1)) / 16);
        const terms = hasDifferences(name) ? 1 + (k === 0 ? 0 : 1 / Math.abs(point[k - 1])) : 0;
        const isRight = Math.abs(found[k][i] - truth) <= 64 * epsilon * (own + terms) + tiny;
        return isRight ? [] : `${k === 0 ? "value" : `slope ${k}`} at ${point.join(", ")}: ${found[k][i]} for ${truth}`;
      }),
    );
    expect(wrong).toEqual([]);
  });
});

test.each([
  ["special.erfinv(array([-1, 0, 1, 2]))", [-Infinity, 0, Infinity, NaN]],
  ["special.ndtri(array([0, 0.5, 1, -1, 2, NaN]))", [-Infinity, 0, Infinity, NaN, NaN, NaN]],
  ["special.logNdtr(array([-Infinity, Infinity, NaN]))", [-Infinity, -0, NaN]],
  ["special.logit(array([0, 0.5, 1, 2]))", [-Infinity, 0, Infinity, NaN]],
  ["special.xlogy(array([0, 0, NaN, 1]), array([0, Infinity, 1, 0]))", [0, 0, NaN, -Infinity]],
  ["grad((x) => sum(special.xlogy(x, array([1, 0]))))(zeros([2]))", [0, 0]],
  ["special.digamma(array([0, -2, Infinity]))", [-Infinity, NaN, Infinity]],
  ["special.betaln(array([0, 1, NaN]), array([9, Infinity, 9]))", [Infinity, -Infinity, NaN]],
  [
    "special.gammainc(array([1, 1, 0, Infinity, 0, -1, 1, NaN]), array([0, Infinity, 1, 1, 0, 1, -1, 1]))",
    [0, 1, 1, 0, NaN, NaN, NaN, NaN],
  ],
  ["special.gammaincc(array([1, 1, 1e38, 1e-38]), array([0, Infinity, 1e-38, 3e38]))", [1, 0, 1, 0]],
  ["special.i0e(array([0, Infinity, NaN]))", [1, 0, NaN]],
  ["stats.norm.logpdf(0, { scale: array([0, -1]) })", [NaN, NaN]],
  [
    "stats.gamma.logpdf(array([-1, 0, 0, 0, 1, Infinity]), array([2, 0.5, 1, 20, -1, 2]))",
    [-Infinity, Infinity, 0, -Infinity, NaN, -Infinity],
  ],
  ["stats.gamma.cdf(array([-1, 0, Infinity]), 2)", [0, 0, 1]],
  [
    "stats.beta.logpdf(array([-0.1, 0, 1, 1.1, 0.5]), array([2, 2, 2, 2, 0]), 3)",
    [-Infinity, -Infinity, -Infinity, -Infinity, NaN],
  ],
  ["stats.t.logpdf(array([Infinity, 0]), array([3, -1]))", [-Infinity, NaN]],
  ["stats.expon.logpdf(array([-1, 3]), { loc: 1 })", [-Infinity, -2]],
  [
    "stats.poisson.logpmf(array([-1, 0.5, 0, 9, 1]), array([1, 1, 0, 0, -1]))",
    [-Infinity, -Infinity, 0, -Infinity, NaN],
  ],
  [
    "stats.binom.logpmf(array([-1, 4, 0, 3, 1, 1]), 3, array([0.5, 0.5, 0, 1, 0, 2]))",
    [-Infinity, -Infinity, 0, 0, -Infinity, NaN],
  ],
  ["stats.dirichlet.logpdf(array([[0.5, -0.5], [0.6, 1.5]]), ones([2]))", [-Infinity, -Infinity]],
  ["stats.multivariateNormal.logpdf(zeros([1, 2]), 0, array([[1, 2], [2, 1]]))", [NaN]],
])("%s", (source, values) => expect(contents(source)).toEqual(["float32", values]));

test("plain numbers give a double", () => {
  expect([special.ndtri(0.975).item(), stats.norm.cdf(1, { loc: 1 }).item()]).toEqual([
    expect.closeTo(1.959963984540054, 14),
    0.5,
  ]);
});

const doubles = (xs: number[] | number[][]): NDArray => array(xs, { dtype: "float64" });

test("the vector densities agree with the scalar ones", () => {
  const [x, variances] = [
    doubles([
      [0.2, 0.7],
      [0.4, 0.1],
    ]),
    doubles([
      [1, 4],
      [9, 0.25],
    ]),
  ];
  const each = stats.norm.logpdf(x, { loc: 1, scale: c.sqrt(variances) }).sum({ axis: -1 });
  expectClose(stats.multivariateNormal.logpdf(x, 1, c.vmap(c.diag)(variances)), each, 1e-13);
  expectClose(
    stats.multivariateNormal.logpdf(x, c.ones([2]), 4),
    stats.norm.logpdf(x, { loc: 1, scale: 2 }).sum({ axis: -1 }),
    1e-13,
  );
  expectClose(stats.dirichlet.logpdf(x.slice([0, 1]), doubles([30, 2])), stats.beta.logpdf(x.slice(0), 30, 2), 1e-12);
  const slope = c.grad((shares: NDArray) => stats.dirichlet.logpdf(shares, doubles([30, 2])));
  expectClose(slope(doubles([0.75, 0.25])), [29 / 0.75, 4], 1e-12);
});

test("gammainc has second derivatives, and maps", async () => {
  const args = [doubles([0.5, 3, 12]), doubles([0.4, 5, 10])];
  await checkGrads(special.gammaincc, args, { order: 2, modes: ["forward"] });
  await checkVmap(special.gammainc, args, { inAxes: [0, null] });
});

test.each([
  ["special.betaln(v, ones([2]))", "ShapeError: special.betaln: shapes [3] and [2] do not broadcast"],
  ["special.ndtr(complex(v, v))", "DTypeError: special.ndtr: needs real numbers"],
  [
    "stats.norm.logpdf(v, 0, 1)",
    "DTypeError: stats.norm.logpdf: got 0 in place of options; pass them by name, as { loc: 0 }",
  ],
  ["stats.gamma.logpdf(v)", "DTypeError: stats.gamma.logpdf: an argument should be an array or a number"],
  ["stats.poisson.logpmf(v, 1, { scale: 2 })", 'unknown option "scale"'],
  [
    "stats.dirichlet.logpdf(ones([5, 3]), v)",
    "ShapeError: stats.dirichlet.logpdf: alpha has 3 classes, but x has shape [5, 3]",
  ],
  [
    "stats.multivariateNormal.logpdf(v, 0, eye(2))",
    "ShapeError: stats.multivariateNormal.logpdf: the covariance has 2 columns",
  ],
])("%s is refused", (source, words) => expect(failure(source)).toContain(words));
