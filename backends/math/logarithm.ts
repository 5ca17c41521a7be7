/** The logarithms, and the functions that end in one. */
import { LOG, LOG_RATIO } from "./coefficients.js";
import { exp } from "./exponential.js";
import { pairwise } from "./polynomial.js";
import { decomposeAny } from "./precision.js";
import type { Decomposed, Real } from "./real.js";

/** log₁₀ 2 as a sum, with a first part short enough that its product with any exponent is exact. */
const LOG10_2_PARTS = [0.301025390625, 4.605038981195214e-6] as const;

/** Beyond this, x² ± 1 is x² in either dtype. */
const LARGE = 2 ** 28;

/** log(1 + f) for 1 + f in [√½, √2]. In float64 a division pays for itself: s = f / (2 + f), and 2s = f - s f. */
function logNearOne(f: Real): Real {
  if (f.dtype === "float32") {
    const square = f.square();
    return square.mulAdd(pairwise(f, LOG.float32, square), f);
  }
  const s = f.div(f.add(2));
  const z = s.square();
  return s.mulAdd(z.mul(pairwise(z, LOG_RATIO.float64)).sub(f), f);
}

/** A logarithm, given how it follows from the binary exponent and the natural logarithm of the mantissa. */
function logarithm(combine: (exponent: Real, ofMantissa: Real) => Real): (x: Real) => Real {
  const of = ({ mantissa, exponent }: Decomposed): Real => combine(exponent, logNearOne(mantissa.sub(1).opaque()));
  return (x) => {
    const isFinite = x.less(Infinity);
    const isNormal = x.greaterEqual(2 ** x.format.minExponent).and(isFinite);
    return of(x.decompose()).unless(isNormal.not(), () => {
      const ofPositive = isFinite.select(of(decomposeAny(x)), x);
      return x.lessEqual(0).select(x.equal(0).select(-Infinity, NaN), ofPositive);
    });
  };
}

export const log = logarithm((exponent, rest) => exponent.mulAdd(Math.LN2, rest));

export const log2 = logarithm((exponent, rest) => rest.mulAdd(Math.LOG2E, exponent));

export const log10 = logarithm((exponent, rest) =>
  exponent.mulAdd(LOG10_2_PARTS[0], exponent.mulAdd(LOG10_2_PARTS[1], rest.mul(Math.LOG10E)).opaque()),
);

/** For -1 < x ≤ 2¹⁰⁰. With 1 + x = 2ᵉ (1 + f), f = 2⁻ᵉ x + (2⁻ᵉ - 1) keeps the bits that 1 + x rounds away. */
function moderateLog1p(x: Real): Real {
  const { exponent } = x.add(1).decompose();
  const inverse = exponent.neg().powerOfTwo();
  return exponent.mulAdd(Math.LN2, logNearOne(x.mulAdd(inverse, inverse.sub(1).opaque())));
}

export const log1p = (x: Real): Real =>
  moderateLog1p(x)
    .copySign(x)
    .unless(x.lessEqual(-1).or(x.greater(2 ** 100)), () => log(x.add(1)));

/** asinh x = log1p(x + x² / (1 + √(1 + x²))). */
export function asinh(x: Real): Real {
  const size = x.abs();
  const square = size.square();
  const usual = moderateLog1p(size.add(square.div(square.add(1).sqrt().add(1))));
  return usual.unless(size.greater(LARGE), () => log(size).add(Math.LN2)).copySign(x);
}

/** With t = x - 1, acosh x = log1p(t + √(t² + 2t)). */
export function acosh(x: Real): Real {
  const t = x.sub(1).opaque();
  const usual = moderateLog1p(t.add(t.mulAdd(t, t.add(t)).sqrt()));
  const checked = x.less(1).select(NaN, usual);
  return checked.unless(x.greater(LARGE), () => log(x).add(Math.LN2));
}

/** 2 atanh x = log1p(2x / (1 - x)). */
export function atanh(x: Real): Real {
  const size = x.abs();
  const usual = moderateLog1p(size.add(size).div(size.subFrom(1))).mul(0.5);
  return usual.unless(size.greaterEqual(1), () => size.equal(1).select(Infinity, NaN)).copySign(x);
}

export function logaddexp(a: Real, b: Real): Real {
  const gap = a.equal(b).select(0, a.sub(b).abs());
  return a.atLeast(b).add(moderateLog1p(exp(gap.neg())));
}
