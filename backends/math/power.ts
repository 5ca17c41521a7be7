/** Powers, the cube root and the hypotenuse. */
import { ATANH, EXP } from "./coefficients.js";
import { LN2_PARTS } from "./exponential.js";
import { pairwise } from "./polynomial.js";
import { decomposeAny, halves, head, scale } from "./precision.js";
import type { Real } from "./real.js";

/** A sum whose first part has half the bits of a float, so that it multiplies another such exactly. */
type Extended = readonly [high: Real, low: Real];

/** 2 / (3 ln 2) in the form of `Extended`. */
const TO_BASE_TWO = {
  float32: [0.9619140625, -0.00011736857402439509],
  float64: [0.9617967009544373, -7.028461650952758e-9],
} as const;

/** a + b + small, where a and b are exact and |a| ≥ |b| or a = 0. */
function extendedSum(a: Real, b: Real, small: Real): Extended {
  const high = head(a.add(b).add(small), a.format.bits >> 1);
  return [high, a.sub(high).opaque().add(b).opaque().add(small)];
}

/**
 * log₂ x with about ten bits to spare, which y log₂ x needs as it may be in the hundreds. With s = (m - 1) / (m + 1)
 * for the mantissa m, ³⁄₂ log m = 3s + s³ + s⁵ P(s²). The head of s has a third of the bits, so its cube is exact.
 */
function extendedLog2(x: Real): Extended {
  const { mantissa, exponent } = decomposeAny(x);
  const f = mantissa.sub(1).opaque();
  const inverse = mantissa.add(1).divInto(1);
  const sHigh = head(f.mul(inverse), Math.floor(x.format.bits / 3));
  const minusHigh = sHigh.neg();
  const shortfall = halves(f).reduce(
    (rest, part) => minusHigh.mulAdd(part, rest).opaque(),
    sHigh.mulAdd(-2, f).opaque(),
  );
  const sLow = shortfall.mul(inverse);
  const s = sHigh.add(sLow);
  const z = s.square();
  const zSquared = z.square();
  const tail = s.mul(zSquared).mul(pairwise(z, ATANH[x.dtype], zSquared));
  const small = sLow.mulAdd(s.mul(sHigh).mulAdd(3, sLow.mulAdd(sLow, 3)), tail);
  const [high, low] = extendedSum(sHigh.mul(3), sHigh.square().mul(sHigh), small);
  const [factorHigh, factorLow] = TO_BASE_TWO[x.dtype];
  return extendedSum(exponent, high.mul(factorHigh), high.mulAdd(factorLow, low.mul(factorHigh + factorLow)));
}

/** 2^(high + low). All but the last rounding are small, so a result that a float can hold is exact. */
function extendedExp2(high: Real, low: Real): Real {
  const [ln2High, ln2Low] = LN2_PARTS[high.dtype];
  const steps = high.add(low).mul(256).round();
  const coarse = steps.mul(1 / 256);
  const fine = high.sub(coarse).opaque().add(low);
  const n = coarse.round();
  const fraction = coarse.sub(n).opaque();
  const [rHigh, rLow] = [fraction.mul(ln2High), fraction.mulAdd(ln2Low, fine.mul(Math.LN2))];
  const r = rHigh.add(rLow);
  const square = r.square();
  const small = square.mulAdd(pairwise(r, EXP[r.dtype], square), rLow).opaque();
  return scale(rHigh.add(1).opaque().add(small), n);
}

export function pow(x: Real, y: Real): Real {
  const size = x.abs();
  const [logHigh, logLow] = extendedLog2(size);
  // Any larger exponent takes every base but 1 to zero or infinity.
  const bounded = y.within(2 ** 64);
  const [yHigh, yLow] = halves(bounded);
  const magnitude = extendedExp2(yHigh.mul(logHigh), yLow.mulAdd(logHigh, bounded.mul(logLow)));
  const isUsual = x.greater(0).and(x.less(Infinity));
  return magnitude.unless(isUsual.not().or(y.isNaN()), () => {
    const isFinite = size.greater(0).and(size.less(Infinity));
    const atEdge = size.equal(0).select(y.neg(), y).greater(0).select(Infinity, 0);
    const unsigned = isFinite.select(magnitude, atEdge);
    const floor = y.floor();
    const isOdd = floor.equal(y).and(y.mul(0.5).floor().mul(2).less(y));
    const isUndefined = x.less(0).and(isFinite).and(floor.less(y)).or(x.isNaN()).or(y.isNaN());
    const signed = isUndefined.select(NaN, isOdd.select(unsigned.copySign(x), unsigned));
    return y.equal(0).or(x.equal(1)).select(1, signed);
  });
}

/** The root of the mantissa, by Halley's iteration from 1 and one step of Newton's, which leaves only its own rounding. */
export function cbrt(x: Real): Real {
  const size = x.abs();
  const { mantissa, exponent } = decomposeAny(size);
  const third = exponent.mul(1 / 3).round();
  const a = mantissa.mul(third.mulAdd(-3, exponent).powerOfTwo());
  const halley = (y: Real, cube = y.square().mul(y)): Real => y.mul(a.mulAdd(2, cube)).div(cube.mulAdd(2, a));
  const rough = halley(a.mulAdd(2, 1).div(a.add(2)));
  const near = x.dtype === "float32" ? rough : halley(rough);
  const root = a
    .div(near.square())
    .sub(near)
    .opaque()
    .mulAdd(1 / 3, near);
  return size.greater(0).and(size.less(Infinity)).select(root.mul(third.powerOfTwo()).copySign(x), x);
}

export function hypot(a: Real, b: Real): Real {
  const sumOfSquares = (u: Real, v: Real): Real => u.mulAdd(u, v.square());
  const far = 2 ** (0.75 * (a.format.maxExponent + 1));
  const sum = sumOfSquares(a, b);
  const isInRange = sum.greater(1 / far).and(sum.less(Infinity));
  return sum.sqrt().unless(isInRange.not(), () => {
    const isSmall = sum.less(1);
    const factor = isSmall.select(far, 1 / far);
    const scaled = sumOfSquares(a.mul(factor).opaque(), b.mul(factor).opaque()).sqrt();
    const isInfinite = a.abs().equal(Infinity).or(b.abs().equal(Infinity));
    return isInfinite.select(Infinity, scaled.mul(isSmall.select(1 / far, far)));
  });
}
