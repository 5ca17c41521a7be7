/** `cotangent/fp`. Functions of one array, and those that make arrays, are the same as in `cotangent`. */
export { array } from "../core/functions/array.js";
export { hstack, meshgrid, ravel, vstack } from "../core/functions/arrange.js";
export { angle, conj, imag, real } from "../core/functions/complex.js";
export { eye, full, ones, onesLike, zeros, zerosLike } from "../core/functions/create.js";
export { exp2, isinf, sinc } from "../core/functions/floating.js";
export { diag, diagonal, trace } from "../core/functions/matrix.js";
export { arange, linspace, logspace } from "../core/functions/ranges.js";
export * from "../core/functions/unary.js";

export * from "./elementwise.js";
export * as fft from "./fft.js";
export * from "./indexing.js";
export * from "./instances.js";
export * from "./products.js";
export * from "./reductions.js";
export * from "./shapes.js";
export * from "./statistics.js";
export type { Step } from "./step.js";
export * from "./total.js";
export { traverseTree } from "./traverse.js";

export * as nn from "./nn.js";
export * as special from "./special.js";
export * as stats from "./stats.js";
