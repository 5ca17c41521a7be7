import * as c from "cotangent";
import { array, full, grad, nn, optim, special, stats, type NDArray } from "cotangent";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { between, binades, largest, REAL, signed, sweepElements, sweepRows } from "./sweep.js";
import type { Bound, Domain, Formula, RowBound } from "./sweep.js";

const OF_ELEMENTS: Record<string, Formula> = {
  relu: nn.relu,
  leakyRelu: nn.leakyRelu,
  elu: nn.elu,
  gelu: nn.gelu,
  "exact gelu": (x) => nn.gelu(x, { approximate: false }),
  silu: nn.silu,
  sigmoid: nn.sigmoid,
  logSigmoid: nn.logSigmoid,
  softplus: nn.softplus,
  relu6: nn.relu6,
  selu: nn.selu,
  mish: nn.mish,
  hardSwish: nn.hardSwish,
  binaryCrossEntropy: (x) => nn.binaryCrossEntropy(x, 1),
  ndtr: special.ndtr,
  logNdtr: special.logNdtr,
  "norm.logpdf": (x) => stats.norm.logpdf(x),
  "cauchy.logpdf": (x) => stats.cauchy.logpdf(x),
  "t.logpdf": (x) => stats.t.logpdf(x, 3),
  exp2: c.exp2,
  cbrt: c.cbrt,
  sinc: c.sinc,
};

test.each(Object.entries(OF_ELEMENTS))("%s is accurate everywhere", (_, f) => sweepElements(f, [REAL]));

const SHARE = fc.oneof(binades(-125, -1), between(0.01, 0.99));
const MODERATE = fc.oneof(binades(-30, 40), between(0.01, 40));

/** A logarithm of gamma functions, and its slopes, cross zero as a difference of terms of about 1. */
const OF_LOGARITHM = { ulps: 32, terms: 1 };

const ON_DOMAINS: Record<string, [Formula, Domain[], Bound?]> = {
  logit: [special.logit, [SHARE]],
  ndtri: [special.ndtri, [SHARE], { ulps: 128 }],
  erfinv: [special.erfinv, [signed(SHARE)]],
  // Up to 10 a slope is I' - I, which is a twentieth of either.
  i0e: [special.i0e, [REAL], { ulps: 64 }],
  i1e: [special.i1e, [REAL], { ulps: 64 }],
  xlogy: [special.xlogy, [signed(MODERATE), MODERATE]],
  betaln: [special.betaln, [MODERATE, MODERATE], OF_LOGARITHM],
  "gamma.logpdf": [(x, a) => stats.gamma.logpdf(x, a), [MODERATE, MODERATE], OF_LOGARITHM],
};

test.each(Object.entries(ON_DOMAINS))("%s is accurate on its domain", (_, [f, domains, bound]) =>
  sweepElements(f, domains, bound),
);

/** A sum of either sign is as accurate as its terms. */
const OF_SUM: RowBound = { terms: (row) => [largest(row), 0] };
/** A softmax's slope p (1 - p) is accurate beside 1. */
const OF_SHARES: RowBound = { terms: () => [0, 1] };

