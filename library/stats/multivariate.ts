/** Distributions of vectors. */
import { ShapeError } from "../../core/errors.js";
import { checkRank, checkVector, refuseExtra } from "../../core/functions/arguments.js";
import { abs, any, concatenate, diagonal, expandDims, less, log, logicalOr, maximum } from "../../core/index.js";
import { all, moveaxis, sqrt, sub, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Operand } from "../../core/operand.js";
import { jointShape } from "../../core/operations.js";
import { repeated, showShape, sizeOf } from "../../core/shape.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { stopGradient } from "../../transforms/index.js";
import { fused, onFloats } from "../fused.js";
import { cholesky } from "../linalg/cholesky.js";
import { solveTriangular } from "../linalg/triangular.js";
import { EPSILON, floatDTypeOf } from "../precision.js";
import { HALF_LOG_TWO_PI } from "../special/pieces.js";
import type { Dirichlet, MultivariateNormal } from "../types/stats.js";
import { checkCovariance } from "./covariance.js";
import { logGammaDensity, norm } from "./continuous.js";

/** How far from 1 the shares may sum, beyond the rounding of that sum. It is JAX's figure. */
const SIMPLEX_TOLERANCE = 1e-6;

/** In gamma densities, as the beta density is. Off the simplex they differ from it by c (Σx - 1), whose slope is put back. */
const logDirichlet = fused((given: NDArray, alpha: NDArray): NDArray => {
  const count = alpha.size;
  const x = given.shape[0] === count ? given : concatenate([given, sub(1, given.sum({ axis: 0, keepDims: true }))]);
  const [total, concentration] = [x.sum({ axis: 0 }), alpha.sum()];
  const c = stopGradient(maximum(concentration, 1));
  const parts = logGammaDensity(x.mul(c), alpha.reshape([count, ...repeated(x.ndim - 1, 1)])).sum({ axis: 0 });
  const onSimplex = parts.sub(logGammaDensity(c, concentration)).add(log(c).mul(count - 1));
  const isOff = less(SIMPLEX_TOLERANCE + Math.sqrt(count) * EPSILON[floatDTypeOf(x)], abs(total.sub(1)));
  const isOutside = logicalOr(isOff, any(less(x, 0), { axis: 0 }));
  return where(
    all(less(0, alpha)),
    where(isOutside, -Infinity, onSimplex.add(total.sub(stopGradient(total)).mul(c))),
    NaN,
  );
});

function dirichletLogpdf<X extends NDArray, A extends NDArray, G = unknown>(
  x: X,
  alpha: Checked<A, Dirichlet<G, X, A>>,
): Result<Dirichlet<G, X, A>>;
function dirichletLogpdf(x: NDArray, alpha: NDArray): NDArray {
  const caller = "stats.dirichlet.logpdf";
  refuseExtra(caller, arguments, 2);
  return onFloats(caller, [x, alpha], (shares, weights) => {
    const count = checkVector(caller, "alpha", weights.shape);
    checkRank(caller, shares.shape, 1);
    if (shares.shape[0] === count || shares.shape[0] === count - 1) return logDirichlet(shares, weights);
    throw new ShapeError(
      `${caller}: alpha has ${count} classes, but x has shape ${showShape(shares.shape)}; the classes run along its first axis`,
    );
  });
}

/**
 * The Dirichlet distribution of shares that sum to 1.
 * @example stats.dirichlet.logpdf(array([0.2, 0.3, 0.5]), array([1, 2, 3]));
 */
export const dirichlet: {
  /** The logarithm of the density. As in SciPy, the classes run along the first axis of `x`, and the last may be left out. */
  readonly logpdf: typeof dirichletLogpdf;
} = { logpdf: dirichletLogpdf };

const logGaussian = fused((x: NDArray, mean: NDArray, cov: NDArray): NDArray => {
  const deviations = x.sub(mean);
  const [batch, n] = [deviations.shape.slice(0, -1), cov.shape[cov.ndim - 1]];
  const factor = cholesky(cov);
  // Under one covariance, the points are the columns of one system.
  const whitened: NDArray =
    cov.ndim === 2
      ? solveTriangular(factor, deviations.reshape([sizeOf(batch), n]).T, { lower: true }).T.reshape(deviations.shape)
      : solveTriangular(factor, expandDims(deviations, -1), { lower: true }).slice("...", 0);
  const logRootDet = log(diagonal(moveaxis(factor, [-2, -1], [0, 1]))).sum({ axis: -1 });
  return whitened
    .mul(-0.5)
    .mul(whitened)
    .sum({ axis: -1 })
    .sub(logRootDet.add(n * HALF_LOG_TWO_PI));
});

function gaussianLogpdf<X extends Operand, M extends Operand, C extends Operand, G = unknown>(
  x: X,
  mean: M,
  cov: Checked<C, MultivariateNormal<G, X, M, C>>,
): Result<MultivariateNormal<G, X, M, C>>;
function gaussianLogpdf(x: Operand, mean: Operand, cov: Operand): NDArray {
  const caller = "stats.multivariateNormal.logpdf";
  refuseExtra(caller, arguments, 3);
  return onFloats(caller, [x, mean, cov], (points, loc, spread) => {
    const shape = jointShape(caller, [points, loc]);
    if (spread.ndim > 0) return logGaussian(points, loc, checkCovariance(caller, spread, shape));
    const each: NDArray = norm.logpdf(points, { loc, scale: sqrt(spread) });
    return loc.ndim === 0 ? each : each.sum({ axis: -1 });
  });
}

/**
 * The normal distribution of vectors along the last axis.
 * @example stats.multivariateNormal.logpdf(zeros([5, 2]), array([1, 0]), array([[2, 1], [1, 2]]));
 */
export const multivariateNormal: {
  /** The logarithm of the density, or NaN unless `cov` is positive definite. A scalar `cov` is the variance of each coordinate. */
  readonly logpdf: typeof gaussianLogpdf;
} = { logpdf: gaussianLogpdf };
