/** The dtypes: one table, which everything that depends on a dtype reads. */
import { BackendError } from "./errors.js";
import { BFLOAT16, FLOAT16, type HalfFormat } from "./halves.js";

/** The type of an array's elements. */
export type DType = "float32" | "float64" | "int32" | "uint32" | "bool";
/** The usual dtypes, and those that are had only by asking. */
export type AnyDType = DType | ComplexDType | NarrowDType;
/** The real dtypes of full precision. */
export type FloatDType = "float32" | "float64";
/** The dtypes whose elements are pairs of float32 or of float64. */
export type ComplexDType = "complex64" | "complex128";

/** The floats of two bytes, which are computed in float32. */
export type HalfDType = "float16" | "bfloat16";
/** The dtypes of under four bytes. */
export type NarrowDType = HalfDType | "int8" | "uint8";

/** One element of a complex array. */
export interface Complex {
  readonly re: number;
  readonly im: number;
}

/**
 * Elements in row-major order. A bool is an int32 of 0 or 1, a half is its bits, and a complex number is its real and
 * imaginary parts.
 */
export type Elements = Float32Array | Float64Array | Int32Array | Uint32Array | Uint16Array | Int8Array | Uint8Array;

interface ElementsClass {
  readonly BYTES_PER_ELEMENT: number;
  new (source: number | ArrayLike<number> | ArrayBufferLike): Elements;
  new (buffer: ArrayBufferLike, byteOffset: number, length?: number): Elements;
}

export interface Traits {
  readonly kind: "bool" | "integer" | "float" | "complex";
  /** Of one element in memory. */
  readonly bytes: number;
  /** The typed array that holds the elements. */
  readonly storage: ElementsClass;
  /** The dtype in which a kernel works on them, or on their parts. */
  readonly compute: AnyDType;
  /** The dtype in which a CPU sums many of them. */
  readonly accumulator: AnyDType;
  /** The dtype of a derivative, if there is one. */
  readonly tangent: AnyDType | undefined;
  /** The least and the greatest value. */
  readonly range: readonly [number, number];
  /** What storing a double makes of it: floats round, and integers wrap. */
  readonly stored: (value: number) => number;
  /** Set where `storage` holds bits, and not the numbers themselves. */
  readonly half?: HalfFormat;
}

const float = (dtype: AnyDType, storage: ElementsClass, stored: Traits["stored"]): Traits => ({
  kind: "float",
  bytes: storage.BYTES_PER_ELEMENT,
  storage,
  compute: dtype,
  accumulator: "float64",
  tangent: dtype,
  range: [-Infinity, Infinity],
  stored,
});

const integer = (compute: AnyDType, storage: ElementsClass, least: number, stored: Traits["stored"]): Traits => ({
  kind: "integer",
  bytes: storage.BYTES_PER_ELEMENT,
  storage,
  compute,
  accumulator: compute,
  tangent: undefined,
  range: [least, least + 256 ** storage.BYTES_PER_ELEMENT - 1],
  stored,
});

const half = (dtype: AnyDType, format: HalfFormat): Traits => ({
  ...float(dtype, Uint16Array, format.round),
  compute: "float32",
  half: format,
});

const complex = (dtype: AnyDType, part: Traits): Traits => ({
  ...part,
  kind: "complex",
  bytes: 2 * part.bytes,
  accumulator: "complex128",
  tangent: dtype,
});

const FLOAT32 = float("float32", Float32Array, Math.fround);
const FLOAT64 = float("float64", Float64Array, (value) => value);

export const TRAITS: Readonly<Record<AnyDType, Traits>> = {
  float32: FLOAT32,
  float64: FLOAT64,
  int32: integer("int32", Int32Array, -(2 ** 31), (value) => value | 0),
  uint32: integer("uint32", Uint32Array, 0, (value) => value >>> 0),
  bool: { ...integer("bool", Int32Array, 0, (value) => (value !== 0 ? 1 : 0)), kind: "bool", range: [0, 1] },
  complex64: complex("complex64", FLOAT32),
  complex128: complex("complex128", FLOAT64),
  float16: half("float16", FLOAT16),
  bfloat16: half("bfloat16", BFLOAT16),
  int8: integer("int32", Int8Array, -128, (value) => (value << 24) >> 24),
  uint8: integer("uint32", Uint8Array, 0, (value) => value & 255),
};

export const DTYPES = Object.keys(TRAITS) as readonly AnyDType[];

