import { grad, mul, ones, vmap, type NDArray } from "cotangent";
import * as F from "cotangent/fp";
import { add, matmul, reshape, sum, tanh } from "cotangent/fp";
import * as Either from "fp-ts/lib/Either.js";
import { flow, pipe } from "fp-ts/lib/function.js";
import { concatAll } from "fp-ts/lib/Monoid.js";
import * as Option from "fp-ts/lib/Option.js";
import * as TaskEither from "fp-ts/lib/TaskEither.js";

declare let shown: "shown";
declare const bare: NDArray;
const [x, w] = [ones([5, 3]), ones([3, 2])];

shown = pipe(x, matmul(w), tanh, sum()); // is NDArray<[], "float32">
shown = pipe(x, matmul(w), sum({ axis: 0 }), add(1), reshape([1, -1]), F.transpose()); // is NDArray<[2, 1], "float32">
shown = pipe(x, F.einsum("ij,jk->ki", w), F.slice([], [1, null]), F.argmax({ axis: 0 })); // is NDArray<[4], "int32">
shown = pipe(x, F.split(3, { axis: 1 }), F.stack(), F.squeeze({ axis: -1 })); // is NDArray<[3, 5], "float32">
shown = pipe(x, F.greater(0), F.where(x, 0), F.topK(2))[1]; // is NDArray<[5, 2], "int32">
shown = pipe(x, F.at(0)).set(1); // is NDArray<[5, 3], "float32">
shown = pipe(bare, F.assertShape([null, 3]), matmul(w)); // is NDArray<[number, 2], DType>
shown = matmul(w)(x); // is NDArray<[5, 2], "float32">
shown = x.pipe(matmul(w), tanh); // is NDArray<[5, 2], "float32">
pipe(w, matmul(w)); // refused: matmul: inner dimensions 2 and 3 differ
pipe(x, tanh, sum({ axis: 2 })); // refused: sum: axis 2 is out of range for shape [5, 3]
sum({ axis: 0, keepdims: true }); // refused: sum: unknown option "keepdims"
pipe(x, F.assertShape([4, null])); // refused: assertShape: expected shape [4, ?], got [5, 3]
pipe(x, sum); // refused: not assignable

shown = flow(matmul(w), tanh, matmul(w.T), sum({ axis: 0 }))(x).shape; // is readonly [3]
shown = flow((a: NDArray<[5, 3], "float32">) => a, matmul(w), tanh)(x); // is NDArray<[5, 2], "float32">
shown = grad(flow(matmul(w), tanh, sum()))(x); // is NDArray<[5, 3], "float32">
shown = flow(vmap((t: number) => mul(t, w)), tanh)(ones([4])).shape; // is readonly [4, 3, 2]
flow(matmul(w), tanh)(w); // refused: matmul: inner dimensions 2 and 3 differ

export const layer = <B extends number>(a: NDArray<[B, 3]>): NDArray<[B, 2]> => pipe(a, matmul(w), tanh);
export const step = matmul(w);

shown = concatAll(F.getSumMonoid([5, 3]))([x, x]); // is NDArray<[5, 3], "float32">
shown = F.getProductMonoid([2], { dtype: "int32" }).empty; // is NDArray<[2], "int32">
F.getSumMonoid([5, 3]).concat(x, w); // refused: not assignable
export const isEqual: boolean = F.Eq.equals(x, w) || F.getApproxEq({ rtol: 0.1 }).equals(x, bare);

const sizes = F.traverseTree(Option.Applicative)((leaf) => Option.some(leaf.size));
shown = sizes({ x, rest: [w] }); // is Option<{ x: number; rest: [number]; }>
shown = pipe([x, w], F.traverseTree(TaskEither.ApplicativeSeq)((leaf) => TaskEither.right(leaf.ndim))); // is TaskEither<never, number[]>
sizes({ x, rate: 2 }); // refused: traverseTree: the function's annotation does not cover a plain number
const vectors = F.traverseTree(Option.Applicative)((leaf: NDArray<[3]>) => Option.some(leaf));
shown = vectors({ v: ones([3]) }); // is Option<{ v: NDArray<[3], AnyDType>; }>
pipe({ v: ones([3]), x }, vectors); // refused: traverseTree: the function's annotation does not cover float32[5, 3]
shown = pipe(x, F.attempt(matmul(w))); // is Either<Error, NDArray<[5, 2], "float32">>
export const thunk: Either.Either<Error, NDArray<[]>> = F.attempt(() => sum()(x));
shown = F.read(x); // is TaskEither<Error, Float32Array<ArrayBuffer>>
