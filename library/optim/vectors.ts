/** Arithmetic on the host's vectors. */

export function dot(a: Float64Array, b: Float64Array): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

export const lengthOf = (a: Float64Array): number => Math.sqrt(dot(a, a));

/** The greatest magnitude, or NaN if there is one. */
export function largest(a: Float64Array): number {
  let most = 0;
  for (let i = 0; i < a.length; i++) most = Math.max(most, Math.abs(a[i]));
  return most;
}

/** Adds `factor · b` to `a` in place. */
export function addScaled(a: Float64Array, factor: number, b: Float64Array): Float64Array {
  for (let i = 0; i < a.length; i++) a[i] += factor * b[i];
  return a;
}

export const plusScaled = (a: Float64Array, factor: number, b: Float64Array): Float64Array =>
  addScaled(a.slice(), factor, b);

export const scaled = (factor: number, b: Float64Array): Float64Array =>
  addScaled(new Float64Array(b.length), factor, b);

export function product(a: Float64Array, b: Float64Array): Float64Array {
  const result = new Float64Array(a.length);
  for (let i = 0; i < a.length; i++) result[i] = a[i] * b[i];
  return result;
}
