/**
 * Narrow elements in WGSL, which has no type of under 32 bits that every device takes. They lie several to a u32, just
 * as in the CPU's memory. All operands here are names.
 */
import { bytesPerElement, type AnyDType, type NarrowDType } from "../../core/dtype.js";

interface Codec {
  /** The value of the element in the low bits of a u32, whose other bits are 0. */
  readonly decode: (bits: string) => string;
  /** The inverse, for a value that is already rounded. */
  readonly encode: (value: string) => string;
}

/** `pack2x16float` leaves infinity and NaN open, and may flush subnormals, so float16 is done by hand. */
export const CODECS: Readonly<Record<NarrowDType, Codec>> = {
  float16: {
    decode(bits) {
      const field = `(${bits} & 0x7fffu)`;
      const normal = `(${field} << 13u) + select(0x38000000u, 0x70000000u, ${field} >= 0x7c00u)`;
      const subnormal = `bitcast<u32>(f32(${field}) * 0x1p-24f)`;
      return `bitcast<f32>(select(${normal}, ${subnormal}, ${field} < 0x400u) | ((${bits} >> 15u) << 31u))`;
    },
    encode(value) {
      const field = `(bitcast<u32>(${value}) & 0x7fffffffu)`;
      const normal = `min((${field} >> 13u) - 0x1c000u, select(0x7c00u, 0x7e00u, ${field} > 0x7f800000u))`;
      const sign = `((bitcast<u32>(${value}) >> 31u) << 15u)`;
      return `(select(${normal}, u32(abs(${value}) * 0x1p24f), ${field} < 0x38800000u) | ${sign})`;
    },
  },
  bfloat16: { decode: (bits) => `bitcast<f32>(${bits} << 16u)`, encode: (value) => `(bitcast<u32>(${value}) >> 16u)` },
  int8: { decode: (bits) => `(bitcast<i32>(${bits} << 24u) >> 24u)`, encode: (value) => `(u32(${value}) & 0xffu)` },
  uint8: { decode: (bits) => bits, encode: (value) => `(u32(${value}) & 0xffu)` },
};

/** Where the element of a u32 index lies: the index of its word, and its first bit and its mask there. */
export function fieldOf(dtype: AnyDType, index: string): { word: string; shift: string; mask: string } {
  const bytes = bytesPerElement(dtype);
  const perWord = 4 / bytes;
  return {
    word: `${index} / ${perWord}u`,
    shift: `(${index} % ${perWord}u * ${8 * bytes}u)`,
    mask: `${256 ** bytes - 1}u`,
  };
}

/** Statements that store one element among `words`, which are atomic i32, as other threads may store its neighbours. */
export function storeField(dtype: NarrowDType, words: string, index: string, value: string): string[] {
  const { word, shift, mask } = fieldOf(dtype, index);
  return [
    `atomicAnd(&${words}[${word}], bitcast<i32>(~(${mask} << ${shift})));`,
    `atomicOr(&${words}[${word}], bitcast<i32>(${CODECS[dtype].encode(value)} << ${shift}));`,
  ];
}

/** WebGPU copies whole words. Every allocation has room for them. */
export const inWholeWords = (bytes: number): number => 4 * Math.ceil(bytes / 4);
