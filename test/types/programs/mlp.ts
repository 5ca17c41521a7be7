/** A two-layer classifier, generic in the batch size and in its widths. */
import { add, exp, log, matmul, max, mean, mul, neg, oneHot, sub, sum, tanh, tree, valueAndGrad } from "cotangent";
import type { NDArray } from "cotangent";

export interface Layer<In extends number, Out extends number> {
  readonly w: NDArray<[In, Out]>;
  readonly b: NDArray<[Out]>;
}

export interface Params {
  readonly hidden: Layer<2, 8>;
  readonly output: Layer<8, 3>;
}

const dense = <B extends number, In extends number, Out extends number>(
  { w, b }: Layer<In, Out>,
  x: NDArray<[B, In]>,
): NDArray<[B, Out]> => add(matmul(x, w), b);

export const logits = <B extends number>(params: Params, x: NDArray<[B, 2]>): NDArray<[B, 3]> =>
  dense(params.output, tanh(dense(params.hidden, x)));

function logSoftmax<B extends number, K extends number>(scores: NDArray<[B, K]>): NDArray<[B, K]> {
  const shifted = sub(scores, max(scores, { axis: -1, keepDims: true }));
  return sub(shifted, log(sum(exp(shifted), { axis: -1, keepDims: true })));
}

const loss = <B extends number>(params: Params, x: NDArray<[B, 2]>, labels: NDArray<[B], "int32">): NDArray<[]> =>
  neg(mean(sum(mul(oneHot(labels, 3), logSoftmax(logits(params, x))), { axis: 1 })));

export function step<B extends number>(
  params: Params,
  x: NDArray<[B, 2]>,
  labels: NDArray<[B], "int32">,
): [loss: NDArray<[]>, next: Params] {
  const [value, gradient] = valueAndGrad(loss)(params, x, labels);
  return [value, tree.map((p, g) => sub(p, mul(0.5, g)), params, gradient)];
}
