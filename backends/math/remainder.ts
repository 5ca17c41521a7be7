/** Floored division and its remainder, both exact. */
import { decomposeAny, halves, residual, scaleInTwoSteps } from "./precision.js";
import { Real, type Test } from "./real.js";

/** The bits of quotient that one step of `longRemainder` takes. */
const STEP = 11;

/** |a| mod |b| in one step, and where the quotient or an operand is out of range for that. */
function shortRemainder(a: Real, b: Real): { remainder: Real; fails: Test } {
  const { bits, maxExponent, minExponent } = a.format;
  const [dividend, divisor] = [a.abs(), b.abs()];
  const quotient = dividend.div(divisor).floor();
  // The rounded division can be off by one.
  const rest = residual(dividend, quotient, divisor);
  const remainder = rest.less(0).select(rest.add(divisor), rest.less(divisor).select(rest, rest.sub(divisor)));
  const holds = quotient.less(2 ** (bits - 3)).and(dividend.atLeast(divisor).less(2 ** (maxExponent - bits)));
  // The low parts of a tiny product are denormal, and a GPU would flush them.
  return { remainder, fails: holds.and(divisor.greater(2 ** (minExponent + bits))).not() };
}

/** |a| mod |b| for any operands, by long division of the mantissas. Every product in it is exact. */
function longRemainder(a: Real, b: Real): Real {
  const { bits, maxExponent, minExponent } = a.format;
  const [dividend, divisor] = [a.abs(), b.abs()];
  const [above, below] = [decomposeAny(dividend), decomposeAny(divisor)];
  const [inverse, parts] = [below.mantissa.divInto(1), halves(below.mantissa.neg())];
  let [rest, gap] = [above.mantissa, above.exponent.sub(below.exponent)];
  for (let done = 0; done < maxExponent - minExponent + bits; done += STEP) {
    const shift = gap.atMost(STEP);
    const shifted = rest.mul(shift.powerOfTwo());
    const digit = shifted.mul(inverse).round();
    rest = parts.reduce((left, part) => digit.mulAdd(part, left).opaque(), shifted);
    gap = gap.sub(shift);
  }
  const scaled = scaleInTwoSteps(rest.less(0).select(rest.add(below.mantissa), rest), below.exponent);
  // A flushed remainder must stay above zero, since flooring turns on that.
  const isFlushed = scaled.equal(0).and(rest.equal(0).not());
  const remainder = isFlushed.select(2 ** minExponent, scaled);
  const isDefined = dividend.less(Infinity).and(divisor.greater(0));
  return isDefined.select(dividend.less(divisor).select(dividend, remainder), NaN);
}

/** Completes a function from |a| mod |b|, and from whether flooring takes one off the truncated quotient. */
function floored(
  fn: "mod" | "floorDiv",
  complete: (a: Real, b: Real, truncated: Real, stepsDown: Test) => Real,
): (a: Real, b: Real) => Real {
  return (a, b) => {
    const from = (size: Real): Real => {
      const truncated = size.copySign(a);
      return complete(a, b, truncated, truncated.mul(b.lift(1).copySign(b)).less(0));
    };
    const { target } = a;
    const { remainder, fails } = shortRemainder(a, b);
    if (target.host) return from(remainder).unless(fails, () => new Real(target, target.host!(fn, a.name, b.name)));
    return from(remainder.unless(fails, () => longRemainder(a, b)));
  };
}

export const mod = floored("mod", (_, b, truncated, stepsDown) => stepsDown.select(truncated.add(b), truncated));

export const floorDiv = floored("floorDiv", (a, b, truncated, stepsDown) => {
  const quotient = a.sub(truncated).div(b).round().sub(stepsDown.select(1, 0));
  return b.equal(0).select(a.div(b), quotient);
});
