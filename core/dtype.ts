export const DTYPES = ["float32", "float64", "int32", "uint32", "bool"] as const satisfies readonly DType[];

/** The type of an array's elements. */
export type DType = "float32" | "float64" | "int32" | "uint32" | "bool";
/** The dtypes that have derivatives. */
export type FloatDType = "float32" | "float64";

/** Elements in row-major order. A bool is an int32 of 0 or 1, so that kernels meet only 4- and 8-byte elements. */
export type Elements = Float32Array | Float64Array | Int32Array | Uint32Array;

export const ELEMENTS = {
  float32: Float32Array,
  float64: Float64Array,
  int32: Int32Array,
  uint32: Uint32Array,
  bool: Int32Array,
} as const satisfies Record<DType, unknown>;

/** The least and the greatest value of each dtype. */
export const RANGES: Readonly<Record<DType, readonly [number, number]>> = {
  float32: [-Infinity, Infinity],
  float64: [-Infinity, Infinity],
  int32: [-(2 ** 31), 2 ** 31 - 1],
  uint32: [0, 2 ** 32 - 1],
  bool: [0, 1],
};

export const isFloat = (dtype: DType): dtype is FloatDType => dtype === "float32" || dtype === "float64";
export const isInteger = (dtype: DType): boolean => dtype === "int32" || dtype === "uint32";
export const bytesPerElement = (dtype: DType): number => (dtype === "float64" ? 8 : 4);
export const allocate = (dtype: DType, size: number): Elements => new ELEMENTS[dtype](size);

/** What storing a double in each dtype makes of it: floats round, and integers wrap. */
export const STORED: Readonly<Record<DType, (value: number) => number>> = {
  float32: Math.fround,
  float64: (value) => value,
  int32: (value) => value | 0,
  uint32: (value) => value >>> 0,
  bool: (value) => (value !== 0 ? 1 : 0),
};

/** The `convert` primitive on one element. A float saturates at an integer dtype's ends, and NaN gives 0. */
export function convertScalar(value: number, from: DType, to: DType): number {
  const [least, most] = RANGES[to];
  return STORED[to](isFloat(from) && isInteger(to) ? Math.min(Math.max(value, least), most) : value);
}
