import * as c from "cotangent";
import { add, cond, foriLoop, less, mul, ones, scan, sum, whileLoop, type NDArray } from "cotangent";

declare let shown: "shown";
declare const bare: NDArray;
declare const anyDType: NDArray<[3]>;
type F32<S> = NDArray<S, "float32">;
const [v, vs] = [ones([3]), ones([5, 3])];

// scan
shown = scan((h, x) => [add(h, x), sum(h)], v, vs); // is [carry: NDArray<[3], "float32">, ys: NDArray<[5], "float32">]
shown = scan(([a, b]) => [[b, add(a, b)], { a }], [v, v], null, { length: 9 })[1]; // is { a: NDArray<[9, 3], "float32">; }
shown = scan((h, { x, t }) => [add(h, mul(x, t)), null], v, { x: vs, t: ones([5]) })[1]; // is null
shown = scan((total, x) => [add(total, x), total], 0, v); // is [carry: NDArray<[], DType>, ys: NDArray<[3], DType>]
shown = scan((total: F32<[]>, x) => [add(total, x), x], 0, v)[0]; // is NDArray<[], "float32">
shown = scan((h, x) => [add(h, x), h], bare, bare); // is [carry: NDArray<Shape, AnyDType>, ys: NDArray<Shape, DType>]
scan((h, x) => [c.concatenate([h, x]), h], v, vs); // refused: scan: carry enters the body as float32[3] and leaves it as float32[6]
scan((h, x) => add(h, x), v, vs); // refused: scan: the function should return [carry, y]
scan((h) => [h, h], v, [vs, ones([6])]); // refused: scan: lengths 5 and 6 differ
scan((h) => [h, h], v, vs, { length: 6 }); // refused: scan: lengths 5 and 6 differ
scan((h) => [h, h], v, null); // refused: scan: xs holds no array, so the option length must give the number of steps
scan((h, x) => [c.matmul(vs.T, x), h], v, vs); // refused: matmul: inner dimensions 5 and 3 differ

// foriLoop and whileLoop
shown = foriLoop(1, 3, (i, y) => c.at(y, i).set(c.at(y, c.sub(i, 1)).get()), v); // is NDArray<[3], "float32">
shown = foriLoop(0, 3, (_, y) => add(y, anyDType), v); // is NDArray<[3], "float32">
shown = foriLoop(0, 3, (_, y) => add(y, bare), v); // is NDArray<[3], "float32">
shown = foriLoop(0, 3, (i, { y, n }) => ({ y, n: add(n, i) }), { y: v, n: 0 }); // is { y: NDArray<[3], "float32">; n: NDArray<[], DType>; }
shown = whileLoop(([y]) => less(sum(y), 9), ([y, n]) => [mul(y, 2), n], [v, true])[1]; // is NDArray<[], "bool">
foriLoop(0, 3, (_, s) => ({ y: sum(s.y) }), { y: v }); // refused: foriLoop: carry.y enters the body as float32[3] and leaves it as float32[]
foriLoop(0, 3, (_, y) => mul(y, 0.5), c.arange(3)); // refused: foriLoop: carry enters the body as int32[3] and leaves it as float32[3]
foriLoop(0, 3, (_, [a]) => [a], [v, v]); // refused: foriLoop: carry should be a list of 2, but is a list of 1
foriLoop(0, 3, (_, { a }) => ({ a }), { a: v, b: v }); // refused: foriLoop: carry should be an object with
foriLoop(0, c.arange(3), (_, y) => y, v); // refused: foriLoop: hi should be a scalar, but is int32[3]
const isSmall = (y: NDArray<[3]>) => less(y, 9);
whileLoop(isSmall, (y) => y, v); // refused: whileLoop: the test's result should be a scalar, but is bool[3]

