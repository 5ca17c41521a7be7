import type { AnyDType } from "../core/dtype.js";

const FLOAT_EDGES = [0, -0, 1, -1, 0.5, 2.5, NaN, Infinity, -Infinity];

const FLOAT32_EDGES = [...FLOAT_EDGES, 2 ** -126, 2 ** -149, 2 ** 24, (2 - 2 ** -23) * 2 ** 127];
const FLOAT64_EDGES = [...FLOAT_EDGES, 2 ** -1022, Number.MIN_VALUE, 2 ** 53, Number.MAX_VALUE];

/** Values at which code tends to go wrong: ties, the ends of each range, and the least normal and denormal floats. */
export const EDGE_VALUES: Readonly<Record<AnyDType, readonly number[]>> = {
  float32: FLOAT32_EDGES,
  float64: FLOAT64_EDGES,
  complex64: FLOAT32_EDGES,
  complex128: FLOAT64_EDGES,
  int32: [0, 1, -1, 2 ** 24 + 1, 2 ** 31 - 1, -(2 ** 31)],
  uint32: [0, 1, 2 ** 24 + 1, 2 ** 31, 2 ** 32 - 1],
  float16: [...FLOAT_EDGES, 2 ** -14, 2 ** -24, 2 ** 11, 65504],
  bfloat16: [...FLOAT_EDGES, 2 ** -126, 2 ** -133, 2 ** 8, (2 - 2 ** -7) * 2 ** 127],
  int8: [0, 1, -1, 127, -128],
  uint8: [0, 1, 128, 255],
  bool: [0, 1],
};
