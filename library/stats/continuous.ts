/** Continuous distributions of one variable. */
import {
  abs,
  div,
  fullLike,
  less,
  log,
  log1p,
  logicalOr,
  maximum,
  sqrt,
  square,
  sub,
  where,
} from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { stopGradient } from "../../transforms/index.js";
import { logBeta, logPoisson } from "../special/gamma.js";
import { gammaTail } from "../special/incomplete-gamma.js";
import { normalCdf, normalLogCdf, normalQuantile } from "../special/normal.js";
import { HALF_LOG_TWO_PI, piece } from "../special/pieces.js";
import { ifPositive, placed, type OfPoint, type WithParameter, type WithParameters } from "./family.js";

/**
 * The normal distribution, whose mean is `loc` and whose standard deviation is `scale`.
 * @example stats.norm.logpdf(array([0, 1]), { loc: 1, scale: 2 });
 * @example stats.norm.ppf(0.975); // 1.96
 */
export const norm: {
  /** The logarithm of the density. */
  readonly logpdf: OfPoint<"stats.norm.logpdf">;
  /** The probability of a value up to `x`. */
  readonly cdf: OfPoint<"stats.norm.cdf">;
  /** The logarithm of `cdf`, which is accurate in both tails. */
  readonly logcdf: OfPoint<"stats.norm.logcdf">;
  /** The inverse of `cdf`. */
  readonly ppf: OfPoint<"stats.norm.ppf">;
} = {
  logpdf: placed("stats.norm.logpdf", "logpdf", (z) => z.mul(-0.5).mul(z).sub(HALF_LOG_TWO_PI)),
  cdf: placed("stats.norm.cdf", "cdf", (z) => normalCdf(z)),
  logcdf: placed("stats.norm.logcdf", "cdf", (z) => normalLogCdf(z)),
  ppf: placed("stats.norm.ppf", "ppf", (p) => normalQuantile(p)),
};

export const logGammaDensity = (z: NDArray, a: NDArray): NDArray => logPoisson(a.sub(1), a, z);

/** `f(z)`, or the constant `outside` where the test says that `z` is outside the support. */
function supported(isOutside: NDArray, outside: number, z: NDArray, f: (z: NDArray) => NDArray): NDArray {
  return where(isOutside, outside, f(where(isOutside, 0.5, z)));
}

/**
 * The gamma distribution of shape `a`, whose rate is `1 / scale`.
 * @example stats.gamma.logpdf(array([0.5, 2]), 3, { scale: 0.5 });
 */
export const gamma: {
  /** The logarithm of the density. */
  readonly logpdf: WithParameter<"stats.gamma.logpdf">;
  /** The probability of a value up to `x`. */
  readonly cdf: WithParameter<"stats.gamma.cdf">;
} = {
  logpdf: placed("stats.gamma.logpdf", "logpdf", (z, a) =>
    ifPositive(
      [a],
      supported(less(z, 0), -Infinity, z, (inside) => logGammaDensity(inside, a)),
    ),
  ),
  cdf: placed("stats.gamma.cdf", "cdf", (z, a) =>
    ifPositive(
      [a],
      supported(less(z, 0), 0, z, (inside) => gammaTail("lower", a, inside)),
    ),
  ),
};

/**
 * For any c, the density is c · g(cz; a) g(c - cz; b) / g(c; a + b) in gamma densities g. With c = a + b each of those is
 * near its mode, so nothing large cancels.
 */
function logBetaDensity(z: NDArray, a: NDArray, b: NDArray): NDArray {
  const c = stopGradient(maximum(a.add(b), 1));
  const parts = logGammaDensity(z.mul(c), a).add(logGammaDensity(sub(1, z).mul(c), b));
  return parts.sub(logGammaDensity(c, a.add(b))).add(log(c));
}

/**
 * The beta distribution on 0 to 1, whose mean is `a / (a + b)`.
 * @example stats.beta.logpdf(0.3, 2, 5);
 */
export const beta: {
  /** The logarithm of the density. */
  readonly logpdf: WithParameters<"stats.beta.logpdf">;
} = {
  logpdf: placed("stats.beta.logpdf", "logpdf", (z, a, b) =>
    ifPositive(
      [a, b],
      supported(logicalOr(less(z, 0), less(1, z)), -Infinity, z, (inside) => logBetaDensity(inside, a, b)),
    ),
  ),
};

/** log(1 + z²), with no overflow on the way. */
function log1pSquare(z: NDArray): NDArray {
  const isLarge = less(1, abs(z));
  const ofLarge = (size: NDArray): NDArray =>
    log(size)
      .mul(2)
      .add(log1p(square(div(1, size))));
  return piece(isLarge, [abs(z), 1], ofLarge, log1p(square(where(isLarge, 0, z))));
}

/**
 * Student's t distribution, with `df` degrees of freedom.
 * @example stats.t.logpdf(array([0, 3]), 4);
 */
export const t: {
  /** The logarithm of the density. */
  readonly logpdf: WithParameter<"stats.t.logpdf">;
} = {
  logpdf: placed("stats.t.logpdf", "logpdf", (z, df) => {
    const logNormaliser = logBeta(df.mul(0.5), fullLike(df, 0.5)).add(log(df).mul(0.5));
    return ifPositive(
      [df],
      log1pSquare(z.div(sqrt(df)))
        .mul(df.add(1).mul(-0.5))
        .sub(logNormaliser),
    );
  }),
};

/**
 * The exponential distribution, whose mean is `loc + scale`.
 * @example stats.expon.logpdf(array([-1, 1]), { scale: 2 });
 */
export const expon: {
  /** The logarithm of the density. */
  readonly logpdf: OfPoint<"stats.expon.logpdf">;
} = { logpdf: placed("stats.expon.logpdf", "logpdf", (z) => where(less(z, 0), -Infinity, z.neg())) };

/**
 * The Laplace distribution, whose density is `exp(-|z|) / 2`.
 * @example stats.laplace.logpdf(1, { loc: 0.5 });
 */
export const laplace: {
  /** The logarithm of the density. */
  readonly logpdf: OfPoint<"stats.laplace.logpdf">;
} = { logpdf: placed("stats.laplace.logpdf", "logpdf", (z) => abs(z).add(Math.LN2).neg()) };

/**
 * The Cauchy distribution, whose density is `1 / (π (1 + z²))`.
 * @example stats.cauchy.logpdf(1e30);
 */
export const cauchy: {
  /** The logarithm of the density. */
  readonly logpdf: OfPoint<"stats.cauchy.logpdf">;
} = { logpdf: placed("stats.cauchy.logpdf", "logpdf", (z) => log1pSquare(z).add(Math.log(Math.PI)).neg()) };
