/** Logarithms of ratios of gamma functions, in forms whose large terms have been cancelled by hand. */
import { abs, div, equal, floor, less, lessEqual, lgamma, log, log1p, logicalAnd, minimum } from "../../core/index.js";
import { square, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { valueOf, wrap, type Operand } from "../../core/operand.js";
import { range } from "../../core/shape.js";
import { BERNOULLI } from "../../core/special.js";
import type { Binary, Unary } from "../../core/types/broadcast.js";
import { digamma as slopeOfLgamma } from "../../transforms/forward/digamma.js";
import { fused, onFloats } from "../fused.js";
import { timesLog } from "./logarithms.js";
import { byPrecision, HALF_LOG_TWO_PI, onElements, piece, polynomial } from "./pieces.js";

/** From here on Stirling's series is exact to double precision. */
const STIRLING_FROM = 8;
const STIRLING = BERNOULLI.map((bernoulli, k) => bernoulli / ((2 * k + 2) * (2 * k + 1)));

/** log Γ(x) - ((x - ½) log x - x + ½ log 2π). */
function stirlingError(x: NDArray): NDArray {
  const inverse = div(1, x);
  return polynomial(square(inverse), STIRLING.slice(0, byPrecision(x, 4, 8))).mul(inverse);
}

const psi = fused((x: NDArray): NDArray =>
  where(logicalAnd(less(x, 0), equal(floor(x), x)), NaN, wrap(slopeOfLgamma(valueOf(x)))),
);

/**
 * The derivative of `lgamma`. It is NaN at the negative integers.
 * @example special.digamma(1); // -0.5772
 */
export const digamma = ((x: Operand) => onFloats("special.digamma", [x], psi)) as Unary<"float">;

export const logBeta = fused((a: NDArray, b: NDArray): NDArray => {
  const [p, q] = [where(less(a, b), a, b), where(less(a, b), b, a)];
  // By Γ(x) = Γ(x + 1) / x, the poles of the last two terms cancel exactly.
  const isPositive = less(0, p);
  const step = isPositive.astype(p.dtype);
  const shifted = lgamma(p)
    .add(lgamma(q.add(step)))
    .sub(lgamma(p.add(q).add(step)));
  const direct = shifted.add(log1p(where(isPositive, p.div(q), 0)));
  const isLarge = lessEqual(STIRLING_FROM, minimum(q, p.add(q)));
  const [low, high] = [where(isLarge, p, 1), where(isLarge, q, STIRLING_FROM)];
  const sum = low.add(high);
  // log Γ(q) - log Γ(p + q) + p log(p + q) - p.
  const shared = stirlingError(high)
    .sub(stirlingError(sum))
    .sub(high.sub(0.5).mul(log1p(low.div(high))));
  const bothLarge = (z: NDArray): NDArray =>
    stirlingError(z)
      .add(HALF_LOG_TWO_PI)
      .sub(log(z).mul(0.5))
      .sub(z.mul(log1p(high.div(z))));
  const rest = piece(
    lessEqual(STIRLING_FROM, low),
    [low, STIRLING_FROM],
    bothLarge,
    lgamma(low)
      .add(low)
      .sub(low.mul(log(sum))),
  );
  return where(isLarge, where(logicalAnd(equal(q, Infinity), less(0, p)), -Infinity, shared.add(rest)), direct);
});

/**
 * `log |Γ(a) Γ(b) / Γ(a + b)|`, which stays accurate where an argument is large.
 * @example special.betaln(2, 3); // log(1 / 12)
 */
export const betaln = ((a: Operand, b: Operand) => onElements("special.betaln", [a, b], logBeta)) as Binary<
  "float",
  "special.betaln"
>;

/** k log(k / μ) + μ - k. With v = (k - μ) / (k + μ) it is (k - μ) v + 2k (v³/3 + v⁵/5 + …), which does not cancel. */
function deviance(k: NDArray, mu: NDArray): NDArray {
  const gap = k.sub(mu);
  const v = gap.mul(0.5).div(k.mul(0.5).add(mu.mul(0.5)));
  const series = range(byPrecision(k, 6, 13)).map((j) => 2 / (2 * j + 3));
  const near = v.mul(gap.add(k.mul(square(v)).mul(polynomial(square(v), series))));
  // The ratio of the two could overflow.
  const logRatio = piece(less(abs(v), 0.999), [mu, 1], (mean) => log(k.div(mean)), log(k).sub(log(mu)));
  return where(less(abs(v), 0.25), near, k.mul(logRatio).sub(gap));
}

/**
 * log(μᵏ e^-μ / Γ(a)) for a = k + 1, by the saddle-point form of Loader (2000): the Poisson and gamma densities. It
 * takes both `k` and `a`, as whichever is near 0 has digits that the other lacks.
 */
export function logPoisson(k: NDArray, a: NDArray, mu: NDArray): NDArray {
  const saddle = (count: NDArray): NDArray =>
    deviance(count, mu).add(stirlingError(count)).add(log(count).mul(0.5)).add(HALF_LOG_TWO_PI).neg();
  const direct = timesLog(k, mu).sub(mu).sub(lgamma(a));
  return where(equal(mu, Infinity), -Infinity, piece(lessEqual(STIRLING_FROM, k), [k, STIRLING_FROM], saddle, direct));
}
