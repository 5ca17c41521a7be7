// Each of these has the compiler compare unresolved signatures, which must not unfold their rules.
import * as c from "cotangent";
import * as F from "cotangent/fp";
import { ones, type NDArray } from "cotangent";

declare let shown: "shown";
declare const flag: boolean;
const [v, w] = [ones([3]), ones([3, 2])];
const square = (x: NDArray<[3], "float32">) => c.mul(x, x);

shown = (flag ? c.sin : c.cos)(v); // is NDArray<[3], "float32">
shown = c.vmap(c.diag)(w); // is NDArray<Shape, DType>
shown = (flag ? c.add : c.sub)(w, 1); // is NDArray<[3, 2], "float32">
shown = (flag ? c.matmul : c.dot)(v, w); // is NDArray<[2], "float32">
shown = (flag ? c.sum : c.mean)(w, { axis: 0 }); // is NDArray<[2], "float32">
for (const jacobian of [c.jacrev, c.jacfwd]) {
  shown = jacobian(square)(v); // is NDArray<[3, 3], "float32">
}

export const activations: Record<string, (x: NDArray) => NDArray> = { tanh: c.tanh, neg: c.neg, sum: c.sum };
export const count: number = [
  [c.grad, c.vmap, c.jit, c.jvp, c.vjp, c.scan, c.cond, c.foriLoop, c.customVjp, c.tree.map, c.split, c.reshape],
  [c.grad((x) => c.sum(x)), c.vmap(square), c.vmap(c.vmap(square)), F.sum(), F.matmul(w), c.at(v, 0).set],
  [c.at(v, 0), c.at(w, 0)],
].length;
