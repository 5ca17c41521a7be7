/**
 * Scaling by powers of two, which is exact. The steps are coarse: ordinary numbers are left alone, and finding a scale
 * takes a few comparisons.
 */
import { abs, equal, less, maximum, minimum, onesLike, where, zerosLike } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { stopGradient } from "../../transforms/index.js";
import { floatDTypeOf } from "../precision.js";
import { asColumn } from "./blocks.js";

/** Floats lie between 2 to the plus and the minus of about this. */
const EXPONENT_RANGE = { float32: 128, float64: 1024 };

/** The powers of two that `marginScale` keeps clear at each end. */
const MARGIN = 24;

/** `scale` is 2 to the `exponent`. */
export type Scaling = Readonly<Record<"scale" | "exponent", NDArray>>;

/** What brings each size within 1 / 2^halvings of the range of exponents around 1. */
export function scalingOf(sizes: NDArray, halvings: number): Scaling {
  const fixed = stopGradient(sizes);
  let scaling: Scaling = { scale: onesLike(fixed), exponent: zerosLike(fixed) };
  for (let i = 1; i <= halvings; i++) {
    const [shift, size] = [EXPONENT_RANGE[floatDTypeOf(sizes)] / 2 ** i, fixed.mul(scaling.scale)];
    const choose = (down: NDArray, up: NDArray, same: NDArray): NDArray =>
      where(less(2 ** shift, size), down, where(less(size, 2 ** -shift), up, same));
    const { scale, exponent } = scaling;
    scaling = {
      scale: choose(scale.mul(2 ** -shift), scale.mul(2 ** shift), scale),
      exponent: choose(exponent.sub(shift), exponent.add(shift), exponent),
    };
  }
  return scaling;
}

/**
 * A column of scales for the rows of a matrix, so that no multiplier of an elimination underflows for their sake. A row
 * moves only if all its entries are huge or all are tiny, so none of them leaves the range.
 */
export function rowScaling(a: NDArray, halvings = 2): Scaling {
  if (a.size === 0) return scalingOf(a.sum({ axis: 1, keepDims: true }), 0);
  const sizes = abs(stopGradient(a));
  const [least, most] = [where(equal(sizes, 0), Infinity, sizes).min({ axis: 1 }), sizes.max({ axis: 1 })];
  return scalingOf(asColumn(minimum(maximum(least, 1), most)), halvings);
}

/**
 * A scale for a whole matrix, which is 1 unless it is so near an end of the range that sums of its entries would overflow,
 * or the reciprocals of its singular values.
 */
export function marginScale(a: NDArray): NDArray {
  const [largest, dtype] = [abs(stopGradient(a)).max(), floatDTypeOf(a)];
  const [edge, shift] = [2 ** (EXPONENT_RANGE[dtype] - MARGIN), 2 ** MARGIN];
  return where(less(edge, largest), 1 / shift, where(less(largest, 1 / edge), shift ** 2, onesLike(largest)));
}
