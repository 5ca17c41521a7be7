/** Products as trees of multiplications. Their derivatives need no division, so zeros among the factors do no harm. */
import { add, concatenate, full, mul, pad, reshape, sliceAlong, transpose, windowAlong } from "./operations.js";
import { range, sizeOf } from "./shape.js";
import type { Value } from "./trace.js";

export function productByHalves(x: Value, axes: readonly number[]): Value {
  const kept = range(x.shape.length).filter((axis) => !axes.includes(axis));
  const shape = kept.map((axis) => x.shape[axis]);
  let rest = reshape(transpose(x, [...axes, ...kept]), [sizeOf(axes.map((axis) => x.shape[axis])), ...shape]);
  if (rest.shape[0] === 0) return full({ shape, dtype: x.dtype }, 1);
  while (rest.shape[0] > 1) {
    const half = rest.shape[0] >> 1;
    const products = mul(sliceAlong(rest, 0, 0, half), sliceAlong(rest, 0, half, half));
    rest = rest.shape[0] % 2 === 0 ? products : concatenate([products, sliceAlong(rest, 0, 2 * half, 1)], 0);
  }
  return reshape(rest, shape);
}

/** The running products at odd places are those of the pairs, and each even one is the one before it times a factor. */
export function runningProductByPairs(x: Value, axis: number, reverse = false): Value {
  const length = x.shape[axis];
  if (length < 2) return x;
  const flipped = (value: Value): Value => sliceAlong(value, axis, length - 1, length, -1);
  if (reverse) return flipped(runningProductByPairs(flipped(x), axis));

  const [pairs, laterEvens] = [length >> 1, (length - 1) >> 1];
  const everyOther = (start: number, count: number): Value => sliceAlong(x, axis, start, count, 2);
  const odd = runningProductByPairs(mul(everyOther(0, pairs), everyOther(1, pairs)), axis);
  const even = concatenate(
    [everyOther(0, 1), mul(sliceAlong(odd, axis, 0, laterEvens), everyOther(2, laterEvens))],
    axis,
  );
  const spread = (part: Value, start: number): Value =>
    pad(part, 0, windowAlong(x.shape.length, axis, start, 2), x.shape);
  return add(spread(even, 0), spread(odd, 1));
}
