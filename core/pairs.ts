/** A complex array as the real one of the same memory, whose last axis holds each real part and its imaginary part. */
import { isComplex, realDTypeOf } from "./dtype.js";
import { apply, concatenate, imagPart, realPart, reshape, sliceAlong } from "./operations.js";
import type { ArrayType } from "./shape.js";
import type { Value } from "./trace.js";

/** A real type stays as it is. */
export const pairedType = (type: ArrayType): ArrayType =>
  isComplex(type.dtype) ? { shape: [...type.shape, 2], dtype: realDTypeOf(type.dtype) } : type;

export const interleaved = (re: Value, im: Value): Value =>
  concatenate(
    [re, im].map((part) => reshape(part, [...part.shape, 1])),
    re.shape.length,
  );

export const deinterleaved = (pairs: Value): Value[] =>
  [0, 1].map((part) => reshape(sliceAlong(pairs, pairs.shape.length - 1, part, 1), pairs.shape.slice(0, -1)));

/** Any value as one of `pairedType`, differentiably. */
export const toPairs = (z: Value): Value => (isComplex(z.dtype) ? interleaved(realPart(z), imagPart(z)) : z);

/** The way back, to a value of this type. */
export const fromPairs = (pairs: Value, { dtype }: ArrayType): Value =>
  isComplex(dtype) ? apply("complex", ...deinterleaved(pairs)) : pairs;
