/** Distributions of counts. */
import { equal, floor, less, lessEqual, logicalAnd, logicalOr, minimum, sub, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { stopGradient } from "../../transforms/index.js";
import { logPoisson } from "../special/gamma.js";
import { timesLog, timesLog1p } from "../special/logarithms.js";
import { placed, type Location, type WithParameter, type WithParameters } from "./family.js";

const logMass = (k: NDArray, mu: NDArray): NDArray => logPoisson(k, k.add(1), mu);

/**
 * The Poisson distribution, whose mean is `mu`.
 * @example stats.poisson.logpmf(arange(4), 2.5);
 */
export const poisson: {
  /** The logarithm of the probability of `k`, which is minus infinity unless that is an integer of 0 or more. */
  readonly logpmf: WithParameter<"stats.poisson.logpmf", Location>;
} = {
  logpmf: placed("stats.poisson.logpmf", "logpmf", (k, mu) => {
    const isOutside = logicalOr(logicalOr(less(k, 0), less(floor(k), k)), equal(k, Infinity));
    return where(lessEqual(0, mu), where(isOutside, -Infinity, logMass(where(isOutside, 0, k), mu)), NaN);
  }),
};

/** Two Poisson counts, given their total. Each of the three terms is near its mode, so nothing large cancels. */
function logBinomial(k: NDArray, n: NDArray, p: NDArray): NDArray {
  const failures = n.sub(k);
  const isEnd = equal(minimum(k, failures), 0);
  const share = where(isEnd, 0.5, p);
  const inside = logMass(k, n.mul(share))
    .add(logMass(failures, n.mul(sub(1, share))))
    .sub(logMass(n, n));
  // At an end the coefficient is 1, but its slopes by k and n are not 0.
  const atEnd = timesLog(k, p).add(timesLog1p(failures, p.neg()));
  const logCoefficient = inside.add(n.mul(Math.LN2));
  return where(isEnd, atEnd.add(logCoefficient.sub(stopGradient(logCoefficient))), inside);
}

/**
 * The number of successes in `n` trials, each of which has the probability `p`.
 * @example stats.binom.logpmf(arange(4), 3, 0.5);
 */
export const binom: {
  /** The logarithm of the probability of `k`, which is minus infinity outside 0 to `n`. */
  readonly logpmf: WithParameters<"stats.binom.logpmf", Location>;
} = {
  logpmf: placed("stats.binom.logpmf", "logpmf", (k, n, p) => {
    const isOutside = logicalOr(less(k, 0), less(n, k));
    const isDefined = logicalAnd(lessEqual(0, minimum(n, p)), lessEqual(p, 1));
    return where(isDefined, where(isOutside, -Infinity, logBinomial(where(isOutside, 0, k), n, p)), NaN);
  }),
};
