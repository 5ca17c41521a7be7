/** Loads and stores of narrow elements. A quad of them is one u32 or two; anything less is written by atomics. */
import { bytesPerElement, type NarrowDType } from "../../../core/dtype.js";
import { range } from "../../../core/shape.js";
import { CODECS, fieldOf, storeField } from "../../device/narrow.js";
import type { Code } from "./code.js";
import { packedQuadType, wgslType, type Shader } from "./shader.js";

const decoder = (shader: Shader, dtype: NarrowDType): string =>
  shader.define(`from_${dtype}`, `(bits: u32) -> ${wgslType(dtype)}`, () => CODECS[dtype].decode("bits"));

/** The `vec4` of the elements in a packed quad. */
export function unpackQuad(shader: Shader, dtype: NarrowDType, packed: string): string {
  const [bits, decode, type] = [8 * bytesPerElement(dtype), decoder(shader, dtype), `vec4<${wgslType(dtype)}>`];
  const unpack = shader.define(`unpack_${dtype}`, `(quad: ${packedQuadType(dtype)}) -> ${type}`, () => {
    const wordOf = (i: number): string => (bits === 8 ? "quad" : `quad[${i >> 1}]`);
    const elements = range(4).map((i) => `${decode}(extractBits(${wordOf(i)}, ${(i * bits) % 32}u, ${bits}u))`);
    return `${type}(${elements.join(", ")})`;
  });
  return `${unpack}(${packed})`;
}

export function packQuad(dtype: NarrowDType, values: readonly string[]): string {
  const bits = 8 * bytesPerElement(dtype);
  const fields = values.map((value, i) => `(${CODECS[dtype].encode(value)} << ${(i * bits) % 32}u)`);
  return bits === 8 ? fields.join(" | ") : `vec2(${fields[0]} | ${fields[1]}, ${fields[2]} | ${fields[3]})`;
}

/** One element of a buffer of words, which are atomic or not. */
export function loadElement(
  shader: Shader,
  dtype: NarrowDType,
  words: string,
  index: string,
  isAtomic: boolean,
): string {
  const { word, shift, mask } = fieldOf(dtype, `(${index})`);
  const loaded = isAtomic ? `atomicLoad(&${words}[${word}])` : `${words}[${word}]`;
  return `${decoder(shader, dtype)}((bitcast<u32>(${loaded}) >> ${shift}) & ${mask})`;
}

export function storeElement(code: Code, dtype: NarrowDType, words: string, index: string, value: string): void {
  for (const statement of storeField(dtype, words, `(${index})`, value)) code.line(statement);
}
