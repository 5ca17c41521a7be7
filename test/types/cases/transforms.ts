import * as c from "cotangent";
import { add, grad, hessian, jacfwd, jacrev, jit, matmul, mul, ones, sum, tree, valueAndGrad, vmap } from "cotangent";
import type { NDArray, Shape } from "cotangent";

declare let shown: "shown";
type F32<S> = NDArray<S, "float32">;
const [w, v, vs] = [ones([3, 2]), ones([3]), ones([5, 3])];
const layer = (x: F32<[3]>) => c.tanh(matmul(x, w));
const energy = (x: NDArray<[3]>) => sum(c.square(x));
const dot = (a: F32<[3]>, b: F32<[3]>) => c.dot(a, b);

interface Params {
  w: F32<[3, 2]>;
  layers: readonly { b: F32<[2]> }[];
}
declare const params: Params;
const loss = <B extends number>(p: Params, x: F32<[B, 3]>) => sum(add(matmul(x, p.w), p.layers[0].b));
const scaled = (p: { a: number; v: F32<[3]> }) => sum(mul(p.a, p.v));

// grad mirrors the argument that it is given.
shown = grad(energy)(v); // is NDArray<[3], "float32">
shown = grad(loss)(params, vs); // is Params
shown = grad(loss, { argnums: 1 })(params, vs); // is NDArray<[5, 3], "float32">
shown = grad(loss, { argnums: [-1, 0] })(params, vs); // is [NDArray<[5, 3], "float32">, Params]
shown = grad(scaled)({ a: 2, v }); // is { a: NDArray<[], Weak>; v: NDArray<[3], "float32">; }
shown = grad(grad(c.sin))(1); // is NDArray<[], Weak>
shown = grad((x: NDArray<[]>) => mul(x, x))(3); // is NDArray<[], Weak>
shown = grad((x) => sum(x.mul(x)))(vs); // is NDArray<[5, 3], "float32">
shown = grad((x: F32<[3]>) => [sum(x), { y: layer(x) }], { hasAux: true })(v)[1]; // is { y: NDArray<[2], "float32">; }
shown = valueAndGrad(loss)(params, vs); // is [NDArray<[], "float32">, Params]
shown = valueAndGrad((x: F32<[3]>) => [sum(x), 1], { hasAux: true })(v)[0]; // is [NDArray<[], "float32">, NDArray<[], Weak>]
grad(layer); // refused: grad: the function should return a scalar, but returned float32[2]; reduce it with sum, or use jacrev
grad((x: F32<[3]>) => [sum(x), x]); // refused: grad: the function should return a scalar, but returned a list of 2
grad((x) => c.argmax(x)); // refused: grad: the function should return a float, but returned int32[]
grad(energy, { hasAux: true }); // refused: grad: the function should return [value, aux], as hasAux is set
grad(energy, { argnums: 1 }); // refused: grad: argnums names argument 1 but the call has only 1
grad((i: NDArray<[3], "int32">) => c.mean(i)); // refused: grad: cannot differentiate by
grad(energy, { argnums: 0, aux: true }); // refused: grad: unknown option "aux"
grad(energy)(vs); // refused: not assignable
grad(loss)(params); // refused: Expected 2 arguments

// A training loop needs no annotation.
let weights = v;
weights = c.sub(weights, mul(0.1, jit(grad(energy))(weights)));
let model = { w, b: ones([2]), rest: [v, vs] as const };
const cost = (p: typeof model) => sum(add(matmul(p.rest[0], p.w), p.b));
model = tree.map((p, g) => c.sub(p, mul(0.1, g)), model, grad(cost)(model));

