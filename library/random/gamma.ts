/** The gamma distribution, and those made from it. Draws are kept as logarithms, since a small shape's underflow. */
import { checkRank, checkShape } from "../../core/functions/arguments.js";
import { broadcastTo, exp, less, lessEqual, log1p, logicalAnd, onesLike, sqrt } from "../../core/index.js";
import { square, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Shape } from "../../core/shape.js";
import type { Checked, NoOptions, Options, Result } from "../../core/types/verdict.js";
import { named } from "../../transforms/api/named.js";
import { jvp, stopGradient } from "../../transforms/index.js";
import { specialised } from "../fused.js";
import { floatDTypeOf } from "../precision.js";
import { logPoisson } from "../special/gamma.js";
import { scaledTail } from "../special/incomplete-gamma.js";
import { expm1MinusX, sloped } from "../special/pieces.js";
import type { Shares } from "../types/random.js";
import { drawNormal, fractions, type Draw, type NormalOptions } from "./continuous.js";
import { checkKey, type Key } from "./keys.js";
import { drawnShape, parametersOf, withParameters, type OfOne, type OfTwo } from "./parameters.js";
import { firstAccepted } from "./rejection.js";
import { derivedKeys } from "./threefry.js";

const logUniform = (draw: Draw, key: NDArray): NDArray => log1p(fractions(draw, key).neg());

/** Marsaglia and Tsang (2000), for a ≥ 1: d eˢ with eˢ = (1 + x / √(9d))³ for a normal x, and d = a - ⅓. */
function drawnByRejection(a: NDArray, key: NDArray): NDArray {
  const [draw, d] = [{ shape: a.shape, dtype: floatDTypeOf(a) }, a.sub(1 / 3)];
  const s = firstAccepted(key, (first, second) => {
    const x = drawNormal(draw, first);
    const y = x.div(sqrt(d).mul(3));
    const isInside = less(-1, y);
    const proposal = log1p(where(isInside, y, 0)).mul(3);
    const logRatio = square(x)
      .mul(0.5)
      .sub(d.mul(expm1MinusX(proposal)));
    return [proposal, logicalAnd(isInside, lessEqual(logUniform(draw, second), logRatio))];
  });
  return d.mul(exp(s));
}

/**
 * A draw z moves with a so as to keep its probability P(a, z): dz/da = -∂ₐP / ∂zP. A tail is D · T for D = zᵃ e⁻ᶻ / Γ(a + 1),
 * and the density is D a / z, so D cancels.
 */
const gammaFromOne: (settings: null, a: NDArray, key: NDArray) => NDArray = named("random.gamma", {
  body: (_: null, a: NDArray, key: NDArray) => drawnByRejection(a, key),
  jvp: (_, [a, key], [da]) => {
    const z = gammaFromOne(null, a, key);
    const parts = (shape: NDArray): NDArray[] => [logPoisson(shape, shape.add(1), z), ...scaledTail(shape, z)];
    const [[, tail, isUpper], [byFactor, byTail]] = jvp(parts, [a], [onesLike(a)]);
    const slope = tail.mul(byFactor).add(byTail).mul(z.div(a));
    return [z, sloped(da, where(isUpper, slope, slope.neg()))];
  },
});

/** A gamma draw as `factor · exp(exponent)`. Below 1 it is a draw of shape a + 1 times u^(1/a). */
function gammaParts(draw: Draw, key: NDArray, given: NDArray): [factor: NDArray, exponent: NDArray] {
  const [first, second] = derivedKeys(key, 2);
  const isValid = logicalAnd(less(0, given), less(given, Infinity));
  const a = broadcastTo(where(isValid, given, 1), draw.shape);
  const isSmall = less(a, 1);
  const factor = gammaFromOne(null, where(isSmall, a.add(1), a), first);
  return [where(isValid, factor, NaN), where(isSmall, logUniform(draw, second).div(a), 0)];
}

function drawGamma(draw: Draw, key: NDArray, a: NDArray): NDArray {
  const [factor, exponent] = gammaParts(draw, key, a);
  return factor.mul(exp(exponent));
}

/**
 * Gamma values of shape `a` and scale 1. They are differentiable in `a`, and NaN unless it is above 0.
 * @example random.gamma(random.key(0), 2.5, [4]);
 */
export const gamma: OfOne<"random.gamma"> = withParameters("random.gamma", 1, specialised(drawGamma));

const drawBeta = specialised((draw: Draw, key: NDArray, a: NDArray, b: NDArray): NDArray => {
  const [first, second] = derivedKeys(key, 2);
  const [[x, s], [y, t]] = [gammaParts(draw, first, a), gammaParts(draw, second, b)];
  const peak = stopGradient(where(less(s, t), t, s));
  const own = x.mul(exp(s.sub(peak)));
  return own.div(own.add(y.mul(exp(t.sub(peak)))));
});

/**
 * Beta values from 0 to 1, whose mean is `a / (a + b)`. They are differentiable in both.
 * @example random.beta(random.key(0), 2, 5, [4]);
 */
export const beta: OfTwo<"random.beta"> = withParameters("random.beta", 2, drawBeta);

const drawStudent = specialised((draw: Draw, key: NDArray, df: NDArray): NDArray => {
  const [first, second] = derivedKeys(key, 2);
  const [factor, exponent] = gammaParts(draw, second, df.mul(0.5));
  return drawNormal(draw, first)
    .mul(sqrt(df.mul(0.5).div(factor)))
    .mul(exp(exponent.mul(-0.5)));
});

/**
 * Values of Student's t distribution. They are differentiable in the degrees of freedom.
 * @example random.t(random.key(0), 5, [4]);
 */
export const t: OfOne<"random.t"> = withParameters("random.t", 1, drawStudent);

const drawShares = specialised((draw: Draw, key: NDArray, alpha: NDArray): NDArray => {
  const [factor, exponent] = gammaParts(draw, key, alpha);
  if (factor.size === 0) return factor;
  const weights = factor.mul(exp(exponent.sub(stopGradient(exponent).max({ axis: -1, keepDims: true }))));
  return weights.div(weights.sum({ axis: -1, keepDims: true }));
});

/**
 * Shares that sum to 1 along a last axis, which is that of `alpha` and follows `shape`. They are differentiable in `alpha`.
 * @example random.dirichlet(random.key(0), array([1, 2, 3]), [5]); // [5, 3]
 */
export function dirichlet<
  A extends NDArray,
  const S extends Shape | number | undefined = undefined,
  const O extends NormalOptions = NoOptions,
  G = unknown,
>(
  key: Key,
  alpha: Checked<A, Shares<G, A, S, O>>,
  shape?: S,
  options?: Options<G, "random.dirichlet", O, NormalOptions>,
): Result<Shares<G, A, S, O>>;
export function dirichlet(key: Key, alpha: NDArray, shape?: Shape | number, options?: NormalOptions): NDArray {
  const caller = "random.dirichlet";
  const [dtype, weights] = parametersOf(caller, [alpha], options);
  checkRank(caller, weights.shape, 1);
  const whole = [...drawnShape(caller, shape, [weights.shape.slice(0, -1)]), ...weights.shape.slice(-1)];
  return drawShares({ shape: checkShape(caller, whole), dtype }, checkKey(caller, key), weights);
}
