/** Small pieces of the iterations that run as compiled loops. */
import {
  abs,
  arange,
  bitwiseXor,
  equal,
  logicalAnd,
  logicalOr,
  rightShift,
  sqrt,
  where,
  zeros,
} from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";

export const inner = (a: NDArray, b: NDArray): NDArray => a.mul(b).sum();
export const length = (x: NDArray): NDArray => sqrt(inner(x, x));

/** The greatest magnitude, or NaN if there is one. */
export const largest = (x: NDArray): NDArray => (x.size === 0 ? zeros([], { dtype: x.dtype }) : abs(x).max());

export const orOne = (x: NDArray): NDArray => where(equal(x, 0), 1, x);

/** The length, where squares could overflow or underflow. */
export function safeLength(x: NDArray): NDArray {
  const scale = orOne(largest(x));
  return length(x.div(scale)).mul(scale);
}

export const every = (...tests: readonly NDArray[]): NDArray => tests.reduce((a, b) => logicalAnd(a, b));
export const some = (...tests: readonly NDArray[]): NDArray => tests.reduce((a, b) => logicalOr(a, b));

export const counter = (): NDArray => zeros([], { dtype: "int32" });
export const flag = (): NDArray => zeros([], { dtype: "bool" });

/** A fixed direction that no structure is likely to favour, with elements from -1 to 1: a hash of each position. */
export function probe({ shape, size, dtype }: NDArray, seed = 0): NDArray {
  const mixed = (h: NDArray): NDArray => bitwiseXor(h, rightShift(h, 15)).mul(0x2c1b3c6d);
  return mixed(
    mixed(
      arange(size)
        .mul(0x297a2d39)
        .add(1 + seed),
    ),
  )
    .astype(dtype)
    .div(2 ** 31)
    .reshape(shape);
}
