/** `stats` with the point last: `pipe(x, stats.gamma.logpdf(a))`. */
import type { NDArray } from "../core/ndarray.js";
import type { Operand } from "../core/operand.js";
import type { NoOptions, Options } from "../core/types/verdict.js";
import type { Location, Placement } from "../library/stats/family.js";
import * as stats from "../library/stats/index.js";
import { dataLast, optionsFirst, type Step } from "./step.js";

type OfPoint<Name extends string> = <const O extends Placement = NoOptions>(
  options?: Options<O, Name, O, Placement>,
) => Step<"pointwise", [Name, [], O]>;

type WithParameter<Name extends string, Known = Placement> = <
  A extends Operand,
  const O extends Partial<Known> = NoOptions,
>(
  a: A,
  options?: Options<O, Name, O, Known>,
) => Step<"pointwise", [Name, [A], O]>;

type WithParameters<Name extends string, Known = Placement> = <
  A extends Operand,
  B extends Operand,
  const O extends Partial<Known> = NoOptions,
>(
  a: A,
  b: B,
  options?: Options<O, Name, O, Known>,
) => Step<"pointwise", [Name, [A, B], O]>;

const ofPoint = <Name extends string>(name: Name, f: (...args: never[]) => unknown): OfPoint<Name> =>
  optionsFirst(name, f);

/** The normal distribution. */
export const norm = {
  logpdf: ofPoint("stats.norm.logpdf", stats.norm.logpdf),
  cdf: ofPoint("stats.norm.cdf", stats.norm.cdf),
  logcdf: ofPoint("stats.norm.logcdf", stats.norm.logcdf),
  ppf: ofPoint("stats.norm.ppf", stats.norm.ppf),
};

/** The exponential distribution. */
export const expon = { logpdf: ofPoint("stats.expon.logpdf", stats.expon.logpdf) };

/** The Laplace distribution. */
export const laplace = { logpdf: ofPoint("stats.laplace.logpdf", stats.laplace.logpdf) };

/** The Cauchy distribution. */
export const cauchy = { logpdf: ofPoint("stats.cauchy.logpdf", stats.cauchy.logpdf) };

/** The gamma distribution of shape `a`. */
export const gamma: { logpdf: WithParameter<"stats.gamma.logpdf">; cdf: WithParameter<"stats.gamma.cdf"> } = {
  logpdf: dataLast(stats.gamma.logpdf),
  cdf: dataLast(stats.gamma.cdf),
};

/** Student's t distribution. */
export const t: { logpdf: WithParameter<"stats.t.logpdf"> } = { logpdf: dataLast(stats.t.logpdf) };

/** The beta distribution. */
export const beta: { logpdf: WithParameters<"stats.beta.logpdf"> } = { logpdf: dataLast(stats.beta.logpdf) };

/** The Poisson distribution. */
export const poisson: { logpmf: WithParameter<"stats.poisson.logpmf", Location> } = {
  logpmf: dataLast(stats.poisson.logpmf),
};

/** The binomial distribution. */
export const binom: { logpmf: WithParameters<"stats.binom.logpmf", Location> } = {
  logpmf: dataLast(stats.binom.logpmf),
};

/** The Dirichlet distribution. */
export const dirichlet: { logpdf: <A extends NDArray>(alpha: A) => Step<"dirichlet", [A], NDArray> } = {
  logpdf: dataLast(stats.dirichlet.logpdf),
};

/** The normal distribution of vectors. */
export const multivariateNormal: {
  logpdf: <M extends Operand, C extends Operand>(mean: M, cov: C) => Step<"multivariateNormal", [M, C]>;
} = { logpdf: dataLast(stats.multivariateNormal.logpdf) };
