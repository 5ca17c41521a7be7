/** Double-precision functions that `Math` lacks. */

/** 2/√π - 1. */
const ERF_SLOPE_EXCESS = 0.1283791670955126;

/** Near zero, erf x = 2/√π · Σ (-1)ⁿ x^(2n+1) / (n! (2n+1)), summed from its smallest term. */
export function erf(x: number): number {
  const size = Math.abs(x);
  if (!(size < 6)) return Math.sign(x);
  if (size >= 1) return Math.sign(x) * (1 - erfcOfLarge(size));
  let tail = 0;
  for (let n = 19; n > 0; n--) tail = ((-x * x) / n) * (1 / (2 * n + 1) + tail);
  return x + x * (ERF_SLOPE_EXCESS + (1 + ERF_SLOPE_EXCESS) * tail);
}

/** 1 - erf x, which keeps its relative accuracy for large x. */
export function erfc(x: number): number {
  if (!(x >= 0.5)) return 1 - erf(x);
  return x < 28 ? erfcOfLarge(x) : 0;
}

/** Laplace's continued fraction: erfc x = e^(-x²)/√π / (x + ½/(x + 1/(x + ³⁄₂/(x + …)))). */
function erfcOfLarge(x: number): number {
  let tail = x;
  for (let n = Math.ceil(10 + 220 / (x * x)); n > 0; n--) tail = x + n / 2 / tail;
  // The head's square is exact.
  const head = Math.fround(x);
  return Math.exp(-head * head) * (Math.exp((head - x) * (head + x)) / Math.sqrt(Math.PI) / tail);
}

/** The Bernoulli numbers B₂, B₄, …, B₁₆. */
export const BERNOULLI: readonly number[] = [1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510];

const EULER_GAMMA = 0.5772156649015329;
const STIRLING_FROM = 10;

/** ζ(k) - 1, by Euler-Maclaurin summation from n = 20. */
function zetaMinusOne(k: number): number {
  const from = 20;
  let total = from ** (1 - k) / (k - 1) + from ** -k / 2;
  let factor = (k * from ** (-k - 1)) / 2;
  BERNOULLI.forEach((bernoulli, j) => {
    total += bernoulli * factor;
    factor *= ((k + 2 * j + 1) * (k + 2 * j + 2)) / ((2 * j + 3) * (2 * j + 4) * from * from);
  });
  for (let n = from - 1; n >= 2; n--) total += n ** -k;
  return total;
}

/** log Γ(2 + z) = (1 - γ) z + Σ (ζ(k) - 1) (-z)ᵏ / k, for |z| ≤ ½. */
const lgammaNearTwo = ((): ((z: number) => number) => {
  let coefficients: number[] | undefined;
  return (z) => {
    coefficients ??= Array.from({ length: 28 }, (_, i) => zetaMinusOne(i + 2) / (i + 2));
    return z * (1 - EULER_GAMMA + z * coefficients.reduceRight((total, next) => next - z * total, 0));
  };
})();

/** log |Γ(x)|. */
export function lgamma(x: number): number {
  if (!Number.isFinite(x)) return Math.abs(x);
  if (x <= 0 && Number.isInteger(x)) return Infinity;
  if (x <= -0.5) return Math.log(Math.PI / Math.abs(Math.sin(Math.PI * (x - Math.round(x))))) - lgamma(1 - x);
  if (x < 0.5) return lgammaNearTwo(x) - Math.log1p(x) - Math.log(Math.abs(x));
  if (x < 1.5) return lgammaNearTwo(x - 1) - Math.log(x);
  if (x < STIRLING_FROM) {
    let [near, product] = [x, 1];
    while (near > 2.5) product *= --near;
    return lgammaNearTwo(near - 2) + Math.log(product);
  }
  const series = BERNOULLI.reduceRight((total, b, j) => b / ((2 * j + 2) * (2 * j + 1)) + total / (x * x), 0);
  return (x - 0.5) * (Math.log(x) - 1) + (Math.log(2 * Math.PI) - 1) / 2 + series / x;
}
