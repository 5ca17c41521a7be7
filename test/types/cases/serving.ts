import { array, grad, jit, ones, sum, tanh, vmap, type Jitted, type NDArray } from "cotangent";
import { flow } from "fp-ts/lib/function.js";

declare let shown: "shown";
declare const flag: boolean;
const total = (x: NDArray<[3], "float32">) => sum(x);
const scaled = (x: NDArray<[3], "float32">, rate: number) => x.mul(rate);

shown = await jit(total).async(ones([3])); // is NDArray<[], "float32">
shown = await jit(grad(total)).async(ones([3])); // is NDArray<[3], "float32">
shown = await jit(scaled).async(ones([3]), 0.5); // is NDArray<[3], "float32">
await jit(scaled).compile(array([1, 2, 3]), 0.5);
// @ts-expect-error The shape is wrong.
await jit(total).async(ones([4]));

// A plain function may stand where a compiled one did.
export let step = jit(total);
step = total;
export const steps = [jit(total)];
steps.push((x) => sum(x));
shown = (flag ? jit(total) : total)(ones([3])); // is NDArray<[], "float32">

const generic = <N extends number>(x: NDArray<[N], "float32">): NDArray<[N], "float32"> => tanh(x);
shown = flow(jit(generic), generic)(ones([5])); // is NDArray<[5], "float32">
shown = await (jit(generic) as Jitted<typeof generic>).async(ones([5])); // is NDArray<[number], "float32">
shown = flow(jit(vmap(total)), generic)(ones([5, 3])); // is NDArray<[5], "float32">
shown = await jit(vmap(total)).async(ones([5, 3])); // is NDArray<[Batch<0>], "float32">
export let slopes = jit(grad(total));
slopes = grad(total);