// cond
shown = cond(less(sum(v), 0), c.sin, c.cos, vs); // is NDArray<[5, 3], "float32">
const [zero, total] = [() => 0, () => sum(v)];
shown = cond(true, zero, total); // is NDArray<[], "float32">
shown = cond(true, total, zero); // is NDArray<[], "float32">
shown = cond(true, zero, zero); // is NDArray<[], Weak>
const scale = (x: F32<[3]>, s: NDArray<[]>) => mul(x, s);
shown = cond(true, (x) => x, scale, v, 2); // is NDArray<[3], "float32">
cond(true, c.sin, (x) => sum(x), v); // refused: cond: result is float32[3] in the true branch and float32[] in the false branch
cond(less(v, 0), c.sin, c.cos, v); // refused: cond: pred should be a scalar, but is bool[3]

// A plain number stays weak, and an array keeps its shape, whatever a parameter's annotation says.
const [next, keep] = [(x: F32<[]>) => add(x, 1), (x: NDArray<[3]>) => x];
shown = foriLoop(0, 3, (_, y: F32<[]>) => next(y), 0); // is NDArray<[], "float32" | Weak>
shown = foriLoop(0, 3, (_, y: F32<[]>) => next(y), c.sqrt(2)); // is NDArray<[], "float32" | Weak>
shown = foriLoop(0, 3, (_, y: NDArray<[], "int32">) => add(y, 1), 0); // is NDArray<[], DType>
shown = foriLoop(0, 3, () => sum(v), 0); // is NDArray<[], "float32">
shown = whileLoop((y) => less(y, 3), next, 0); // is NDArray<[], "float32" | Weak>
shown = scan((y: F32<[]>) => [next(y), y], 0, null, { length: 2 }); // is [carry: NDArray<[], "float32" | Weak>, ys: NDArray<[2], DType>]
shown = cond(true, next, next, 2); // is NDArray<[], "float32" | Weak>
cond(true, keep, keep, bare); // refused: cond: the function's annotation does not cover a bare array
scan((h, x: NDArray<[3]>) => [h, x], v, bare); // refused: scan: the function's annotation does not cover a bare array

// Custom rules
const norm = (x: F32<[3]>) => c.sqrt(c.dot(x, x));
shown = c.customJvp(norm, ([x], [t]) => [norm(x), c.dot(x, t)])(v); // is NDArray<[], "float32">
shown = c.customJvp(c.round, ([x], [t]) => [c.round(x), t])(vs); // is NDArray<[5, 3], "float32">
shown = c.customVjp(norm, { forward: (x) => [norm(x), x], backward: (x, ct) => [mul(x, ct)] })(v); // is NDArray<[], "float32">
shown = c.customVjp(scale, { forward: (x, s) => [mul(x, s), s], backward: (s, ct) => [mul(s, ct), null] })(v, 2); // is NDArray<[3], DType>
shown = c.checkpoint(<B extends number>(x: F32<[B, 3]>) => x.T)(vs); // is NDArray<[3, 5], "float32">
c.customJvp(norm, ([x], [t]) => [norm(x), t]); // refused: customJvp: the rule's tangentOut should be float32[], but is float32[3]
c.customVjp(norm, { forward: (x) => [x, null], backward: () => [v] }); // refused: customVjp: forward's out should be float32[]
c.customVjp(norm, { forward: (x) => [norm(x), x], backward: (_, t) => [t] }); // refused: customVjp: backward's result[0] should be float32[3], but is float32[]
c.checkpoint(norm)(vs); // refused: not assignable

// Inside generic functions, and under transforms
export function recurrent<T extends number, H extends number>(w: F32<[H, H]>, h0: F32<[H]>, xs: F32<[T, H]>): F32<[T, H]> {
  return scan((h, x) => [c.tanh(add(c.matmul(w, h), x)), h], h0, xs)[1];
}
export const iterate = <State>(next: (state: State) => State, start: State): State =>
  foriLoop(0, 10, (_, state) => next(state), start);
shown = c.vmap(c.grad((y: F32<[3]>) => sum(foriLoop(0, 3, (_, z) => c.sin(z), y))))(vs); // is NDArray<[5, 3], "float32">
