import * as c from "cotangent";
import { add, array, matmul, mul, ones, reshape, sum, zeros, type NDArray } from "cotangent";

declare let shown: "shown";
const w = array([
  [1, 2],
  [3, 4],
  [5, 6],
]);
const v = ones([3]);
const ints = c.arange(3);

// Literals
shown = w; // is NDArray<[3, 2], "float32">
shown = array(1); // is NDArray<[], "float32">
shown = array([]); // is NDArray<[0], "float32">
shown = array([true, false]); // is NDArray<[2], "bool">
shown = array([v, v]); // is NDArray<[2, 3], "float32">
shown = array(new Float64Array(6), { shape: [2, 3] }); // is NDArray<[2, 3], "float64">
shown = array(new Uint8Array(6)); // is NDArray<[number], "int32">
shown = array([1, 2, 3, 4], { shape: [-1, 2], dtype: "uint32" }); // is NDArray<[2, 2], "uint32">
array([[1, 2], [3]]); // refused: array: ragged data: data[1] has shape [1], but [2] is expected there
array([1, 2, 3], { shape: [2, 2] }); // refused: array: cannot reshape [3] to [2, 2]; they hold 3 and 4 elements
array(["1"]); // refused: not assignable
zeros([2, -1]); // refused: zeros: each size in a shape must be 0 or more, got -1
shown = c.arange(0, 1, { step: 0.25 }); // is NDArray<[number], "float32">
shown = c.arange(4, { dtype: "float64" }); // is NDArray<[4], "float64">

// An expected type is checked, and never taken on trust.
export const wrongDType: NDArray<[3], "float64"> = zeros([3]); // refused: not assignable
export const wrongShape: NDArray<[2]> = sum(w); // refused: not assignable
export const anyDType: NDArray<[3]>[] = [v, ints, c.less(v, 0)];
export const anyArray: NDArray[] = [v, w, ints, c.sqrt(2)];
export const frozen: NDArray<readonly [3, 2]> = w;
export const thawed: NDArray<[3, 2]> = frozen;

// Large sizes
shown = reshape(zeros([65536, 50257]), [-1]); // is NDArray<[3293642752], "float32">
shown = reshape(zeros([65536, 50257]), [50257, 256, -1]); // is NDArray<[50257, 256, 256], "float32">
shown = c.concatenate([zeros([99999, 2]), zeros([1, 2])]); // is NDArray<[100000, 2], "float32">
shown = c.slice(zeros([1000000]), [-600000, null, 7]); // is NDArray<[85715], "float32">
reshape(zeros([65536, 50257]), [-1, 1000]); // refused: reshape: cannot reshape [65536, 50257] to [-1, 1000]
reshape(w, [-1, -1]); // refused: only one size may be -1

// Weak numbers
declare const n: number;
shown = c.sqrt(2); // is NDArray<[], Weak>
shown = mul(v, c.sqrt(2)); // is NDArray<[3], "float32">
shown = mul(v, n); // is NDArray<[3], "float32">
shown = mul(ints, 2); // is NDArray<[3], "int32">
shown = mul(ints, 1e-7); // is NDArray<[3], "float32">
shown = mul(ints, n); // is NDArray<[3], "float32" | "int32">
shown = c.where(c.less(v, 0), 1, 0); // is NDArray<[3], "float32">
export const weakReadsAsDouble: NDArray<[], "float64"> = c.sin(1);
add(ints, c.astype(ints, "uint32")); // refused: add: int32 and uint32 have no common dtype
c.take(w, v); // refused: take: needs int32 or uint32 indices, got float32
shown = c.take(v, mul(ints, n)); // is NDArray<[3], "float32">

// Options
sum(w, { axis: 0, keepdims: true }); // refused: sum: unknown option "keepdims"
sum(w, 0); // refused: has no properties in common
matmul(w, w); // refused: "matmul: inner dimensions 2 and 3 differ"

// Members
shown = w.shape; // is readonly [3, 2]
shown = w.dtype; // is "float32"
shown = w.T; // is NDArray<[2, 3], "float32">
shown = w.add(1).matmul(w.T).neg().sum({ axis: 0 }).pow(2); // is NDArray<[3], "float32">
shown = w.reshape([-1]).slice([1, null]).astype("int32").div(2).mean(); // is NDArray<[], "float32">
shown = w.transpose({ axes: [1, 0] }).max({ axis: 1, keepDims: true }); // is NDArray<[2, 1], "float32">
shown = w.pipe(c.exp, (x) => c.stack([x, x]), c.transpose); // is NDArray<[2, 3, 2], "float32">
shown = [...w]; // is NDArray<[2], "float32">[]
w.sub(v); // refused: sub: shapes [3, 2] and [3] do not broadcast
w.min({ axis: 2 }); // refused: min: axis 2 is out of range for shape [3, 2]
w.slice(3); // refused: slice: index 3 is out of range for axis 0 of shape [3, 2]

// Reading
shown = w.toArray(); // is number[][]
shown = sum(w).item(); // is number
shown = c.less(v, 0).toArray(); // is boolean[]
shown = ints.dataSync(); // is Int32Array<ArrayBuffer>
shown = w.data(); // is Promise<Float32Array<ArrayBuffer>>
w.item(); // refused: item: needs exactly one element, but the shape is [3, 2]

// As callbacks
shown = [v, v].map(c.tanh); // is NDArray<[3], "float32">[]
shown = [v, v].reduce(add); // is NDArray<[3], "float32">
