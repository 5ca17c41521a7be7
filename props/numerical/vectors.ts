/** Arithmetic on the flat vectors that differences are taken of. These loops may run over millions of elements. */

/** One number to read from a vector: an element, or a weighted sum. */
export type Gauge = number | Float64Array;

/** Σ wᵢ xᵢ, in which a zero weight hides an element that is not finite. */
export function read(gauge: Gauge, vector: Float64Array): number {
  if (typeof gauge === "number") return vector[gauge];
  let total = 0;
  for (let i = 0; i < gauge.length; i++) if (gauge[i] !== 0) total += gauge[i] * vector[i];
  return total;
}

/** Σ |wᵢ xᵢ|. */
export function readSize(gauge: Gauge, vector: Float64Array): number {
  if (typeof gauge === "number") return Math.abs(vector[gauge]);
  let total = 0;
  for (let i = 0; i < gauge.length; i++) if (gauge[i] !== 0) total += Math.abs(gauge[i] * vector[i]);
  return total;
}

/** a + factor · b. */
export function shifted(a: Float64Array, factor: number, b: Float64Array): Float64Array {
  const result = new Float64Array(a.length);
  for (let i = 0; i < a.length; i++) result[i] = a[i] + factor * b[i];
  return result;
}

export const minus = (a: Float64Array, b: Float64Array): Float64Array => shifted(a, -1, b);

/** The greatest size of a finite element. */
export function largestOf(vector: Float64Array): number {
  let largest = 0;
  for (let i = 0; i < vector.length; i++) {
    const size = Math.abs(vector[i]);
    if (size > largest && size < Infinity) largest = size;
  }
  return largest;
}

/** A vector that is zero but for one element. */
export function axisVector(size: number, position: number, length = 1): Float64Array {
  const vector = new Float64Array(size);
  vector[position] = length;
  return vector;
}

/** The one place where a vector is not zero, if there is only one. */
export function soleElement(gauge: Gauge): number | undefined {
  if (typeof gauge === "number") return gauge;
  const first = gauge.findIndex((x) => x !== 0);
  return first >= 0 && first === gauge.findLastIndex((x) => x !== 0) ? first : undefined;
}
