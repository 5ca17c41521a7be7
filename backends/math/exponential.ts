/** The exponential and the hyperbolic functions. */
import { EXP, TANH } from "./coefficients.js";
import { pairwise, sigmoidal } from "./polynomial.js";
import { scale } from "./precision.js";
import type { Real } from "./real.js";

/** ln 2 as a sum, with a first part short enough that its product with any exponent is exact. */
export const LN2_PARTS = {
  float32: [0.693115234375, 3.1946184945309415e-5],
  float64: [0.6931471805601177, -1.7239444525614835e-13],
} as const;

/** Beyond this, e⁻ˣ is lost beside 1 in either dtype. */
const NEGLIGIBLE = 40;

/** eˣ = 2ⁿ (1 + excess), from x = n ln 2 + r. */
function reduce(x: Real): { n: Real; excess: Real } {
  const [high, low] = LN2_PARTS[x.dtype];
  const n = x.mul(Math.LOG2E).round();
  const r = n.mulAdd(-low, n.mulAdd(-high, x).opaque());
  const square = r.square();
  return { n, excess: square.mulAdd(pairwise(r, EXP[x.dtype], square), r).opaque() };
}

export function exp(x: Real): Real {
  const { n, excess } = reduce(x);
  return scale(excess.add(1), n);
}

/** eˣ where it is known to be a normal number. */
export function moderateExp(x: Real): Real {
  const { n, excess } = reduce(x);
  return excess.add(1).mul(n.powerOfTwo());
}

/** eˣ / 2, which is finite a little further than eˣ. */
function halfExp(x: Real): Real {
  const { n, excess } = reduce(x);
  return scale(excess.add(1), n.sub(1));
}

/** eˣ - 1 where eˣ is known to be a normal number. */
function moderateExpm1(x: Real): Real {
  const { n, excess } = reduce(x);
  const power = n.powerOfTwo();
  return excess.mulAdd(power, power.sub(1).opaque());
}

export const expm1 = (x: Real): Real =>
  moderateExpm1(x.atLeast(-NEGLIGIBLE))
    .copySign(x)
    .unless(x.greater(NEGLIGIBLE), () => exp(x));

/** With t = eˣ - 1, 2 sinh x = t + t / (t + 1). */
export function sinh(x: Real): Real {
  const size = x.abs();
  const t = moderateExpm1(size);
  const usual = t.add(t.div(t.add(1))).mul(0.5);
  return usual.unless(size.greater(NEGLIGIBLE), () => halfExp(size)).copySign(x);
}

export function cosh(x: Real): Real {
  const half = halfExp(x.abs());
  return half.add(half.divInto(0.25)).atLeast(1);
}

/** With t = e²ˣ - 1, tanh x = t / (t + 2). In float32 one rational function is shorter. */
export function tanh(x: Real): Real {
  if (x.dtype === "float32") return sigmoidal(x, TANH.float32, 9);
  const t = moderateExpm1(x.abs().mul(2).atMost(NEGLIGIBLE));
  return t.div(t.add(2)).copySign(x);
}
