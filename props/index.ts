/** `cotangent/props`: checks for functions on arrays, and random inputs and programs to run them on. */
import "../index.js";

export { CheckError } from "./failure.js";
export { checkGrads, verifyGrads, type CheckGradsOptions } from "./grads/check.js";
export type { Mode } from "./grads/derivative.js";
export type { GradFailure, GradReport } from "./grads/report.js";
export type { Culprit } from "./inspect/culprit.js";
export type { Place } from "./leaves.js";
export { numericalGrad, numericalJacobian, type NumericalOptions } from "./numerical/jacobian.js";
export { checkBackends, verifyBackends } from "./compare/backends.js";
export type { BackendFailure, BackendReport, CheckBackendsOptions } from "./compare/backends.js";
export { checkVmap, verifyVmap, type CheckVmapOptions, type VmapFailure, type VmapReport } from "./compare/vmap.js";
export { checkJit, verifyJit, type CheckJitOptions, type JitFailure, type JitReport } from "./compare/jit.js";
export { arbProgram, type ProgramOptions } from "./programs/arbitrary.js";
export type { Program } from "./programs/program.js";
export { arbArray, arbBroadcastShapes, arbShape } from "./arbitraries.js";
export type { ArbArrayOptions, BroadcastShapesOptions, ShapeOptions } from "./arbitraries.js";
export { findNonFinite } from "./inspect/non-finite.js";
export type { NonFinite } from "./inspect/report.js";