export const byDType = <T>(entry: (dtype: AnyDType) => T): Readonly<Record<AnyDType, T>> =>
  Object.fromEntries(DTYPES.map((dtype) => [dtype, entry(dtype)])) as Record<AnyDType, T>;

export const ELEMENTS = byDType((dtype) => TRAITS[dtype].storage);
export const RANGES = byDType((dtype) => TRAITS[dtype].range);
export const STORED = byDType((dtype) => TRAITS[dtype].stored);

/** The dtypes that kernels compute in, which are those that arise without being asked for. */
export const KERNEL_DTYPES = /* @__PURE__ */ DTYPES.filter((dtype) => TRAITS[dtype].compute === dtype);

export const isFloat = (dtype: AnyDType): dtype is FloatDType | HalfDType => TRAITS[dtype].kind === "float";
export const isComplex = (dtype: AnyDType): dtype is ComplexDType => TRAITS[dtype].kind === "complex";
/** Whether the elements are floats or pairs of them, and so hold any plain number. */
export const isInexact = (dtype: AnyDType): boolean => isFloat(dtype) || isComplex(dtype);
export const isInteger = (dtype: AnyDType): boolean => TRAITS[dtype].kind === "integer";
export const isNarrow = (dtype: AnyDType): dtype is NarrowDType => TRAITS[dtype].bytes < 4;
export const isHalf = (dtype: AnyDType): dtype is HalfDType => TRAITS[dtype].half !== undefined;
export const isFullFloat = (dtype: AnyDType): dtype is FloatDType => isFloat(dtype) && !isHalf(dtype);
export const isSigned = (dtype: AnyDType): boolean => TRAITS[dtype].range[0] < 0;
export const hasTangent = (dtype: AnyDType): boolean => TRAITS[dtype].tangent !== undefined;
export const bytesPerElement = (dtype: AnyDType): number => TRAITS[dtype].bytes;
/** How many numbers make one element. */
export const partsIn = (dtype: AnyDType): number => (isComplex(dtype) ? 2 : 1);
export function allocate(dtype: AnyDType, size: number): Elements {
  try {
    return new ELEMENTS[dtype](size * partsIn(dtype));
  } catch (cause) {
    throw new BackendError(`no memory is left for ${size} elements of ${dtype}; hold fewer arrays, or smaller ones`, {
      cause,
    });
  }
}

/** What `Elements` holds for a real number. */
export const encoded = (value: number, dtype: AnyDType): number =>
  TRAITS[dtype].half?.encode(STORED[dtype](value)) ?? value;

/** A function that sets element `i` to a real number. */
export function writerOf(elements: Elements, dtype: AnyDType): (i: number, value: number) => void {
  const [parts, { half: format }] = [partsIn(dtype), TRAITS[dtype]];
  return (i, value) => void (elements[i * parts] = format ? format.encode(format.round(value)) : value);
}

/** The numbers that elements stand for. Only halves are copied. */
export function decoded(elements: Elements, dtype: AnyDType): Elements {
  const { half: format } = TRAITS[dtype];
  if (!format) return elements;
  const numbers = new Float32Array(elements.length);
  for (let i = 0; i < numbers.length; i++) numbers[i] = format.decode(elements[i]);
  return numbers;
}

/** The dtype in which arithmetic is done: a wider one for a narrow dtype, and else the same. */
export const computeDTypeOf = (dtype: AnyDType): AnyDType => (isNarrow(dtype) ? TRAITS[dtype].compute : dtype);
/** The dtype of the real part. */
export const realDTypeOf = (dtype: AnyDType): AnyDType => (isComplex(dtype) ? TRAITS[dtype].compute : dtype);
/** The complex dtype that holds the values of another. */
export const complexDTypeOf = (dtype: AnyDType): ComplexDType =>
  TRAITS[dtype].compute === "float64" ? "complex128" : "complex64";

/** What an index out of range reads: NaN, the least signed integer, the greatest unsigned one, or true. */
export const usualFill = (dtype: AnyDType): number => (isInexact(dtype) ? NaN : RANGES[dtype][0] || RANGES[dtype][1]);

/** The `convert` primitive on one element. A float saturates at an integer dtype's ends, and NaN gives 0. */
export function convertScalar(value: number, from: AnyDType, to: AnyDType): number {
  const [least, most] = RANGES[to];
  return STORED[to](isFloat(from) && isInteger(to) ? Math.min(Math.max(value, least), most) : value);
}
