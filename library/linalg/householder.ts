/** Householder reflections I - v vᵀ, where ‖v‖² is 2, or v is 0 for none. A sequence of them is kept as rows. */
import { abs, arange, concatenate, equal, eye, less, maximum, sqrt, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { withHeight } from "./blocks.js";
import { substitute } from "./triangular.js";

/** The reflection that clears `x` after place `j` and leaves what is before, and what place `j` becomes. Signs are LAPACK's. */
export function reflector(x: NDArray, j: NDArray): [v: NDArray, head: NDArray] {
  const places = arange(x.size);
  const [first, tail] = [where(equal(places, j), x, 0).sum(), where(less(j, places), x, 0)];
  const largest = abs(tail).max();
  // In units of the largest entry no square overflows, and subnormal entries still give a true reflection.
  const unit = maximum(largest, abs(first));
  const [lead, rest] = [first.div(unit), tail.div(unit)];
  const length = sqrt(rest.mul(rest).sum().add(lead.mul(lead)));
  const head = where(less(lead, 0), length, length.neg());
  const gap = lead.sub(head);
  const v = where(equal(places, j), gap, rest).div(sqrt(abs(gap).mul(length)));
  const isClear = equal(largest, 0);
  return [where(isClear, 0, v), where(isClear, first, head.mul(unit))];
}

/**
 * Reflections in turn, as one: I - Vᵀ T V, where T is the inverse of the unit lower triangle of V Vᵀ. They act on the last
 * rows of a matrix, as many as `v` has columns.
 */
export interface Reflections {
  readonly v: NDArray;
  readonly t: NDArray;
}

export const gathered = (v: NDArray): Reflections => ({
  v,
  t: substitute(v.matmul(v.T), eye(v.shape[0], { dtype: v.dtype }), true),
});

export const reflected = ({ v, t }: Reflections, c: NDArray): NDArray => c.sub(v.T.matmul(t.matmul(v.matmul(c))));

export const inverted = ({ v, t }: Reflections): Reflections => ({ v, t: t.T });

/** Undoes runs of reflections that act on ever fewer rows. Rows that `c` lacks at the bottom are 0. */
export function unreflected(runs: readonly Reflections[], c: NDArray): NDArray {
  const height = runs[0].v.shape[1];
  const whole = withHeight(c, height);
  return runs.reduceRight<NDArray>(
    (below, run) =>
      reflected(inverted(run), concatenate([whole.slice([height - run.v.shape[1], height - below.shape[0]]), below])),
    whole.slice([0, 0]),
  );
}
