/** The dtypes: one table, which everything that depends on a dtype reads. */

/** The type of an array's elements. */
export type DType = "float32" | "float64" | "int32" | "uint32" | "bool";
/** The dtypes that have derivatives. */
export type FloatDType = "float32" | "float64";

/** Elements in row-major order. A bool is an int32 of 0 or 1. */
export type Elements = Float32Array | Float64Array | Int32Array | Uint32Array;

type ElementsClass = Float32ArrayConstructor | Float64ArrayConstructor | Int32ArrayConstructor | Uint32ArrayConstructor;

export interface Traits {
  readonly kind: "bool" | "integer" | "float";
  /** Of one element in memory. */
  readonly bytes: number;
  /** The typed array that holds the elements. */
  readonly storage: ElementsClass;
  /** The dtype in which a kernel works on them. */
  readonly compute: DType;
  /** The dtype in which a CPU sums many of them. */
  readonly accumulator: DType;
  /** The dtype of a derivative, if there is one. */
  readonly tangent: DType | undefined;
  /** The least and the greatest value. */
  readonly range: readonly [number, number];
  /** What storing a double makes of it: floats round, and integers wrap. */
  readonly stored: (value: number) => number;
}

const float = (dtype: DType, storage: ElementsClass, stored: Traits["stored"]): Traits => ({
  kind: "float",
  bytes: storage.BYTES_PER_ELEMENT,
  storage,
  compute: dtype,
  accumulator: "float64",
  tangent: dtype,
  range: [-Infinity, Infinity],
  stored,
});

const integer = (compute: DType, storage: ElementsClass, least: number, stored: Traits["stored"]): Traits => ({
  kind: "integer",
  bytes: storage.BYTES_PER_ELEMENT,
  storage,
  compute,
  accumulator: compute,
  tangent: undefined,
  range: [least, least + 256 ** storage.BYTES_PER_ELEMENT - 1],
  stored,
});

export const TRAITS: Readonly<Record<DType, Traits>> = {
  float32: float("float32", Float32Array, Math.fround),
  float64: float("float64", Float64Array, (value) => value),
  int32: integer("int32", Int32Array, -(2 ** 31), (value) => value | 0),
  uint32: integer("uint32", Uint32Array, 0, (value) => value >>> 0),
  bool: { ...integer("bool", Int32Array, 0, (value) => (value !== 0 ? 1 : 0)), kind: "bool", range: [0, 1] },
};

export const DTYPES = Object.keys(TRAITS) as readonly DType[];

const column = <K extends keyof Traits>(key: K): Readonly<Record<DType, Traits[K]>> =>
  Object.fromEntries(DTYPES.map((dtype) => [dtype, TRAITS[dtype][key]])) as Record<DType, Traits[K]>;

export const ELEMENTS = column("storage");
export const RANGES = column("range");
export const STORED = column("stored");

export const isFloat = (dtype: DType): dtype is FloatDType => TRAITS[dtype].kind === "float";
export const isInteger = (dtype: DType): boolean => TRAITS[dtype].kind === "integer";
export const isSigned = (dtype: DType): boolean => TRAITS[dtype].range[0] < 0;
export const hasTangent = (dtype: DType): boolean => TRAITS[dtype].tangent !== undefined;
export const bytesPerElement = (dtype: DType): number => TRAITS[dtype].bytes;
export const allocate = (dtype: DType, size: number): Elements => new ELEMENTS[dtype](size);

/** The `convert` primitive on one element. A float saturates at an integer dtype's ends, and NaN gives 0. */
export function convertScalar(value: number, from: DType, to: DType): number {
  const [least, most] = RANGES[to];
  return STORED[to](isFloat(from) && isInteger(to) ? Math.min(Math.max(value, least), most) : value);
}
