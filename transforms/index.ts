/** The public part of the transforms. */
export { associativeScan } from "./api/associative-scan.js";
export { cond, switchOn } from "./api/cond.js";
export { checkpoint, customJvp, customVjp } from "./api/custom.js";
export * as debug from "./api/debug.js";
export { grad, stopGradient, valueAndGrad } from "./api/grad.js";
export { explain, makeGraph } from "./api/inspect.js";
export { hessian, jacfwd, jacrev } from "./api/jacobians.js";
export { jit } from "./api/jit.js";
export { jvp, linearize, vjp } from "./api/linear.js";
export { foriLoop, scan, whileLoop } from "./api/loops.js";
export { vmap } from "./api/vmap.js";
export type { Gradient } from "./types/derivative.js";
export type { Staged } from "./types/function.js";
export type { Batch, Vmapped } from "./types/vmap.js";
export type { Jitted, JittedGradient, JittedVmapped } from "./types/jitted.js";