const OF_ROWS: Record<string, [Formula, RowBound?]> = {
  mean: [c.mean, OF_SUM],
  variance: [c.variance],
  std: [c.std],
  logsumexp: [c.logsumexp],
  "logsumexp near 0": [(x) => c.logsumexp(x.sub(c.stopGradient(x.max())))],
  segmentMean: [(x) => c.segmentMean(x, c.mod(c.arange(x.size), 3), 3), OF_SUM],
  linspace: [(x) => c.linspace(x.slice([0, 12]), x.slice([12, 24]).mul(1.9), 5), OF_SUM],
  nanmean: [c.nanmean, OF_SUM],
  median: [c.median, OF_SUM],
  quantile: [(x) => c.quantile(x, [0, 0.3, 0.99]), OF_SUM],
  interp: [(x) => c.interp(c.linspace(-1, 24, 9), c.arange(24), x), OF_SUM],
  trapezoid: [(x) => c.trapezoid(x, { dx: 1 / 32 }), OF_SUM],
  cov: [(x) => c.cov(x.reshape([2, -1]))],
  corrcoef: [(x) => c.corrcoef(x.reshape([2, -1]))],
  softmax: [nn.softmax, OF_SHARES],
  logSoftmax: [nn.logSoftmax, OF_SHARES],
  "the greatest logSoftmax": [(x) => c.take(nn.logSoftmax(x), c.argmax(x)), OF_SHARES],
  crossEntropy: [(x) => nn.crossEntropy(x, 3)],
  "a confident crossEntropy": [(x) => nn.crossEntropy(x, c.argmax(x))],
  layerNorm: [nn.layerNorm],
  "layerNorm with no eps": [(x) => nn.layerNorm(x, { eps: 0 })],
  rmsNorm: [nn.rmsNorm],
  batchNorm: [(x) => nn.batchNorm(x.reshape([-1, 2]))],
  avgPool: [(x) => nn.avgPool(x.reshape([1, -1, 1]), [5], { padding: "same" }), OF_SUM],
  clipByGlobalNorm: [(x) => optim.clipByGlobalNorm(x, 1e-3)],
};

test.each(Object.entries(OF_ROWS))("%s is accurate at huge, tiny and offset inputs", (_, [f, bound]) =>
  sweepRows(f, bound),
);

const doubles = (...xs: number[]): NDArray => array(xs, { dtype: "float64" });

function firstAdamStep(gradient: number): NDArray {
  const { init, update } = optim.adam(0.1);
  return update(array(0), array(gradient), init(array(0)))[0];
}

test.each([
  [() => c.abs(nn.layerNorm(full([768], 10000.1))).max(), 0],
  [() => c.abs(nn.layerNorm(full([768], 3e38))).max(), 0],
  [() => nn.layerNorm(doubles(-1e308, 1e308)).slice(1), 1],
  [() => nn.gelu(array(-5.25), { approximate: false }), -3.9926043e-7],
  [() => nn.gelu(-30, { approximate: false }), -1.472014178e-196],
  [() => c.variance(full([1000], 1e30)), 0],
  [() => c.variance(array([2 ** 24, 2 ** 24 + 2, 2 ** 24 + 2])), 8 / 9],
  [() => grad((x: NDArray) => c.variance(x))(array([2 ** 24, 2 ** 24 + 2, 2 ** 24 + 2])).slice(0), -8 / 9],
  [() => c.variance(array([-1.8e19, 1.8e19, -1.8e19, 1.8e19])), 3.24e38],
  [() => c.std(doubles(1e-300, 3e-300)), 1e-300],
  [() => c.mean(doubles(1.5e308, 1.7e308)), 1.6e308],
  [() => c.mean(full([100_000], 1e-36)), 1e-36],
  [() => c.variance(c.mod(c.arange(100_000), 2).mul(2e-18)), 1e-36],
  [() => c.abs(nn.layerNorm(full([4], 3e38), { eps: 1e-30 })).max(), 0],
  [() => c.logsumexp(array([0, -20])), 2.0611536e-9],
  [() => grad((x: NDArray) => nn.crossEntropy(x, 0))(array([20, 0])).slice(0), -2.0611536e-9],
  [() => c.linspace(-1e308, 1e308, 5, { dtype: "float64" }).slice(3), 5e307],
  [() => c.linspace(array(-3e38), array(3e38), 5).slice(3), 1.5e38],
  [() => c.isclose(array(-3e38), array(3e38), { rtol: 2.5 }).astype("float32"), 1],
  [() => array(Number(c.allclose(array(-3e38), array(3e38), { rtol: 2.5 }))), 1],
  [() => optim.cosineDecaySchedule(1, 10_000)(9999), 2.4674011e-8],
  [() => optim.linearSchedule(1, 0, 1e6)(999_999), 1e-6],
  [() => firstAdamStep(1e20), -0.1],
] as [() => NDArray, number][])("%s is %d", (f, wanted) => {
  expect(Math.abs(Number(f().item()) - wanted)).toBeLessThanOrEqual(3e-6 * Math.abs(wanted));
});
