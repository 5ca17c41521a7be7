/** `cotangent/float64`: the same library, with float64 wherever a dtype is left out and would be float32. */
import * as cotangent from "cotangent";
import { inFloat64, libraryInFloat64 } from "./core/float64.js";

export * from "cotangent";

// A new array function joins by its name here, and a new namespace by its name below.
// prettier-ignore
export const {
  abs, acos, acosh, add, all, allclose, angle, any, arange, argmax, argmin, argsort, array, asin, asinh, astype, at,
  atSlice, atan, atan2, atanh, bincount, bitwiseAnd, bitwiseNot, bitwiseOr, bitwiseXor, broadcastTo, cbrt, ceil, clip,
  complex, compress, concatenate, conj, convolve, copysign, corrcoef, correlate, cos, cosh, cov, cross, cummax, cummin, cumprod, cumsum,
  diag, diagonal, diff, div, dot, dynamicSlice, dynamicUpdateSlice, einsum, equal, erf, exp, exp2, expandDims, expm1,
  eye, flip, floor, floorDiv, fmod, full, fullLike, greater, greaterEqual, hstack, hypot, imag, inner, interp, isclose,
  isfinite, isinf, isnan, kron, leftShift, less, lessEqual, lgamma, linspace, log, log10, log1p, log2, logaddexp,
  logicalAnd, logicalNot, logicalOr, logicalXor, logspace, logsumexp, matmul, max, maximum, mean, median, meshgrid, min,
  minimum, mod, moveaxis, mul, nanToNum, nanmax, nanmean, nanmin, nansum, neg, nonzero, notEqual, oneHot, ones,
  onesLike, outer, pad, polyval, pow, prod, quantile, ravel, real, reciprocal, repeat, reshape, rightShift, roll, round,
  searchsorted, segmentMax, segmentMean, segmentSum, sign, sin, sinc, sinh, slice, sort, split, sqrt, square, squeeze,
  stack, std, sub, sum, swapaxes, take, takeAlongAxis, tan, tanh, tensordot, tile, topK, trace, transpose, trapezoid,
  tril, triu, trunc, unique, unstack, variance, vdot, vstack, where, zeros, zerosLike,
} = inFloat64(cotangent);

export const { fft, linalg, nn, ode, optim, random, sparse, special, stats, tree } = libraryInFloat64(cotangent);