// vmap
shown = vmap(layer)(vs); // is NDArray<[5, 2], "float32">
shown = vmap(layer, { inAxes: 1, outAxes: -1 })(vs.T); // is NDArray<[2, 5], "float32">
shown = vmap(dot, { inAxes: [null, 0] })(v, vs); // is NDArray<[5], "float32">
shown = vmap(scaled, { inAxes: [{ a: 0, v: null }] })({ a: ones([7]), v }); // is NDArray<[7], "float32">
shown = vmap((x: F32<[3]>) => [x, w], { outAxes: [1, null] })(vs); // is [NDArray<[3, 5], "float32">, NDArray<[3, 2], "float32">]
shown = vmap(vmap(dot, { inAxes: [null, 0] }), { inAxes: [0, null] })(vs, ones([7, 3])); // is NDArray<[5, 7], "float32">
shown = vmap(vmap(jit(vmap(vmap(layer)))))(ones([8, 7, 6, 5, 3])); // is NDArray<[8, 7, 6, 5, 2], "float32">
shown = vmap((row) => sum(row))(vs); // is NDArray<[5], DType>
shown = vmap(grad(loss), { inAxes: [null, 0] })(params, ones([4, 5, 3])).layers[0].b; // is NDArray<[4, 2], "float32">
shown = vmap((x: number) => mul(x, 2))(v); // is NDArray<[3], DType>
shown = vmap((row) => sum(row), { inAxes: -1 })(vs); // is NDArray<[3], DType>
vmap((a, b) => add(a, b), { inAxes: 1 })(vs, w); // refused: vmap: batch sizes 2 and 3 differ
vmap(layer)(v); // refused: not assignable
vmap(layer)(ones([5, 4])); // refused: not assignable
vmap(dot)(vs, ones([6, 3])); // refused: vmap: batch sizes 5 and 6 differ
vmap(layer, { inAxes: 2 }); // refused: vmap: a batch of float32[3] has no axis 2
vmap(layer, { inAxes: [0, 0] }); // refused: vmap: inAxes is a list of 2, but what it describes is a list of 1
vmap(layer, { inAxes: null }); // refused: vmap: nothing is batched

// Jacobians
shown = jacrev(layer)(v); // is NDArray<[2, 3], "float32">
shown = jacfwd(dot, { argnums: [0, 1] })(v, v); // is [NDArray<[3], "float32">, NDArray<[3], "float32">]
shown = jacrev((p: { x: F32<[3]> }) => [layer(p.x)])({ x: v }); // is [{ x: NDArray<[2, 3], "float32">; }]
shown = hessian(layer)(v); // is NDArray<[2, 3, 3], "float32">
shown = jacfwd(grad(energy))(v); // is NDArray<[3, 3], "float32">
shown = jacrev(c.tanh)(vs); // is NDArray<[5, 3, 5, 3], "float32">
shown = jacrev(<N extends number>(x: F32<[N]>) => mul(x, x))(v); // is NDArray<[3, 3], "float32">
shown = jacrev(<S extends Shape>(x: F32<S>) => mul(x, x))(w); // is NDArray<[3, 2, 3, 2], "float32">
shown = jacrev((x) => c.sin(x))(v); // is NDArray<Shape, DType>
shown = jacrev(vmap(layer))(vs); // is NDArray<[5, 2, 5, 3], "float32">
shown = jit(vmap(jacrev(layer)))(vs); // is NDArray<[5, 2, 3], "float32">
jacrev(layer, { argnums: 1 }); // refused: jacrev: argnums names argument 1 but the call has only 1
hessian(layer)(vs); // refused: not assignable

// Linear maps
shown = c.jvp(layer, [v], [v])[1]; // is NDArray<[2], "float32">
shown = c.jvp((x) => mul(x, x), [vs], [vs])[1]; // is NDArray<[5, 3], "float32">
shown = c.jvp((x: number) => mul(x, x), [3], [1])[0]; // is NDArray<[], Weak>
shown = c.linearize(layer, [v])[1](v); // is NDArray<[2], "float32">
shown = c.vjp(loss, [params, vs])[1](1); // is [Params, NDArray<[5, 3], "float32">]
shown = c.vjp((x) => [layer(x), sum(x)], [v], { hasAux: true })[2]; // is NDArray<[], "float32">
shown = vmap(c.vjp(layer, [v])[1])(c.eye(2)); // is [NDArray<[2, 3], "float32">]
c.jvp(layer, [v], [vs]); // refused: jvp: tangents[0] should be float32[3], but is float32[5, 3]
c.jvp(layer, [vs], [vs]); // refused: not assignable
c.vjp(layer, [v])[1](v); // refused: not assignable

