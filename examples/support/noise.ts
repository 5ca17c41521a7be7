import { array, type NDArray, type Shape } from "cotangent";

let state = 0x2545f491;

/** Values between `-bound` and `bound`, the same on every run. They come from JavaScript, as a user's data does. */
export function noise<const S extends Shape>(shape: S, bound = 1): NDArray<S, "float32"> {
  const data = new Float32Array(shape.reduce((size, length) => size * length, 1));
  for (let i = 0; i < data.length; i++) {
    // Marsaglia's xorshift, as a signed fraction.
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    data[i] = (bound * state) / 2 ** 31;
  }
  return array(data, { shape });
}
