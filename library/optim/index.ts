/** Optimisers over trees of arrays: update rules for training, and solvers that run to convergence. */
export type { Bounds } from "./box.js";
export { clipByGlobalNorm } from "./clip.js";
export { leastSquares, type LeastSquaresOptions } from "./least-squares.js";
export type { Loss } from "./losses.js";
export { minimize, type MinimizeOptions } from "./minimize.js";
export type { Optimizer, OptimizerState } from "./optimizer.js";
export { argmin, fixedPoint, root, type RootOptions } from "./roots.js";
export type { Progress, Solution } from "./run.js";
export { adam, adamw, sgd } from "./rules.js";
export { cosineDecaySchedule, exponentialDecay, linearSchedule, warmupCosineDecaySchedule } from "./schedules.js";
export type { Schedule } from "./schedules.js";
export type { Converged } from "../types/solvers.js";
