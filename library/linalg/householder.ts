/** Householder reflections I - v vᵀ, where ‖v‖² is 2, or v is 0 for none. A sequence of them is kept as rows. */
import { abs, arange, equal, flip, less, maximum, pad, sqrt, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { withDiagonal } from "./blocks.js";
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

/** Reflects the columns of `c` in each row of `v` in turn, as C - Vᵀ S⁻¹ V C, where S is the unit lower triangle of V Vᵀ. */
export const reflected = (v: NDArray, c: NDArray): NDArray =>
  c.sub(v.T.matmul(substitute(withDiagonal(v.matmul(v.T), 1), v.matmul(c))));

/** Undoes `reflected`. Rows that `c` lacks at the bottom are 0. */
export const unreflected = (v: NDArray, c: NDArray): NDArray =>
  reflected(
    flip(v, { axis: 0 }),
    pad(c, [
      [0, v.shape[1] - c.shape[0]],
      [0, 0],
    ]),
  );
