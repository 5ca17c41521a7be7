/** Causal self-attention with 4 heads of 8 features, generic in the batch size, the length and the dtype. */
import { div, einsum, exp, matmul, max, ones, reshape, sub, sum, transpose, tril, where } from "cotangent";
import type { FloatDType, NDArray, Shape } from "cotangent";

export type Weights<D extends FloatDType> = Record<"query" | "key" | "value" | "output", NDArray<[32, 32], D>>;

function softmax<S extends Shape, D extends FloatDType>(x: NDArray<S, D>): NDArray<S, D> {
  const weights = exp(sub(x, max(x, { axis: -1, keepDims: true })));
  return div(weights, sum(weights, { axis: -1, keepDims: true }));
}

export function attention<B extends number, T extends number, D extends FloatDType>(
  weights: Weights<D>,
  x: NDArray<[B, T, 32], D>,
): NDArray<[B, T, 32], D> {
  const [batch, length] = x.shape;
  const heads = (w: NDArray<[32, 32], D>): NDArray<[B, 4, T, 8], D> =>
    transpose(reshape(matmul(x, w), [batch, length, 4, -1]), { axes: [0, 2, 1, 3] });

  const scores = div(einsum("bhqf,bhkf->bhqk", heads(weights.query), heads(weights.key)), Math.sqrt(8));
  const isSeen = tril(ones([length, length], { dtype: "bool" }));
  const mixed = matmul(softmax(where(isSeen, scores, -1e30)), heads(weights.value));
  return matmul(reshape(transpose(mixed, { axes: [0, 2, 1, 3] }), [-1, length, 32]), weights.output);
}
