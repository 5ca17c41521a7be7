/** The public part of core. */
import "./methods.js";

export { currentBackend, useBackend, type BackendName, type Explanation } from "./backend.js";
export type { Complex, ComplexDType, DType, FloatDType, HalfDType } from "./dtype.js";
export { AssertionError, BackendError, DTypeError, FormatError, IndexError, ShapeError, TraceError } from "./errors.js";
export type { Graph } from "./graph.js";
export { NDArray } from "./ndarray.js";
export type { Shape } from "./shape.js";
export type { Operand } from "./operand.js";
export type { TreeDef } from "./tree.js";
export type { Collapsed, Dim, LeafShape } from "./types/axes.js";
export type { Weak } from "./types/dtypes.js";
export type { TreeDefOf } from "./types/leafwise.js";

export { hstack, meshgrid, ravel, swapaxes, unstack, vstack } from "./functions/arrange.js";
export { array } from "./functions/array.js";
export { assertShape } from "./functions/assert.js";
export * from "./functions/binary.js";
export { allclose, isclose } from "./functions/compare.js";
export { angle, complex, conj, imag, real } from "./functions/complex.js";
export { dot, matmul, outer, tensordot } from "./functions/contract.js";
export { astype, eye, full, fullLike, ones, onesLike, zeros, zerosLike } from "./functions/create.js";
export { einsum } from "./functions/einsum.js";
export { repeat, roll, tile } from "./functions/extend.js";
export { copysign, exp2, fmod, isinf, nanToNum, sinc } from "./functions/floating.js";
export { nanmax, nanmean, nanmin, nansum } from "./functions/gaps.js";
export { at, take, takeAlongAxis, type Places } from "./functions/gather.js";
export { concatenate, split, stack } from "./functions/join.js";
export { diag, diagonal, trace, tril, triu } from "./functions/matrix.js";
export { argsort, searchsorted, sort, topK } from "./functions/order.js";
export { pad } from "./functions/pad.js";
export { convolve, correlate, cross, inner, kron, polyval, vdot } from "./functions/products.js";
export { arange, linspace, logspace } from "./functions/ranges.js";
export {
  all,
  any,
  argmax,
  argmin,
  cumprod,
  cumsum,
  logsumexp,
  max,
  mean,
  min,
  prod,
  std,
  sum,
  variance,
} from "./functions/reduce.js";
export { oneHot, segmentMax, segmentMean, segmentSum } from "./functions/segment.js";
export { clip, where } from "./functions/select.js";
export { bincount, compress, nonzero, unique } from "./functions/selection.js";
export { diff, interp, trapezoid } from "./functions/series.js";
export { broadcastTo, expandDims, flip, moveaxis, reshape, squeeze, transpose } from "./functions/shape.js";
export { atSlice, slice } from "./functions/slice.js";
export { corrcoef, cov, median, quantile } from "./functions/statistics.js";
export * from "./functions/unary.js";
export { dynamicSlice, dynamicUpdateSlice } from "./functions/window.js";
