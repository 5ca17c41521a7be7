import { arange, assertShape, grad, jit, nn, ones, sum, tanh, valueAndGrad, vmap, type NDArray } from "cotangent";
import * as F from "cotangent/fp";
import { flow, pipe } from "fp-ts/lib/function.js";

declare let shown: "shown";
declare const bare: NDArray;
type Vector = NDArray<[3], "float32">;
const v = ones([3]);

// A function that is declared apart has a list, not a pair, for its result.
const withMetrics = (x: Vector) => [sum(x), { squares: x.mul(x) }];
const withCount = (x: Vector) => [sum(x), sum(arange(3))];
const withScalar = (x: Vector) => [sum(x), sum(x)];
shown = grad(withMetrics, { hasAux: true })(v)[1]; // is { squares: NDArray<[3], "float32">; }
shown = valueAndGrad(withMetrics, { hasAux: true })(v)[0][0]; // is NDArray<[], "float32">
shown = grad(withCount, { hasAux: true })(v)[1]; // is NDArray<[], "int32">
shown = grad(withScalar, { hasAux: true })(v)[1]; // is NDArray<[], "float32">

shown = [v, v].map(nn.gelu); // is NDArray<[3], "float32">[]
shown = [v, v].map(nn.elu); // is NDArray<[3], "float32">[]
shown = [v, v].map(nn.leakyRelu); // is NDArray<[3], "float32">[]
shown = nn.gelu(v, { approximate: false }); // is NDArray<[3], "float32">
shown = pipe(v, nn.gelu); // is NDArray<[3], "float32">
shown = flow(nn.gelu, tanh)(v); // is NDArray<[3], DType>
shown = jit(nn.gelu)(v); // is NDArray<[3], "float32">
shown = grad(nn.gelu)(1); // is NDArray<[], Weak>
export const mapped: NDArray = vmap(nn.gelu)(v);
export const options: Parameters<typeof nn.gelu>[1] = { approximate: true };
nn.leakyRelu(v, 0.2); // refused: 0.2

export const annotated: NDArray<[2]> = assertShape(bare, [2]);
shown = bare.pipe(F.assertShape([2])); // is NDArray<[2], DType>
