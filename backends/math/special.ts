/** The error function and the logarithm of the gamma function. */
import { ERF, ERF_SMALL, ERFC, ERFC_DOUBLE, ERFC_SINGLE, LGAMMA, SIN, STIRLING } from "./coefficients.js";
import { exp, moderateExp } from "./exponential.js";
import { log } from "./logarithm.js";
import { horner, pairwise, rational, sigmoidal } from "./polynomial.js";
import { head } from "./precision.js";
import type { Real } from "./real.js";

export function erf(x: Real): Real {
  if (x.dtype === "float32") return sigmoidal(x, ERF.float32, 4);
  const size = x.abs().atMost(6);
  const square = size.square();
  const inner = size.mulAdd(pairwise(square, ERF_SMALL.float64), size);
  const outer = moderateExp(square.neg()).mul(rational(size, ERFC.float64)).subFrom(1);
  return size.less(1).select(inner, outer).copySign(x);
}

/** The rounding error of x² would be a relative error of exp(-x²), and is put back. erfc(-x) = 2 - erfc x. */
export function erfc(x: Real): Real {
  const [fit, vanishesFrom] = x.dtype === "float32" ? [ERFC_SINGLE.float32, 10.1] : [ERFC_DOUBLE.float64, 27.3];
  const size = x.abs().atMost(vanishesFrom);
  const square = size.square().opaque();
  const high = head(size, x.format.bits >> 1);
  const excess = high.sub(size).opaque().mulAdd(high.add(size), square.sub(high.square()).opaque());
  const scaled = pairwise(size, fit.p, square).div(pairwise(size, fit.q, square));
  const tail = scaled.mulAdd(excess, scaled).mul(exp(square.neg()));
  return x.less(0).select(tail.subFrom(2), tail);
}

/** Below ½ it is log Γ(x + 1) - log x, and from 8 on it is Stirling's series. The zeros at 1 and 2 are factored out. */
function lgammaOfPositive(x: Real): Real {
  const logarithm = log(x);
  const isSmall = x.less(0.5);
  const above = (root: number): Real => x.sub(isSmall.select(root - 1, root)).opaque();
  const zeros = above(1).mul(above(2));
  const middle = zeros.mul(rational(above(0.5), LGAMMA[x.dtype]));
  const inverse = x.divInto(1);
  const series = inverse.mulAdd(horner(inverse.square(), STIRLING[x.dtype]), (Math.log(2 * Math.PI) - 1) / 2);
  const large = x.sub(0.5).mulAdd(logarithm.sub(1), series);
  // Adding 0 turns the -0 at x = 1 into 0.
  return x.less(8).select(middle.sub(isSmall.select(logarithm, 0)).add(0), large);
}

/** Γ(x) Γ(1 - x) = π / sin πx. */
export function lgamma(x: Real): Real {
  const isNegative = x.less(0);
  const direct = lgammaOfPositive(isNegative.select(x.subFrom(1), x));
  return direct.unless(isNegative, () => {
    const nearest = x.round();
    const offset = x.sub(nearest).abs();
    const z = offset.mul(Math.PI).square();
    const sineOverPi = offset.mul(z).mulAdd(horner(z, SIN[x.dtype]), offset);
    return x.equal(nearest).select(Infinity, log(sineOverPi).add(direct).neg());
  });
}
