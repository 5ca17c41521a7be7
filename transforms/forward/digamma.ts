import { add, apply, div, less, mul, select, sub } from "../../core/operations.js";
import { range } from "../../core/shape.js";
import { BERNOULLI } from "../../core/special.js";
import type { Value } from "../../core/trace.js";

const SHIFT = 10;

/** ψ(x) = ψ(x + n) - Σ 1/(x + k), and for large z, ψ(z) ≈ log z - 1/2z - Σ B₂ₖ / (2k z²ᵏ). */
function ofPositive(x: Value): Value {
  const z = add(x, SHIFT);
  const inverseSquare = div(1, mul(z, z));
  const series = BERNOULLI.reduceRight(
    (tail, bernoulli, k) => mul(inverseSquare, add(tail, bernoulli / (2 * k + 2))),
    mul(inverseSquare, 0),
  );
  const asymptotic = sub(sub(apply("log", z), div(0.5, z)), series);
  return range(SHIFT).reduceRight((total, k) => sub(total, div(1, add(x, k))), asymptotic);
}

/** The derivative of `lgamma`, in ordinary operations so that every higher one follows. ψ(x) = ψ(1 - x) - π cot πx. */
export function digamma(x: Value): Value {
  const isNegative = less(x, 0);
  const positive = ofPositive(select(isNegative, sub(1, x), x));
  const angle = mul(Math.PI, sub(x, apply("round", x)));
  return select(isNegative, sub(positive, div(mul(Math.PI, apply("cos", angle)), apply("sin", angle))), positive);
}
