/** Polynomials, with coefficients listed from the lowest power. */
import type { Real, Term } from "./real.js";

/** Horner's rule: the fewest operations and the least error, in one long chain. */
export const horner = (x: Real, coefficients: readonly Term[]): Real =>
  coefficients.slice(0, -1).reduceRight<Real>((total, next) => total.mulAdd(x, next), x.lift(coefficients.at(-1)!));

/** Horner's rule in x² over pairs of terms, which halves the chain. Callers usually have x² at hand. */
export function pairwise(x: Real, coefficients: readonly number[], square = x.square()): Real {
  const pairs = coefficients.flatMap((low, i): Term[] => {
    if (i % 2 === 1) return [];
    return [i + 1 < coefficients.length ? x.mulAdd(coefficients[i + 1], low) : low];
  });
  return horner(square, pairs);
}

/** x + x³ P(x²). */
export function oddSeries(x: Real, coefficients: readonly number[], square = x.square()): Real {
  return x.mul(square).mulAdd(pairwise(square, coefficients), x);
}

export interface Rational {
  readonly p: readonly number[];
  readonly q: readonly number[];
}

/** P(x) / Q(x). */
export const rational = (x: Real, { p, q }: Rational): Real => horner(x, p).div(horner(x, q));

/** x P(x²) / Q(x²), for an odd function that is ±1 to working precision from |x| = `flatFrom` on. */
export function sigmoidal(x: Real, { p, q }: Rational, flatFrom: number): Real {
  const z = x.square().atMost(flatFrom ** 2);
  const square = z.square();
  const [above, below] = [pairwise(z, p, square), pairwise(z, q, square)];
  return x.mul(above).div(below).within(1);
}
