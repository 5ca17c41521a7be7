/** Steps that keep every bit: splitting, exact products, and scaling across the whole range of exponents. */
import type { Decomposed, Real } from "./real.js";

/** `x` rounded to its leading `bits` bits, by Veltkamp's splitting. */
export function head(x: Real, bits: number): Real {
  const spread = x.mul(2 ** (x.format.bits - bits) + 1).opaque();
  return spread.sub(spread.sub(x).opaque()).opaque();
}

/** Two numbers that sum to `x`, each short enough that a product of two such is exact. */
export function halves(x: Real): [high: Real, low: Real] {
  const high = head(x, x.format.bits >> 1);
  return [high, x.sub(high).opaque()];
}

/** c - a·b, rounded once, for a·b near c. Without a fused operation it takes Dekker's exact product. */
export function residual(c: Real, a: Real, b: Real): Real {
  if (c.target.fused) return a.neg().mulAdd(b, c);
  const [[aHigh, aLow], [bHigh, bLow]] = [halves(a), halves(b)];
  const product = a.mul(b).opaque();
  const leading = aHigh.mul(bHigh).sub(product).opaque();
  const error = aLow.mulAdd(bLow, aLow.mulAdd(bHigh, aHigh.mulAdd(bLow, leading).opaque()).opaque());
  return c.sub(product).opaque().sub(error.opaque());
}

/** `decompose` for any positive finite number, denormals too. */
export function decomposeAny(x: Real): Decomposed {
  const { bits, minExponent } = x.format;
  const shift = x.less(2 ** minExponent).select(bits, 0);
  const { mantissa, exponent } = x.mul(shift.powerOfTwo()).decompose();
  return { mantissa, exponent: exponent.sub(shift) };
}

/** x · 2ⁿ, for an integer `n` up to twice the range of normal exponents. */
export function scaleInTwoSteps(x: Real, n: Real): Real {
  const half = n.mul(0.5).floor();
  return x.mul(half.powerOfTwo()).opaque().mul(n.sub(half).powerOfTwo());
}

/** x · 2ⁿ, for x in [½, 2] and any integer or infinite `n`. Where `n` alone decides the result, `x` may be anything. */
export function scale(x: Real, n: Real): Real {
  const { bits, maxExponent, minExponent } = x.format;
  return x.mul(n.powerOfTwo()).unless(n.abs().greaterEqual(-minExponent), () => {
    // A product that underflows is slow on many processors, and masked softmax inputs are full of them.
    const vanishes = n.less(minExponent - bits - 1);
    const scaled = vanishes.select(0, scaleInTwoSteps(x, vanishes.select(0, n)));
    return n.greater(maxExponent + 1).select(Infinity, scaled);
  });
}
