/** The error function's relatives, and the standard normal distribution. */
import { elementwise } from "../../core/functions/elementwise.js";
import { abs, div, equal, exp, less, log, log1p, onesLike, sqrt, square, sub, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Operand } from "../../core/operand.js";
import type { Unary } from "../../core/types/broadcast.js";
import { named } from "../../transforms/api/named.js";
import { jvp } from "../../transforms/index.js";
import { fused, onFloats } from "../fused.js";
import { inverseErf } from "./inverse-erf.js";
import { byPrecision, coefficientsBy, HALF_LOG_TWO_PI, piece, polynomial, sloped } from "./pieces.js";

/**
 * `1 - erf(x)`, which keeps its relative accuracy for large `x`.
 * @example special.erfc(5); // 1.537e-12
 */
export const erfc = ((x: Operand) => elementwise("special.erfc", "erfc", [x])) as Unary<"float">;

export const normalCdf = fused((x: NDArray): NDArray => erfc(x.mul(-Math.SQRT1_2)).mul(0.5));

/**
 * The standard normal distribution function Φ.
 * @example special.ndtr(array([0, -10])); // [0.5, 7.62e-24]
 */
export const ndtr = ((x: Operand) => onFloats("special.ndtr", [x], normalCdf)) as Unary<"float">;

/** Φ(-y) ≈ φ(y) / y · Σ (-1)ᵏ (2k - 1)!! / y²ᵏ, whose terms fall below either precision from 8 and from 20 on. */
const MILLS_SERIES = coefficientsBy(11, (k) => 1 - 2 * k);

export const normalLogCdf = fused((x: NDArray): NDArray => {
  const far = byPrecision(x, -8, -20);
  const isFar = less(x, far);
  const tail = normalCdf(where(isFar, 0, where(less(x, 0), x, x.neg())));
  const near = piece(less(x, 0), [tail, 0.5], log, log1p(tail.neg()));
  const asymptotic = (z: NDArray): NDArray => {
    const series = polynomial(square(div(1, z)), MILLS_SERIES);
    return log(series).sub(log(z.neg())).sub(HALF_LOG_TWO_PI).sub(z.mul(0.5).mul(z));
  };
  return piece(isFar, [x, far], asymptotic, near);
});

/**
 * `log Φ(x)`, which keeps its relative accuracy in both tails.
 * @example special.logNdtr(-100); // -5005.524
 */
export const logNdtr = ((x: Operand) => onFloats("special.logNdtr", [x], normalLogCdf)) as Unary<"float">;

const erfInverse: (settings: null, x: NDArray) => NDArray = named("special.erfinv", {
  body: (_: null, x: NDArray): NDArray =>
    where(equal(abs(x), 1), x.mul(Infinity), inverseErf(x, log1p(x).add(log1p(x.neg())).neg())),
  jvp: (_, [x], [dx]) => {
    const y = erfInverse(null, x);
    return [y, sloped(dx, exp(square(y)).mul(Math.sqrt(Math.PI) / 2))];
  },
  isVectorised: true,
});

export const inverseOfErf = fused((x: NDArray): NDArray => erfInverse(null, x));

/**
 * The inverse of `erf`, on -1 to 1.
 * @example special.erfinv(erf(0.5)); // 0.5
 */
export const erfinv = ((x: Operand) => onFloats("special.erfinv", [x], inverseOfErf)) as Unary<"float">;

const withSlope = (x: NDArray): [NDArray, NDArray] => jvp(normalLogCdf, [x], [onesLike(x)]);

/** Φ⁻¹(q) for q ≤ ½, given log q. Beyond the polynomials it is Newton's iteration, from the inverse of the asymptotic form. */
function lowerQuantile(q: NDArray, logQ: NDArray): NDArray {
  const w = logQ.add(log1p(q.neg())).add(Math.log(4)).neg();
  const byNewton = (target: NDArray): NDArray => {
    const t = target.neg().sub(HALF_LOG_TWO_PI);
    const rough = t.sub(log(t).add(Math.LN2).mul(0.5));
    let x: NDArray = sqrt(t.sub(log(rough).add(Math.LN2).mul(0.5)).sub(div(0.5, rough.add(1.25)))).mul(-Math.SQRT2);
    for (let step = byPrecision(q, 1, 2); step > 0; step--) {
      const [found, slope] = withSlope(x);
      x = x.sub(found.sub(target).div(slope));
    }
    return where(equal(target, -Infinity), -Infinity, x);
  };
  return piece(less(byPrecision(q, 14, 32), w), [logQ, -50], byNewton, inverseErf(q.mul(2).sub(1), w).mul(Math.SQRT2));
}

/** Φ⁻¹(exp(x)), for x ≤ log ½. */
export const quantileOfLog: (settings: null, logQ: NDArray) => NDArray = named("special.ndtriOfLog", {
  body: (_: null, logQ: NDArray): NDArray => lowerQuantile(exp(logQ), logQ),
  jvp: (_, [logQ], [tangent]) => {
    const x = quantileOfLog(null, logQ);
    return [x, sloped(tangent, div(1, withSlope(x)[1]))];
  },
  isVectorised: true,
});

const quantile: (settings: null, p: NDArray) => NDArray = named("special.ndtri", {
  body: (_: null, p: NDArray): NDArray => {
    const isUpper = less(0.5, p);
    const q = where(isUpper, sub(1, p), p);
    const x = lowerQuantile(q, log(q));
    return where(isUpper, x.neg(), x);
  },
  jvp: (_, [p], [dp]) => {
    const x = quantile(null, p);
    return [x, sloped(dp, exp(x.mul(0.5).mul(x).add(HALF_LOG_TWO_PI)))];
  },
  isVectorised: true,
});

export const normalQuantile = fused((p: NDArray): NDArray => quantile(null, p));

/**
 * The inverse of Φ, on 0 to 1.
 * @example special.ndtri(array([0.975, 1e-30])); // [1.96, -11.464]
 */
export const ndtri = ((p: Operand) => onFloats("special.ndtri", [p], normalQuantile)) as Unary<"float">;
