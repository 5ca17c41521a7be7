/** Programs whose traffic and placement the tests pin down. */
import * as ct from "cotangent";
import { div, expandDims, mul, reshape, sub, sum, type NDArray } from "cotangent";

export function spinGlass(x: NDArray, couplings: NDArray): NDArray {
  const fixed = ct.stopGradient(x);
  return sum(mul(mul(mul(couplings, reshape(x, [-1, 1, 1])), reshape(fixed, [-1, 1])), fixed));
}

export function rangeMeans(values: NDArray, lo: NDArray, hi: NDArray): NDArray {
  const places = ct.arange(values.shape[1]);
  const inside = ct.logicalAnd(ct.lessEqual(expandDims(lo, 1), places), ct.less(places, expandDims(hi, 1)));
  return div(sum(ct.where(expandDims(inside, 2), values, 0), { axis: 1 }), expandDims(sub(hi, lo), 1));
}

export const gatherLoss = (table: NDArray, data: NDArray, ids: NDArray): NDArray =>
  sum(ct.square(sub(data, ct.take(table, ids))));