// jit keeps the signature.
export const same: typeof loss = jit(loss);
shown = jit(layer); // is Jitted<(x: F32<[3]>) => NDArray<[2], "float32">>
shown = jit(<B extends number>(x: F32<[B]>, rate: NDArray<[]>) => c.stack([x, x, mul(x, rate)]))(v, sum(v)).shape; // is readonly [3, 3]
shown = jit((x: F32<[3]>, rate: F32<[]>) => mul(x, rate))(v, 0.1); // is NDArray<[3], "float32">
shown = jit((x: number) => x)(1); // is NDArray<[], Weak>
shown = jit((x: F32<[3]>, name: string) => ({ x, size: name.length }), { staticArgnums: 1 })(v, "a").x; // is F32<[3]>
shown = jit(matmul)(vs, w); // is NDArray<[5, 2], "float32">
shown = c.stopGradient({ v, a: 1 }); // is { v: NDArray<[3], "float32">; a: NDArray<[], Weak>; }
jit(layer)(vs); // refused: not assignable
c.makeGraph(layer)(vs); // refused: not assignable

// Trees
shown = tree.map(c.zerosLike, params); // is Params
shown = tree.map((x) => sum(x), { v, w }); // is { v: NDArray<[], "float32">; w: NDArray<[], "float32">; }
shown = tree.map((x) => c.less(x, 0), [v, w]); // is [NDArray<[3], "bool">, NDArray<[3, 2], "bool">]
shown = tree.map((x) => x.T, { v, w }).w; // is NDArray<Shape, "float32">
shown = tree.map((x) => x.size, { v, w, none: null }); // is { v: number; w: number; none: null; }
shown = tree.map(layer, [v, v]); // is [NDArray<[2], "float32">, NDArray<[2], "float32">]
shown = tree.leaves(params); // is NDArray<Shape, "float32">[]
shown = tree.unflatten(tree.flatten({ v, w })[1], [1, 2]); // is { v: number; w: number; }

declare const n: number;
declare const open: NDArray<[2]>;
const [doubles, whole] = [ones([3], { dtype: "float64" }), c.arange(3)];
shown = tree.map((a, b) => add(a, b), { x: ones([1]), v }, { x: ones([n]), v }).x; // is NDArray<Shape, "float32">
shown = tree.map((a, b) => add(a, b), { x: ones([n]), v }, { x: ones([1]), v }).x; // is NDArray<[number], "float32">
shown = tree.map((p) => tree.map((q) => add(p, q), { v, vs }), { a: ones([4, 1, 1]), v }).a.v; // is NDArray<Shape, "float32">
shown = tree.map((p) => tree.map(() => p, { v, vs }), { w, v }).w.v; // is NDArray<[3, 2], "float32">
shown = tree.map((a, b) => add(a, b), [v, doubles], [doubles, v])[0]; // is NDArray<[3], "float32" | "float64">
shown = tree.map((a, b) => add(a, b), [w, doubles], [w, doubles]); // is [NDArray<[3, 2], "float32">, NDArray<[3], "float64">]
shown = tree.map((x) => c.tanh(x), { whole, open }).whole; // is NDArray<[3], DType>
shown = tree.map((x) => mul(x, 0.5), { v, open }).v; // is NDArray<[3], "float32">
shown = tree.map((x) => mul(x, 2), [w, c.sqrt(2)]); // is [NDArray<[3, 2], "float32">, NDArray<[], Weak>]
shown = tree.map((x) => ({ x, total: sum(x) }), { w, whole }).whole; // is { x: NDArray<[3], "int32">; total: NDArray<[], "int32">; }
shown = tree.map((x) => c.zeros(x.shape, { dtype: x.dtype }), { w, whole }).whole; // is NDArray<[3], "int32">
shown = tree.map((x) => x.toArray(), { v, mask: c.less(v, 0) }).mask; // is Nested<number | boolean>
tree.map((a, b) => add(a, b), { v }, { w }); // refused: tree.map: trees[1] should be an object with
tree.map((a, b) => add(a, b), [v], [v, v]); // refused: tree.map: trees[1] should be a list of 1, but is a list of 2
tree.map((x: NDArray<[3]>) => x, [v as NDArray]); // refused: tree.map: the function's annotation does not cover a bare array
export const anyShape = <S extends Shape>(x: F32<S>): [F32<S>, F32<[3]>] => tree.map((a) => c.sin(a), [x, v]);

