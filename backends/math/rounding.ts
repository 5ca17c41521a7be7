/** Rounding to the precision and range of a 16-bit float. */
import { BFLOAT16, FLOAT16, type HalfFormat } from "../../core/halves.js";
import type { Real } from "./real.js";

/** Every product here is by a power of two, and so exact. Each of those powers is a normal float32. */
const roundingTo =
  ({ precision, maxExponent }: HalfFormat) =>
  (x: Real): Real => {
    const { mantissa, exponent } = x
      .abs()
      .atLeast(2 ** (1 - maxExponent))
      .atMost(2 ** maxExponent)
      .decompose();
    const binade = mantissa.less(1).select(exponent.sub(1), exponent);
    const scaled = x.mul(binade.subFrom(1).powerOfTwo()).opaque();
    const significand = scaled.mul(2 ** (precision - 2)).round();
    const rounded = significand
      .mul(2 ** (1 - precision))
      .opaque()
      .mul(binade.powerOfTwo());
    return significand
      .abs()
      .greaterEqual(2 ** precision)
      .and(binade.equal(maxExponent))
      .select(x.lift(Infinity).copySign(x), rounded);
  };

export const roundFloat16 = roundingTo(FLOAT16);
export const roundBfloat16 = roundingTo(BFLOAT16);
