/** `indexedLoop` as a forward and a backward loop in plain JavaScript, which carry their state in locals. */
import { measure } from "../process/measure.js";

function gradientOfRecurrence(d: ArrayLike<number>, y: Float32Array): Float32Array {
  for (let i = 0, previous = 0; i < d.length; i++) y[i] = previous = Math.tanh(0.9 * previous + d[i]);
  const gradient = new Float32Array(d.length);
  for (let i = d.length - 1, next = 0; i >= 0; i--) gradient[i] = next = (1 + 0.9 * next) * (1 - y[i] * y[i]);
  return gradient;
}

await measure<Float32Array>(async () => ([{ data }]) => {
  const scratch = new Float32Array(data.length);
  return {
    call: () => [gradientOfRecurrence(data, scratch)],
    readSync: (result) => result,
    read: async (result) => result,
    readOne: async (result) => result[0],
    drop: () => {},
  };
});