// A plain number and a scalar array stand for each other.
const [squared, ofNumber] = [(x: F32<[]>) => mul(x, x), (x: number) => mul(x, x)];
const along = (t: number) => mul(t, v);
shown = jit(squared); // is Jitted<Staged<[x: F32<[]>], NDArray<[], "float32">>>
shown = jit(squared)(sum(v)); // is NDArray<[], "float32">
shown = jit(jit(squared))(2); // is NDArray<[], "float32" | Weak>
shown = jit((x: NDArray<[], "int32">) => mul(x, whole))(2.5); // is NDArray<[3], DType>
shown = jit((x: NDArray<[], "float64">) => mul(x, v))(2); // is NDArray<[3], DType>
shown = jit(along)(sum(v)); // is NDArray<[3], "float32">
shown = jit(along)(sum(doubles)); // is NDArray<[3], "float32" | "float64">
shown = valueAndGrad(squared)(2)[0]; // is NDArray<[], "float32" | Weak>
shown = valueAndGrad(jit(squared))(sum(v))[0]; // is NDArray<[], "float32">
shown = grad(ofNumber)(c.array(2)); // is NDArray<[], "float32">
shown = jit(grad(ofNumber))(c.array(2)); // is NDArray<[], "float32">
shown = grad(jit(ofNumber))(c.array(2)); // is NDArray<[], "float32">
shown = jacrev(along)(2); // is NDArray<[3], "float64">
shown = jacfwd(along)(2); // is NDArray<[3], "float32">
shown = hessian(along)(2); // is NDArray<[3], "float64">
shown = jacfwd((_: F32<[3]>) => 2)(v); // is NDArray<[3], "float64">
shown = vmap(along)(v); // is NDArray<[3, 3], "float32">
shown = vmap(along)(doubles); // is NDArray<[3, 3], "float32" | "float64">
shown = vmap(valueAndGrad((t: number) => sum(along(t))))(doubles)[0]; // is NDArray<[3], "float32" | "float64">
grad((x: number, k: number) => mul(x, k + 1))(1, c.array(2)); // refused: not assignable
jacrev(squared)(2); // refused: not assignable
export const decayed = <D extends c.FloatDType>(x: NDArray<[3], D>): NDArray<[3], D> =>
  jit((y: NDArray<[3], D>, rate: NDArray<[], D>) => mul(y, rate))(x, 0.1);

// Only floats have derivatives.
grad(energy)(whole); // refused: grad: cannot differentiate by an argument which is int32[3]
c.jvp((x) => mul(x, 0.5), [whole], [whole]); // refused: jvp: cannot differentiate by an argument which is int32[3]
c.linearize((x) => mul(x, 0.5), [whole]); // refused: linearize: cannot differentiate by an argument which is int32[3]
c.vjp((x) => mul(x, 0.5), [whole]); // refused: vjp: cannot differentiate by an argument which is int32[3]
jacrev((i: NDArray<[3], "int32">) => mul(i, 0.5)); // refused: jacrev: cannot differentiate by an argument which is int32[3]
jacrev((x: F32<[3]>) => c.argmax(x)); // refused: jacrev: result should be a float, but is int32[]
jacfwd((x: F32<[3]>) => c.less(x, 0)); // refused: jacfwd: result should be a float, but is bool[3]
shown = grad((x, i) => sum(c.take(x, i)), { argnums: n })(v, whole).shape; // is readonly [3]

// Inside generic functions
export function descend<P>(f: (p: P) => NDArray<[]>, p: P): P {
  return tree.map((x, g) => c.sub(x, g), p, jit(grad(f))(p));
}
export const slope = <T extends NDArray>(x: T): T => grad((y) => sum(y))(x);
// oxlint-disable-next-line typescript/no-explicit-any
shown = grad((p: any) => sum(p.v))({ v }); // is { v: NDArray<[3], "float32">; }
export function perExample<B extends number>(xs: F32<[B, 3]>): [F32<[B, 2]>, NDArray<[B, 3]>, F32<[B, 3]>] {
  return [vmap(layer)(xs), vmap(grad(energy))(xs), grad(loss, { argnums: 1 })(params, xs)];
}

type Nest = NDArray | Nest[] | { [key: string]: Nest };
export const recursive = (nest: Nest): Nest => grad((t: Nest) => sum(tree.leaves(t)[0]))(nest);

// A library can export what a transform gives.
export const exported = [grad(loss), valueAndGrad(energy), vmap(vmap(layer)), jacrev(layer), jit(loss), jit(along), c.at(v, 0)] as const;
