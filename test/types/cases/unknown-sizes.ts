import * as c from "cotangent";
import { add, assertShape, matmul, ones, reshape, sum, zeros, type Dim, type NDArray } from "cotangent";

declare let shown: "shown";
declare const n: number;
declare const flag: boolean;
declare const sizes: number[];
declare const bare: NDArray;
const w = ones([3, 2]);
const rows = zeros([n, 3]);

// `number` matches anything, and stays `number`.
shown = rows; // is NDArray<[number, 3], "float32">
shown = add(rows, ones([5, 3])); // is NDArray<[number, 3], "float32">
shown = matmul(rows.T, w); // is NDArray<[3, 2], "float32">
shown = reshape(rows, [-1, 6]); // is NDArray<[number, 6], "float32">
shown = c.concatenate([rows, ones([5, 3])]); // is NDArray<[number, 3], "float32">
shown = c.slice(rows, [0, 2], 1); // is NDArray<[number], "float32">
shown = c.squeeze(rows); // is NDArray<Shape, "float32">
shown = c.array([sizes, sizes]); // is NDArray<[2, number], "float32">
shown = c.array(sizes.map(() => sizes)); // is NDArray<[number, number], "float32">
shown = c.stack(sizes.map(() => w)); // is NDArray<[number, 3, 2], "float32">
shown = c.concatenate([w, ...sizes.map(() => w)], { axis: 1 }); // is NDArray<[3, number], "float32">
add(rows, ones([4])); // refused: add: shapes [?, 3] and [4] do not broadcast
export const notProven: NDArray<[5, 3]> = rows; // refused: not assignable

// So do arguments that are not literals.
declare const subscripts: string;
declare const options: { axis?: number };
shown = sum(w, { axis: n }); // is NDArray<[number], "float32">
shown = sum(w, { axis: sizes }); // is NDArray<Shape, "float32">
shown = sum(w, { axis: sizes, keepDims: true }); // is NDArray<[number, number], "float32">
shown = c.transpose(w, { axes: sizes }); // is NDArray<[number, number], "float32">
shown = c.expandDims(w, n); // is NDArray<[number, number, number], "float32">
shown = c.take(w, sizes, { axis: n }); // is NDArray<[number, number], "float32">
shown = c.slice(w, n, [n, n]); // is NDArray<[number], "float32">
export const sliced: NDArray<[2]> = c.slice(w, JSON.parse("[]")); // refused: not assignable
shown = c.split(w, n); // is NDArray<[number, 2], "float32">[]
shown = c.einsum(subscripts, w, w); // is NDArray<Shape, "float32">
shown = c.einsum(`${subscripts}->i`, w, w); // is NDArray<Shape, "float32">
shown = zeros(sizes); // is NDArray<Shape, "float32">
export const kept: NDArray<[2] | [1, 2]> = sum(w, { axis: 0, keepDims: flag });
export const maybeKept: NDArray<[2]> = sum(w, { axis: 0, keepDims: flag }); // refused: not assignable
export const maybeWhole: NDArray<[number]> = sum(w, options); // refused: not assignable
export const either: NDArray<[2] | [3]> = c.tanh(flag ? ones([2]) : ones([3]));
add(flag ? ones([2]) : ones([3]), ones([3]));

// A bare array gives a bare array.
let loose = c.tanh(add(matmul(bare, w), 1));
loose = bare;
shown = loose; // is NDArray<Shape, DType>
shown = c.stack([bare, w]); // is NDArray<Shape, DType>
shown = c.expandDims(bare, 0); // is NDArray<Shape, DType>
shown = c.slice(bare, 0, [1, 2]); // is NDArray<Shape, DType>
shown = c.at(bare, bare, 0).set(bare); // is NDArray<Shape, DType>
shown = c.pad(bare, [[1, 2]]); // is NDArray<Shape, DType>
shown = c.tensordot(bare, bare); // is NDArray<Shape, DType>
shown = c.split(bare, 2); // is [NDArray<Shape, DType>, NDArray<Shape, DType>]
shown = c.concatenate([bare, w], { axis: -1 }); // is NDArray<Shape, DType>
shown = c.takeAlongAxis(bare, bare, -1); // is NDArray<Shape, DType>
shown = c.einsum("ij,jk", bare, w); // is NDArray<[number, 2], DType>
shown = reshape(bare, [2, -1]); // is NDArray<[2, number], DType>
shown = sum(bare).item(); // is number
export const mutable: NDArray<number[]> = bare;
export const notKnown: NDArray<[3, 2]> = bare; // refused: not assignable
export const operand = (x: c.Operand): NDArray => c.exp(add(x, x));
export const instance = (x: unknown): readonly number[] => (x instanceof c.NDArray ? x.shape : []);

// Named sizes
const batch: Dim<"batch"> = 32;
const x = zeros([batch, 3]);
declare const times: NDArray<[Dim<"time">, 3], "float32">;
shown = x; // is NDArray<[Dim<"batch">, 3], "float32">
shown = add(matmul(x, w), ones([1, 2])); // is NDArray<[Dim<"batch">, 2], "float32">
shown = matmul(x, times.T); // is NDArray<[Dim<"batch">, Dim<"time">], "float32">
shown = reshape(c.stack([x, x], { axis: 1 }), [-1, 6]); // is NDArray<[Dim<"batch">, 6], "float32">
shown = c.arange(batch); // is NDArray<[Dim<"batch">], "int32">
shown = add(x, rows); // is NDArray<[number, 3], "float32">
add(x, times); // refused: add: shapes [batch, 3] and [time, 3] do not broadcast
matmul(x.T, w); // refused: matmul: inner dimensions batch and 3 differ
export const named: NDArray<[Dim<"batch">, 3]> = ones([32, 3]);
export const misnamed: NDArray<[Dim<"batch">, 3]> = times; // refused: not assignable

// assertShape
export function narrows(a: NDArray, b: NDArray<[number, 3], "int32">, d: NDArray): NDArray<[4]> {
  assertShape(a, [2, 3]);
  shown = a; // is NDArray<[2, 3], AnyDType>
  matmul(a, a); // refused: matmul: inner dimensions 3 and 2 differ
  assertShape(b, [batch, 3]);
  shown = add(b, 1); // is NDArray<[Dim<"batch">, 3], "int32">
  assertShape(w, [4, 2]); // refused: assertShape: expected shape [4, 2], got [3, 2]
  assertShape(d, [null, 3]);
  shown = d; // is NDArray<[number, 3], AnyDType>
  return assertShape(bare, [4]);
}
