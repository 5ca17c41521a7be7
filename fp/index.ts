/** `cotangent/fp`. Functions of one array, and those that make arrays, are the same as in `cotangent`. */
export { array } from "../core/functions/array.js";
export { angle, conj, imag, real } from "../core/functions/complex.js";
export { arange, eye, full, linspace, ones, onesLike, zeros, zerosLike } from "../core/functions/create.js";
export { diag, diagonal, trace } from "../core/functions/matrix.js";
export * from "../core/functions/unary.js";

export * from "./elementwise.js";
export * from "./indexing.js";
export * from "./instances.js";
export * from "./products.js";
export * from "./reductions.js";
export * from "./shapes.js";
export type { Step } from "./step.js";
export * from "./total.js";
export { traverseTree } from "./traverse.js";
