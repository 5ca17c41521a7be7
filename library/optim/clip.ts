import { abs, div, equal, less, maximum, sqrt, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { valueOf, wrap } from "../../core/operand.js";
import { convert, squaredMagnitude } from "../../core/operations.js";
import { rebuild, valuesOf } from "../../transforms/api/boundary.js";
import { stopGradient } from "../../transforms/index.js";
import { fused } from "../fused.js";
import { checkSetting, POSITIVE } from "../settings.js";
import type { Arrays } from "../../core/types/tree.js";
import { flattenFloats } from "../ravel.js";

/** The norm is taken of ratios to the largest element, as the gradients that need clipping are the ones whose squares overflow. */
const clipped = fused((leaves: readonly NDArray[], maxNorm: NDArray | number): NDArray[] => {
  const filled = leaves.filter(({ size }) => size > 0);
  if (filled.length === 0) return [...leaves];
  const largest = stopGradient(filled.map((leaf): NDArray => abs(leaf).max()).reduce((a, b) => maximum(a, b)));
  const unit = where(equal(largest, 0), 1, largest);
  const squares = filled
    .map((leaf): NDArray => wrap(squaredMagnitude(valueOf(leaf.div(unit)))).sum())
    .reduce((a, b) => a.add(b));
  const clippedUnit = div(maxNorm, sqrt(squares));
  const exceeds = less(clippedUnit, unit);
  return leaves.map((leaf) => where(exceeds, leaf.div(unit).mul(clippedUnit).astype(leaf.dtype), leaf));
});

/**
 * A tree of gradients, scaled down if the norm of all their elements together exceeds `maxNorm`.
 * @example optim.clipByGlobalNorm({ a: array([3]), b: array([4]) }, 1); // { a: [0.6], b: [0.8] }
 */
export function clipByGlobalNorm<T, G = unknown>(grads: T, maxNorm: number): Arrays<G, T>;
export function clipByGlobalNorm(grads: unknown, maxNorm: number): unknown {
  const caller = "optim.clipByGlobalNorm";
  const flat = flattenFloats(caller, "grads", grads);
  const leaves = valuesOf(flat).map((value) => wrap(value));
  const results = clipped(leaves, checkSetting(caller, "maxNorm", maxNorm, POSITIVE));
  return rebuild(
    flat,
    results.map((result, i) => convert(valueOf(result), leaves[i].dtype)),
  );
}
