/** Two trees of arrays, element by element. */
import { isComplex, isInexact } from "../../core/dtype.js";
import { array, isComplexItem } from "../../core/functions/array.js";
import { NDArray } from "../../core/ndarray.js";
import { isPlainObject } from "../../core/options.js";
import { sameShape, showShape } from "../../core/shape.js";
import type { Tolerance } from "../failure.js";
import { showValue } from "../failure.js";
import { elementAt, showPlace } from "../leaves.js";
import { distance } from "./oracle.js";

function arrayMismatch(actual: NDArray, given: unknown, path: string, tolerance: Tolerance): string | undefined {
  const expected: NDArray =
    given instanceof NDArray
      ? given
      : array(given as number[], { dtype: isComplex(actual.dtype) ? "complex128" : "float64" });
  if (!sameShape(actual.shape, expected.shape)) {
    return `${path} has shape ${showShape(actual.shape)}, but should have ${showShape(expected.shape)}`;
  }
  if (isComplex(actual.dtype) !== isComplex(expected.dtype))
    return `${path} is ${actual.dtype}, but should be ${expected.dtype}`;
  const [found, wanted] = [actual.dataSync(), expected.dataSync()];
  let [worst, worstMiss, count] = [-1, 0, 0];
  wanted.forEach((x, i) => {
    const miss = distance(found[i], x);
    const allowed = isInexact(actual.dtype) && Number.isFinite(x) ? tolerance.atol + tolerance.rtol * Math.abs(x) : 0;
    if (miss <= allowed) return;
    count++;
    if (miss > worstMiss) [worst, worstMiss] = [i, miss];
  });
  if (count === 0) return undefined;
  const place = showPlace({ path, index: elementAt(actual, worst) });
  return `${place} is ${showValue(found[worst])}, but should be ${showValue(wanted[worst])} (${count} of ${actual.size} differ)`;
}

/** The first way in which a tree differs from another, where numbers or nested lists may stand for an array. */
export function mismatch(actual: unknown, expected: unknown, path: string, tolerance: Tolerance): string | undefined {
  const isBranch = (x: unknown): x is Readonly<Record<string, unknown>> => Array.isArray(x) || isPlainObject(x);
  const isEmpty = (x: unknown): boolean => x === null || x === undefined;
  const unlike = `${path} has another structure than it should`;
  if (isEmpty(actual) || isEmpty(expected)) return isEmpty(actual) === isEmpty(expected) ? undefined : unlike;
  if (!isBranch(actual)) {
    const found = actual instanceof NDArray ? actual : array(actual as number, { dtype: "float64" });
    return isPlainObject(expected) && !isComplexItem(expected)
      ? unlike
      : arrayMismatch(found, expected, path, tolerance);
  }
  const keys = Object.keys(actual).toSorted();
  if (!isBranch(expected) || String(keys) !== String(Object.keys(expected).toSorted())) return unlike;
  return keys
    .map((key) =>
      mismatch(actual[key], expected[key], path + (Array.isArray(actual) ? `[${key}]` : `.${key}`), tolerance),
    )
    .find((found) => found !== undefined);
}
