/** Tables of roots of unity, worked out in double precision and rounded once. */
import { ELEMENTS, type AnyDType } from "../../core/dtype.js";
import { sizeOf, type Shape } from "../../core/shape.js";
import { HostStorage, Tensor } from "../../core/tensor.js";

/** exp(-2πi k / n) as `[cosine, sine]`. It goes by the nearest quarter turn, so those are exact. */
export function root(k: number, n: number): readonly [number, number] {
  const quarters = Math.round((4 * k) / n);
  const angle = (Math.PI * (4 * k - quarters * n)) / (2 * n);
  const [c, s] = [Math.cos(angle), Math.sin(angle)];
  return quarters & 1 ? (quarters & 2 ? [s, c] : [-s, -c]) : quarters & 2 ? [-c, s] : [c, -s];
}

/** An array whose elements `fill` writes. */
export function table(shape: Shape, dtype: AnyDType, fill: (elements: Record<number, number>) => void): Tensor {
  const elements = new ELEMENTS[dtype](sizeOf(shape));
  fill(elements);
  return new Tensor({ shape, dtype }, new HostStorage(elements));
}

/** The real and then the imaginary parts of `root(exponentAt(i), n)`, for each element `i` of an array of this shape. */
export function roots(shape: Shape, dtype: AnyDType, n: number, exponentAt: (i: number) => number): Tensor {
  const size = sizeOf(shape);
  return table([2, ...shape], dtype, (elements) => {
    for (let i = 0; i < size; i++) [elements[i], elements[size + i]] = root(exponentAt(i), n);
  });
}

/**
 * One stage of radix `r` after transforms of length `done`, as real matrices of shape `[done, r, 2, 2, r]`: the element
 * at `[k, s, ·, ·, q]` multiplies by ω^(q (k + done · s)), where ω is the root of order `done · r`.
 */
export function butterflies(done: number, r: number, dtype: AnyDType): Tensor {
  const n = done * r;
  const powers = Array.from({ length: n }, (_, k) => root(k, n));
  return table([done, r, 2, 2, r], dtype, (elements) => {
    for (let row = 0; row < n; row++) {
      const [start, frequency] = [4 * r * row, Math.floor(row / r) + done * (row % r)];
      for (let q = 0; q < r; q++) {
        const [c, s] = powers[(q * frequency) % n];
        elements[start + q] = elements[start + 3 * r + q] = c;
        elements[start + r + q] = -s;
        elements[start + 2 * r + q] = s;
      }
    }
  });
}
