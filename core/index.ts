/** The public part of core. */
export { currentBackend, useBackend, type BackendName, type Explanation } from "./backend.js";
export type { DType } from "./dtype.js";
export { BackendError, DTypeError, FormatError, IndexError, ShapeError, TraceError } from "./errors.js";
export type { Graph } from "./graph.js";
export { NDArray } from "./ndarray.js";
export type { Shape } from "./shape.js";
