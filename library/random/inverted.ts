/** Draws by the inverse of a distribution function, and normal vectors. All are on JAX's streams. */
import { checkShape } from "../../core/functions/arguments.js";
import { abs, clip, einsum, erf, less, log, log1p, logaddexp, maximum } from "../../core/index.js";
import { sign, tan, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { checkOptions } from "../../core/options.js";
import type { Shape } from "../../core/shape.js";
import type { Filled } from "../../core/types/create.js";
import type { Checked, NoOptions, Options, Result } from "../../core/types/verdict.js";
import { stopGradient } from "../../transforms/index.js";
import { specialised } from "../fused.js";
import { cholesky } from "../linalg/cholesky.js";
import { EPSILON, TINY } from "../precision.js";
import { inverseOfErf, normalLogCdf, quantileOfLog } from "../special/normal.js";
import { checkCovariance } from "../stats/covariance.js";
import type { NormalVectors } from "../types/random.js";
import { checkDraw, drawNormal, fractions, gumbels, type Draw, type NormalOptions } from "./continuous.js";
import { checkKey, type Key } from "./keys.js";
import { drawnShape, parametersOf, withParameters, type OfTwo } from "./parameters.js";

/** A draw from a distribution that has no parameter. */
type Standard<Caller extends string> = <
  const S extends Shape | number = [],
  const O extends NormalOptions = NoOptions,
  G = unknown,
>(
  key: Key,
  shape?: Checked<S, Filled<G, Caller, S, O>>,
  options?: Options<G, Caller, O, NormalOptions>,
) => Result<Filled<G, Caller, S, O>>;

function standard<Caller extends string>(
  caller: Caller,
  formula: (draw: Draw, key: NDArray) => NDArray,
): Standard<Caller> {
  const compiled = specialised(formula);
  return ((key: Key, shape: Shape | number = [], options?: NormalOptions) =>
    compiled(
      checkDraw(caller, shape, checkOptions(caller, options, ["dtype"]).dtype),
      checkKey(caller, key),
    )) as Standard<Caller>;
}

/**
 * Exponential values, whose mean is 1.
 * @example random.exponential(random.key(0), [4]);
 */
export const exponential = standard("random.exponential", (draw, key) => log1p(fractions(draw, key).neg()).neg());

/**
 * Standard Gumbel values.
 * @example random.gumbel(random.key(0), [4]);
 */
export const gumbel = standard("random.gumbel", gumbels);

/**
 * Standard Laplace values.
 * @example random.laplace(random.key(0), [4]);
 */
export const laplace = standard("random.laplace", (draw, key) => {
  const u = fractions(draw, key)
    .mul(2)
    .add(EPSILON[draw.dtype] / 2 - 1);
  return sign(u).mul(log1p(abs(u).neg()));
});

/**
 * Standard Cauchy values.
 * @example random.cauchy(random.key(0), [4]);
 */
export const cauchy = standard("random.cauchy", (draw, key) => {
  const u = fractions(draw, key)
    .mul(1 - EPSILON[draw.dtype])
    .add(EPSILON[draw.dtype]);
  return tan(u.sub(0.5).mul(Math.PI));
});

/**
 * Φ⁻¹ of a uniform point between Φ(lower) and Φ(upper). Away from 0 that point is kept as the logarithm of its nearer tail,
 * so that bounds which lie far out, where Φ rounds to 0 or 1, give right draws too.
 */
const drawTruncated = specialised((draw: Draw, key: NDArray, lower: NDArray, upper: NDArray): NDArray => {
  const [epsilon, tiny] = [EPSILON[draw.dtype], TINY[draw.dtype]];
  const u = maximum(fractions(draw, key), epsilon / 2);
  const isCentral = less(maximum(abs(lower), abs(upper)), 1);
  const [from, to] = [lower, upper].map((bound): NDArray => erf(where(isCentral, bound, 0).mul(Math.SQRT1_2)));
  const central = inverseOfErf(to.sub(from).mul(u).add(from)).mul(Math.SQRT2);
  const logTail = (a: NDArray, b: NDArray): NDArray =>
    logaddexp(normalLogCdf(a).add(log1p(u.neg())), normalLogCdf(b).add(log(u)));
  const [below, above] = [logTail(lower, upper), logTail(lower.neg(), upper.neg())];
  const isLow = less(below, above);
  const nearer = quantileOfLog(null, where(isLow, below, above));
  const x = where(isCentral, central, where(isLow, nearer, nearer.neg()));
  // Rounding must not put a draw on a bound, or beyond it.
  const inward = (bound: NDArray, by: number): NDArray =>
    bound
      .mul(
        sign(bound)
          .mul(by * epsilon)
          .add(1),
      )
      .add(by * tiny);
  const inside = stopGradient(clip(x, inward(lower, 1), inward(upper, -1)));
  return where(less(lower, upper), inside.add(x.sub(stopGradient(x))), NaN);
});

/**
 * Standard normal values between two bounds, which may be infinite or far out in a tail. They are differentiable in both.
 * @example random.truncatedNormal(random.key(0), -2, 2, [4]);
 */
export const truncatedNormal: OfTwo<"random.truncatedNormal"> = withParameters(
  "random.truncatedNormal",
  2,
  drawTruncated,
);

const drawVectors = specialised((draw: Draw, key: NDArray, mean: NDArray, cov: NDArray): NDArray =>
  mean.add(einsum("...ij,...j->...i", cholesky(cov), drawNormal(draw, key))),
);

/**
 * Normal vectors along a new last axis. They are differentiable in `mean` and `cov`, and NaN unless that is positive definite.
 * @example random.multivariateNormal(random.key(0), zeros([2]), array([[2, 1], [1, 2]]), [5]); // [5, 2]
 */
export function multivariateNormal<
  M extends NDArray,
  C extends NDArray,
  const S extends Shape | number | undefined = undefined,
  const O extends NormalOptions = NoOptions,
  G = unknown,
>(
  key: Key,
  mean: M,
  cov: Checked<C, NormalVectors<G, M, C, S, O>>,
  shape?: S,
  options?: Options<G, "random.multivariateNormal", O, NormalOptions>,
): Result<NormalVectors<G, M, C, S, O>>;
export function multivariateNormal(
  key: Key,
  mean: NDArray,
  cov: NDArray,
  shape?: Shape | number,
  options?: NormalOptions,
): NDArray {
  const caller = "random.multivariateNormal";
  const [dtype, centre, spread] = parametersOf(caller, [mean, cov], options);
  checkCovariance(caller, spread, centre.shape);
  const batch = drawnShape(caller, shape, [centre.shape.slice(0, -1), spread.shape.slice(0, -2)]);
  return drawVectors(
    { shape: checkShape(caller, [...batch, ...centre.shape.slice(-1)]), dtype },
    checkKey(caller, key),
    centre,
    spread,
  );
}
