/** `cotangent/float64`: the same library, with float64 wherever a dtype is left out and would be float32. */
import * as cotangent from "cotangent";
import { inFloat64, libraryInFloat64 } from "./core/float64.js";

export * from "cotangent";

// A new array function joins by its name here, and a new namespace by its name below.
// prettier-ignore
export const {
  abs, acos, acosh, add, all, allclose, angle, any, arange, argmax, argmin, argsort, array, asin, asinh, astype, at,
  atan, atan2, atanh, bitwiseAnd, bitwiseOr, bitwiseXor, broadcastTo, cbrt, ceil, clip, complex, concatenate, conj, cos,
  cosh, cumprod, cumsum, diag, diagonal, div, dot, dynamicSlice, dynamicUpdateSlice, einsum, equal, erf, exp,
  expandDims, expm1, eye, flip, floor, floorDiv, full, greater, greaterEqual, hypot, imag, isclose, isfinite, isnan,
  leftShift, less, lessEqual, lgamma, linspace, log, log10, log1p, log2, logaddexp, logicalAnd, logicalNot, logicalOr,
  logsumexp, matmul, max, maximum, mean, min, minimum, mod, moveaxis, mul, neg, notEqual, oneHot, ones, onesLike, outer,
  pad, pow, prod, real, reciprocal, repeat, reshape, rightShift, roll, round, searchsorted, segmentMax, segmentMean,
  segmentSum, sign, sin, sinh, slice, sort, split, sqrt, square, squeeze, stack, std, sub, sum, take, takeAlongAxis,
  tan, tanh, tensordot, tile, topK, trace, transpose, tril, triu, trunc, variance, where, zeros, zerosLike,
} = inFloat64(cotangent);

export const { linalg, nn, optim, random, special } = libraryInFloat64(cotangent);
