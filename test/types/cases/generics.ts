import * as c from "cotangent";
import { add, div, matmul, mul, ones, reshape, sum, zeros } from "cotangent";
import type { DType, FloatDType, NDArray, Shape } from "cotangent";

declare let shown: "shown";
const w = ones([784, 10]);

export function sizes<B extends number, K extends number>(x: NDArray<[B, 28, 28], "float32">, b: B, k: K) {
  const flat = reshape(x, [-1, 784]);
  shown = flat; // is NDArray<[B, 784], "float32">
  shown = reshape(x, [x.shape[0], -1]); // is NDArray<[B, 784], "float32">
  shown = reshape(x, [-1, 28]); // is NDArray<[number, 28], "float32">
  shown = add(zeros([b, 1]), zeros([1, k])); // is NDArray<[B, K], "float32">
  shown = div(matmul(flat, w), b); // is NDArray<[B, 10], "float32">
  shown = c.concatenate([flat, matmul(flat, w)], { axis: -1 }); // is NDArray<[B, 794], "float32">
  shown = c.concatenate([flat, flat]); // is NDArray<[number, 784], "float32">
  shown = c.slice(x, [], [1, -1], 0); // is NDArray<[B, 26], "float32">
  shown = c.slice(x, [null, null, -1]); // is NDArray<[B, 28, 28], "float32">
  shown = c.take(w, c.argmax(flat, { axis: 1 }), { axis: 0 }); // is NDArray<[B, 10], "float32">
  shown = c.at(flat, c.arange(b), c.argmax(flat, { axis: 1 })).get(); // is NDArray<[B], "float32">
  shown = c.segmentSum(flat, c.arange(b), k); // is NDArray<[K, 784], "float32">
  shown = c.einsum("bi,bj->bij", flat, zeros([b, k])); // is NDArray<[B, 784, K], "float32">
  shown = c.diag(c.eye(k)); // is NDArray<[K], "float32">
  shown = c.topK(flat, k)[1]; // is NDArray<[B, K], "int32">
  shown = c.split(flat, 2, { axis: 1 })[0]; // is NDArray<[B, 392], "float32">
  shown = c.pad(zeros([b, 3]), 0); // is NDArray<[B, 3], "float32">
  shown = c.tile(zeros([1, 3]), [b, 2]); // is NDArray<[B, 6], "float32">
  shown = c.broadcastTo(ones([3]), [b, 3]); // is NDArray<[B, 3], "float32">
  shown = c.array([b, k]); // is NDArray<[2], "float32">
  shown = sum(x, { axis: k }); // is NDArray<[number, number], "float32">
  add(zeros([b]), zeros([k])); // refused: add: shapes [?] and [?] do not broadcast
  matmul(w, flat); // refused: matmul: inner dimensions 10 and ? differ
  reshape(x, [b, 783]); // refused: reshape: cannot reshape [?, 28, 28] to [?, 783]
}

export function shapes<S extends Shape>(x: NDArray<S, "float32">, images: NDArray<[...S, 784], "float32">, s: S) {
  shown = c.tanh(add(mul(x, x), 1)); // is NDArray<S, "float32">
  shown = c.where(c.less(x, 0), zeros(x.shape), ones(s)); // is NDArray<S, "float32">
  shown = div(x, sum(x)); // is NDArray<S, "float32">
  shown = div(x, sum(x, { axis: -1, keepDims: true })); // is NDArray<S, "float32">
  shown = c.cumsum(x, { axis: 0 }); // is NDArray<S, "float32">
  shown = reshape(reshape(x, [-1]), x.shape); // is NDArray<S, "float32">
  shown = sum(x, { axis: -1 }); // is NDArray<Shape, "float32">
  shown = add(x, ones([3])); // is NDArray<Shape, "float32">
  shown = c.stack([x, x]); // is NDArray<[2, ...S], "float32">
  shown = add(matmul(images, w), ones([10])); // is NDArray<[...S, 10], "float32">
  shown = sum(images, { axis: -1 }); // is NDArray<S, "float32">
  shown = mul(images, c.expandDims(x, -1)); // is NDArray<[...S, 784], "float32">
  shown = reshape(images, [...s, 28, -1]); // is NDArray<[...S, 28, 28], "float32">
  shown = c.concatenate([images, images], { axis: -1 }); // is NDArray<[...S, 1568], "float32">
  shown = c.einsum("...i,ij->...j", images, w); // is NDArray<[...S, 10], "float32">
  shown = c.oneHot(c.argmax(images, { axis: -1 }), 10); // is NDArray<[...S, 10], "float32">
  matmul(images, w.T); // refused: matmul: inner dimensions 784 and 10 differ
}

export function anyBatch(images: NDArray<[...number[], 784], "float32">) {
  shown = matmul(images, w); // is NDArray<[...number[], 10], "float32">
}

export function dtypes<F extends FloatDType, D extends DType>(x: NDArray<[3], F>, y: NDArray<[3], D>, dtype: F) {
  shown = c.mean(c.exp(mul(x, 0.5))); // is NDArray<[], F>
  shown = add(add(x, c.arange(3)), ones([3])); // is NDArray<[3], F>
  shown = add(x, ones([3], { dtype: "float64" })); // is NDArray<[3], "float64">
  shown = add(x, zeros([3], { dtype })); // is NDArray<[3], F>
  shown = c.astype(y, x.dtype); // is NDArray<[3], F>
  shown = c.maximum(y, c.flip(y)); // is NDArray<[3], D>
  shown = c.tanh(y); // is NDArray<[3], DType>
  shown = c.less(y, x); // is NDArray<[3], "bool">
}

export const wholeArrays = <T extends NDArray>(x: T): NDArray => matmul(c.tanh(add(x, x)), x.T).sum({ axis: 0 });
export const members = <T extends NDArray>(x: T): NDArray => reshape(x.T, [x.shape[0], x.shape.length, ...x.shape]);
export const bothGeneric = <S extends Shape, T extends NDArray<S>>(x: T): NDArray => add(x.T, x.shape.length);
export const operands = <T extends c.Operand>(x: T, y: NDArray): NDArray => add(c.sin(x), y);

// What a generic function infers is resolved where it is called.
const layer = <B extends number>(x: NDArray<[B, 784], "float32">) => c.tanh(matmul(x, w));
const double = <T extends NDArray>(x: T) => add(x, x);
const normalise = <S extends Shape>(x: NDArray<S, "float32">) => div(x, sum(x, { axis: 0, keepDims: true }));
shown = layer(ones([32, 784])); // is NDArray<[32, 10], "float32">
shown = double(w); // is NDArray<[784, 10], "float32">
shown = normalise(w); // is NDArray<[784, 10], "float32">
layer(ones([32, 783])); // refused: not assignable
