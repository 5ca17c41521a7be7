/** Elements as files store them. Like Wasm, this takes the machine to be little-endian. */
import { decoded, ELEMENTS, isHalf, isNarrow, partsIn, type AnyDType, type Elements } from "../../core/dtype.js";
import { FormatError } from "../../core/errors.js";
import { checkedValue } from "../../core/functions/promotion.js";
import type { NDArray } from "../../core/ndarray.js";
import { wrap, type Operand } from "../../core/operand.js";
import { borrowStored } from "../../core/read.js";
import { MAX_SIZE, sizeOf, type ArrayType, type Shape } from "../../core/shape.js";
import { HostStorage, Tensor } from "../../core/tensor.js";
import { abridged } from "./source.js";

/** One way of storing elements. */
export interface Encoding {
  /** Its name in a `.npy` header, after the byte order, and in a safetensors header. A format may lack it. */
  readonly npy: string | undefined;
  readonly safetensors: string | undefined;
  readonly width: number;
  readonly dtype: AnyDType;
  /** Takes over a buffer of its own. `where` opens any message. */
  readonly read: (buffer: ArrayBuffer, where: string) => Elements;
}

const MOST_AXES = 64;

const fromLongs =
  (name: "int64" | "uint64"): Encoding["read"] =>
  (buffer, where) => {
    const words = new Int32Array(buffer);
    return new Int32Array(words.length / 2).map((_, i) => {
      const [low, high] = [words[2 * i], words[2 * i + 1]];
      if (high === low >> 31 && (name === "int64" || low >= 0)) return low;
      const value = new (name === "int64" ? BigInt64Array : BigUint64Array)(buffer)[i];
      throw new FormatError(`${where}: the ${name} ${value}, at element ${i}, does not fit int32; save it as float64`);
    });
  };

const fromShorts =
  (Narrow: new (buffer: ArrayBuffer) => ArrayLike<number>): Encoding["read"] =>
  (buffer) =>
    new Int32Array(new Narrow(buffer));

const fromBools = (buffer: ArrayBuffer): Elements => new Int32Array(new Uint8Array(buffer).map(Math.sign));

const encoding = (
  npy: string | undefined,
  safetensors: string | undefined,
  width: number,
  dtype: AnyDType,
  read: Encoding["read"] = (buffer) => new ELEMENTS[dtype](buffer),
): Encoding => ({ npy, safetensors, width, dtype, read });

/** The first for each dtype is the one that is written. */
export const ENCODINGS: readonly Encoding[] = [
  encoding("f4", "F32", 4, "float32"),
  encoding("f8", "F64", 8, "float64"),
  encoding("i4", "I32", 4, "int32"),
  encoding("u4", "U32", 4, "uint32"),
  encoding("b1", "BOOL", 1, "bool", fromBools),
  encoding("c8", "C64", 8, "complex64"),
  encoding("c16", undefined, 16, "complex128"),
  encoding("f2", "F16", 2, "float16"),
  encoding(undefined, "BF16", 2, "bfloat16"),
  encoding("i1", "I8", 1, "int8"),
  encoding("u1", "U8", 1, "uint8"),
  encoding("i2", "I16", 2, "int32", fromShorts(Int16Array)),
  encoding("u2", "U16", 2, "int32", fromShorts(Uint16Array)),
  encoding("i8", "I64", 8, "int32", fromLongs("int64")),
  encoding("u8", "U64", 8, "int32", fromLongs("uint64")),
];

/** An array as it lies in a file. */
export interface Stored {
  readonly shape: Shape;
  readonly encoding: Encoding;
  readonly bytes: Uint8Array;
}

export const isCount = (x: unknown): x is number => Number.isSafeInteger(x) && Number(x) >= 0;

/** What a header may say. Encoders check it too, so that whatever is written can be read. */
function checkShape(where: string, shape: unknown): asserts shape is Shape {
  if (!Array.isArray(shape) || shape.length > MOST_AXES || !shape.every(isCount)) {
    throw new FormatError(
      `${where}: the shape must list at most ${MOST_AXES} integer sizes, but is ${abridged(shape)}`,
    );
  }
  if (sizeOf(shape.map((extent) => extent || 1)) > MAX_SIZE) {
    throw new FormatError(`${where}: shape ${abridged(shape)} is past the limit of ${MAX_SIZE} elements`);
  }
}

/** Checks a header's shape against the bytes that are there, before anything is allocated. */
export function checkStored(where: string, shape: unknown, encoding: Encoding, bytes: Uint8Array): Stored {
  checkShape(where, shape);
  const needed = sizeOf(shape) * encoding.width;
  if (needed === bytes.length) return { shape: shape.map(Math.abs), encoding, bytes };
  const fault = needed > bytes.length ? "the data is cut short" : "there is data left over";
  throw new FormatError(
    `${where}: ${fault}: shape ${abridged(shape)} takes ${needed} bytes, and there are ${bytes.length}`,
  );
}

/** How a decoder is to read an array. */
export interface Reading {
  /** Whether halves become float32, and bytes int32. */
  readonly widen: boolean;
  readonly isBigEndian?: boolean;
}

/** An array that is held once: by the backend, as soon as that has a copy. */
function weight(type: ArrayType, elements: Elements): NDArray {
  const storage = new HostStorage(elements);
  storage.home.markAsWeight();
  return wrap(new Tensor(type, storage));
}

/** Copies the elements, so the file's bytes may lie at any offset and change afterwards. */
export function arrayFrom(where: string, { shape, encoding, bytes }: Stored, { widen, isBigEndian }: Reading): NDArray {
  const { dtype, width, read } = encoding;
  const last = width / partsIn(dtype) - 1;
  const copy = isBigEndian ? new Uint8Array(bytes.length).map((_, i) => bytes[i ^ last]) : new Uint8Array(bytes);
  const elements = read(copy.buffer, where);
  if (!widen || !isNarrow(dtype)) return weight({ shape, dtype }, elements);
  if (isHalf(dtype)) return weight({ shape, dtype: "float32" }, decoded(elements, dtype));
  return weight({ shape, dtype: "int32" }, new Int32Array(elements));
}

/** Its bytes are borrowed: they must be copied before the next operation. */
export function storedFrom(caller: string, x: Operand, format: "npy" | "safetensors"): Stored {
  const value = checkedValue(caller, x);
  checkShape(caller, value.shape);
  const written = ENCODINGS.find(({ dtype }) => dtype === value.dtype)!;
  if (!written[format]) {
    const other = format === "npy" ? "encodeSafetensors" : "encodeNpy or encodeNpz";
    throw new FormatError(`${caller}: the format has no ${value.dtype}; use ${other}, or convert with astype`);
  }
  const elements = borrowStored(caller, value);
  const bytes =
    value.dtype === "bool"
      ? new Uint8Array(elements)
      : new Uint8Array(elements.buffer, elements.byteOffset, elements.byteLength);
  return { shape: value.shape, encoding: written, bytes };
}
