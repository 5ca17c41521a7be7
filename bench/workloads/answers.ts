/** Comparing two libraries' answers. */
import type { Input } from "./inputs.js";

export type Answer = readonly Float32Array[];

/** What two right answers have in common, where that is not simply their elements. */
export type Essence = (answer: Answer, inputs: readonly Input[]) => Answer;

/** The largest ‖a - b‖ / ‖b‖ over the outputs: infinite where sizes differ, and NaN where an element is. */
export function distance(found: Answer, expected: Answer): number {
  if (found.length !== expected.length) return Infinity;
  const distances = expected.map((b, output) => {
    const a = found[output];
    if (a.length !== b.length) return Infinity;
    let [error, norm] = [0, 0];
    for (let i = 0; i < b.length; i++) {
      error += (a[i] - b[i]) ** 2;
      norm += b[i] ** 2;
    }
    return error === 0 ? 0 : Math.sqrt(error / norm);
  });
  return Math.max(...distances);
}

/** How far a training step moved the parameters, which are its last inputs. Their size would hide a wrong gradient. */
export const movement: Essence = (parameters, inputs) =>
  parameters.map((after, k) => {
    const before = inputs[inputs.length - parameters.length + k].data;
    return after.map((value, i) => value - before[i]);
  });

/** Σₖ scales[k] left(i, k) right(k, j), which the signs of the vectors do not change. */
function rebuilt(scales: Float32Array, term: (i: number, k: number, j: number) => number): Float32Array {
  const n = scales.length;
  return Float32Array.from({ length: n * n }, (_, place) => {
    let total = 0;
    for (let k = 0; k < n; k++) total += scales[k] * term(Math.floor(place / n), k, place % n);
    return total;
  });
}

export const eigenvaluesAndProduct: Essence = ([values, vectors]) => {
  const n = values.length;
  return [values, rebuilt(values, (i, k, j) => vectors[i * n + k] * vectors[j * n + k])];
};

export const singularValuesAndProduct: Essence = ([u, s, vt]) => {
  const n = s.length;
  return [s, rebuilt(s, (i, k, j) => u[i * n + k] * vt[k * n + j])];
};

/** The count and the first four moments, since each library has a stream of its own. */
export const moments: Essence = ([draws]) => [
  Float32Array.of(draws.length),
  Float32Array.of(1, 2, 3, 4).map((order) => draws.reduce((total, x) => total + x ** order, 0) / draws.length),
];
