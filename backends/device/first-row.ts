/** A word of a uniform buffer, which tells a shader where the piece that is being launched starts. */
import type { Gpu } from "./gpu.js";

/** Gives a function that sets the word, which now holds `value`. The commands before it are submitted first. */
export function wordSetter(gpu: Gpu, buffer: GPUBuffer, offset: number, value: number): (value: number) => void {
  let held = value;
  return (wanted) => {
    if (wanted !== held) gpu.handOver().writeBuffer(buffer, offset, Uint32Array.of((held = wanted)));
  };
}
