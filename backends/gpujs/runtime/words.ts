/** Elements as the modes that hold only floats keep them: a 32-bit integer as its two halves, and any other as its value. */
import { allocate, decoded, writerOf, type Elements } from "../../../core/dtype.js";
import type { Buffer } from "../../../compiler/lower/index.js";
import { needsTwoWords } from "../emit/index.js";

/** Elements that are float32 already are not copied. */
export function toWords(elements: Elements, { dtype, size }: Buffer): Float32Array {
  const numbers = decoded(elements, dtype);
  if (numbers instanceof Float32Array) return numbers;
  if (!needsTwoWords(dtype)) return new Float32Array(numbers);
  const words = new Float32Array(2 * size);
  for (let i = 0; i < size; i++) {
    words[2 * i] = numbers[i] >> 16;
    words[2 * i + 1] = numbers[i] & 0xffff;
  }
  return words;
}

export function fromWords(words: Float32Array, { dtype, size }: Buffer): Elements {
  if (dtype === "float32") return words;
  const elements = allocate(dtype, size);
  const [write, areHalves] = [writerOf(elements, dtype), needsTwoWords(dtype)];
  for (let i = 0; i < size; i++) write(i, areHalves ? (words[2 * i] << 16) | words[2 * i + 1] : words[i]);
  return elements;
}
