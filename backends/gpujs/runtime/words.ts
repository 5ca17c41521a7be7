/** Elements as the modes that hold only floats keep them: a bool as 0 or 1, and an integer as its two halves. */
import { allocate, isInteger, type Elements } from "../../../core/dtype.js";
import type { Buffer } from "../../lower/index.js";

/** Elements that are float32 already are not copied. */
export function toWords(elements: Elements, { dtype, size }: Buffer): Float32Array {
  if (elements instanceof Float32Array) return elements;
  if (!isInteger(dtype)) return new Float32Array(elements);
  const words = new Float32Array(2 * size);
  for (let i = 0; i < size; i++) {
    words[2 * i] = elements[i] >> 16;
    words[2 * i + 1] = elements[i] & 0xffff;
  }
  return words;
}

export function fromWords(words: Float32Array, { dtype, size }: Buffer): Elements {
  if (dtype === "float32") return words;
  if (!isInteger(dtype)) return new Int32Array(words);
  const elements = allocate(dtype, size);
  for (let i = 0; i < size; i++) elements[i] = (words[2 * i] << 16) | words[2 * i + 1];
  return elements;
}
