/** The circular functions and their inverses. */
import { ASIN, ATAN, SIN, TAN } from "./coefficients.js";
import { horner, oddSeries } from "./polynomial.js";
import { halves } from "./precision.js";
import { Real } from "./real.js";

/**
 * π as a sum, and the largest argument that it reduces well. Without a fused operation, all parts but the last are
 * short enough that their products with the multiple of π are exact.
 */
const REDUCTIONS = {
  float32: {
    fused: { limit: 2 ** 15, parts: [3.1415927410125732, -8.742277657347586e-8, -3.4302490200117637e-15] },
    unfused: { limit: 12000, parts: [3.140625, 0.0009675025939941406, 1.5099067240953445e-7, 5.126688136514179e-12] },
  },
  float64: {
    fused: { limit: 1e7, parts: [Math.PI, 1.2246467991473532e-16, -2.9947698097183397e-33] },
    unfused: {
      limit: 1e7,
      parts: [3.141592651605606, 1.9841871617964912e-9, -2.4354103561755643e-18, 5.807711947958721e-28],
    },
  },
} as const;

/** The fraction of 1 / 2π, twelve bits at a time. */
const TURN_DIGITS = [0x28b, 0xe60, 0xdb9, 0x391, 0x054, 0xa7f, 0x09d, 0x5f4, 0x7d4, 0xd37, 0x703, 0x6d8, 0xa56];

const reductionFor = ({ dtype, target }: Real): { limit: number; parts: readonly number[] } =>
  REDUCTIONS[dtype][target.fused ? "fused" : "unfused"];

/** x - n π, by the method of Cody and Waite, for an integer or half-integer `n`. */
const minusMultipleOfPi = (x: Real, n: Real): Real =>
  reductionFor(x).parts.reduce((rest, part) => n.mulAdd(-part, rest).opaque(), x);

/**
 * A large float32 angle less its whole turns, to about 10⁻⁶. Each half of x times each digit of 1 / 2π is exact, and
 * so is dropping the integer part. The factor 2⁶⁴ moves from x to the digits to keep both in range.
 */
function withoutWholeTurns(x: Real): Real {
  const fraction = (turns: Real): Real => turns.sub(turns.round()).opaque();
  const pieces = halves(x.mul(2 ** -64).opaque());
  const products = TURN_DIGITS.flatMap((digit, i) => pieces.map((piece) => piece.mul(digit * 2 ** (52 - 12 * i))));
  const turns = products.map(fraction).reduceRight((total, next) => total.add(next));
  return fraction(turns).mul(2 * Math.PI);
}

/** Extends a function from moderate arguments to all. */
function periodic(fn: "sin" | "cos" | "tan", moderate: (x: Real) => Real): (x: Real) => Real {
  return (x) => {
    const { target } = x;
    const size = x.abs();
    const isLarge = size.greater(reductionFor(x).limit);
    if (target.host) return moderate(x).unless(isLarge, () => new Real(target, target.host!(fn, x.name)));
    return moderate(x.unless(isLarge, () => size.equal(Infinity).select(NaN, withoutWholeTurns(x))));
  };
}

/** (-1)ⁿ sin r, for |r| ≤ π/2. The clamp takes off what rounding adds at the peaks. */
function signedSine(r: Real, n: Real): Real {
  const square = r.square();
  return r.mul(square).mulAdd(horner(square, SIN[r.dtype]), r).within(1).negateIfOdd(n);
}

export const sin = periodic("sin", (x) => {
  const n = x.mul(1 / Math.PI).round();
  return x.equal(0).select(x, signedSine(minusMultipleOfPi(x, n), n));
});

/** cos x = (-1)ⁿ sin(x - (n - ½) π). */
export const cos = periodic("cos", (x) => {
  const n = x.mulAdd(1 / Math.PI, 0.5).round();
  return signedSine(minusMultipleOfPi(x, n.sub(0.5).opaque()), n);
});

/** tan(r + π/2) = -1 / tan r. */
export const tan = periodic("tan", (x) => {
  const quarters = x.mul(2 / Math.PI).round();
  const n = quarters.mul(0.5);
  const t = oddSeries(minusMultipleOfPi(x, n), TAN[x.dtype]);
  return x.equal(0).select(x, n.floor().less(n).select(t.divInto(-1), t));
});

/** For |x| ≤ ½ the angle is asin x. Otherwise it is asin √((1 - |x|) / 2), which is half of acos |x|. */
function arcsineOrHalfArccosine(x: Real): Real {
  const size = x.abs();
  const isOuter = size.greater(0.5);
  const square = isOuter.select(size.mulAdd(-0.5, 0.5), x.square());
  const angle = oddSeries(isOuter.select(square.sqrt(), x), ASIN[x.dtype], square);
  return size.greater(1).select(NaN, angle);
}

export function asin(x: Real): Real {
  const angle = arcsineOrHalfArccosine(x);
  const isOuter = x.abs().greater(0.5);
  return isOuter.select(angle.mulAdd(-2, Math.PI / 2), angle).copySign(x);
}

export function acos(x: Real): Real {
  const angle = arcsineOrHalfArccosine(x);
  const lower = x.less(-0.5).select(angle.mulAdd(-2, Math.PI), angle.subFrom(Math.PI / 2));
  return x.greater(0.5).select(angle.add(angle), lower);
}

export function atan(x: Real): Real {
  const size = x.abs();
  const isSteep = size.greater(1);
  const angle = oddSeries(isSteep.select(size.divInto(1), size), ATAN[x.dtype]);
  return isSteep.select(angle.subFrom(Math.PI / 2), angle).copySign(x);
}

export function atan2(y: Real, x: Real): Real {
  const [rise, run] = [y.abs(), x.abs()];
  const isSteep = rise.greater(run);
  const ratio = isSteep.select(run, rise).div(isSteep.select(rise, run));
  // Equal sides may be 0 / 0 or ∞ / ∞.
  const angle = oddSeries(rise.equal(run).select(run.equal(0).select(0, 1), ratio), ATAN[x.dtype]);
  const acute = isSteep.select(angle.subFrom(Math.PI / 2), angle);
  return x.lift(1).copySign(x).less(0).select(acute.subFrom(Math.PI), acute).copySign(y);
}
