/** A file of array operations in which no two rounds share a shape, so that the compiler can reuse little. */

const OPERATIONS_PER_ROUND = 10;

const HEAD = `import { add, concatenate, einsum, matmul, ones, reshape, slice, sum, tanh, type NDArray } from "cotangent";
function is<S>(_: NDArray<S, "float32">): void {}
`;

function round(i: number): string {
  const [m, k, n] = [1000 + 7 * i, 300 + 3 * i, 64 + 2 * i];
  return `
declare const x${i}: NDArray<[${m}, ${k}], "float32">;
const a${i} = matmul(x${i}, ones([${k}, ${n}]));
const b${i} = tanh(add(a${i}, sum(a${i}, { axis: 0, keepDims: true })));
const c${i} = einsum("mn,mk->nk", b${i}, x${i});
const d${i} = reshape(concatenate([c${i}, c${i}], { axis: -1 }), [-1, ${n}]);
is<[${2 * k - 5}, ${n}]>(slice(d${i}, [2, -3]));
`;
}

/** Each round ends in a check of its shape, so a compiler that gave up on one would report an error. */
export const programOf = (operations: number): string =>
  HEAD + Array.from({ length: Math.ceil(operations / OPERATIONS_PER_ROUND) }, (_, i) => round(i)).join("");
