import * as base from "cotangent";
import { arange, array, div, grad, linspace, mean, mul, random, sum, where, zeros, type NDArray } from "cotangent/float64";

declare let shown: "shown";

shown = zeros([2, 3]); // is NDArray<[2, 3], "float64">
shown = zeros([2], { dtype: "float32" }); // is NDArray<[2], "float32">
shown = array([[1, 2]]); // is NDArray<[1, 2], "float64">
shown = array(new Float32Array(2), { shape: [2] }); // is NDArray<[2], "float32">
shown = arange(3); // is NDArray<[3], "int32">
shown = linspace(0, 1, 5); // is NDArray<[5], "float64">
shown = where(array([true]), 0.1, 0.2); // is NDArray<[1], "float64">
shown = div(arange(3), 2); // is NDArray<[3], "float64">
shown = mean(arange(3)); // is NDArray<[], "float64">
shown = random.normal(random.key(0), [4]); // is NDArray<[4], "float64">
zeros([-1]); // refused: zeros: each size in a shape must be 0 or more

// Arrays pass freely between the two, and a method belongs to neither.
shown = mul(base.ones([2]), 0.5); // is NDArray<[2], "float32">
shown = base.add(zeros([2]), base.ones([2])); // is NDArray<[2], "float64">
shown = base.zeros([2]); // is NDArray<[2], "float32">
shown = arange(3).mul(0.5); // is NDArray<[3], "float32">
shown = grad((x: NDArray<[2], "float64">) => sum(x))(zeros([2])); // is NDArray<[2], "float64">

export function ramp<N extends number>(n: N): base.NDArray<[N], "float64"> {
  return linspace(0, 1, n);
}
