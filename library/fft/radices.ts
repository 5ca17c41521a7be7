/** How a length is cut into the radices of its stages. */

/** A stage multiplies by a dense matrix, whose arithmetic up to this size costs about what another pass over memory would. */
const LARGEST_RADIX = 40;

/** A larger prime factor is cheaper as a convolution. */
const LARGEST_PRIME = 127;

/** In falling order. */
function primeFactors(n: number): number[] {
  const factors: number[] = [];
  let rest = n;
  for (let p = 2; p * p <= rest; p++) for (; rest % p === 0; rest /= p) factors.push(p);
  return (rest > 1 ? [...factors, rest] : factors).reverse();
}

/** `count` factors of `n` that are about equal, the largest first. */
export function balancedFactors(n: number, count: number): number[] {
  const factors = Array.from({ length: count }, () => 1);
  for (const p of primeFactors(n)) factors[factors.indexOf(Math.min(...factors))] *= p;
  return factors.sort((a, b) => b - a);
}

/** The fewest radices, of which only a prime is larger than the limit. */
export function radicesOf(n: number): number[] {
  for (let count = 1; ; count++) {
    const radices = balancedFactors(n, count);
    if (radices.every((r) => r <= LARGEST_RADIX || primeFactors(r).length === 1)) return radices;
  }
}

export const isSmooth = (n: number): boolean => n === 1 || primeFactors(n)[0] <= LARGEST_PRIME;

/** The least length from `n` on with no prime factor above 7. */
export function smoothFrom(n: number): number {
  let least = Infinity;
  for (let a = 1; a < 7 * n; a *= 7)
    for (let b = a; b < 5 * n; b *= 5)
      for (let c = b; c < 3 * n; c *= 3) least = Math.min(least, c * 2 ** Math.max(0, Math.ceil(Math.log2(n / c))));
  return least;
}
