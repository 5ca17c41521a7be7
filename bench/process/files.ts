import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

type Side = "input" | "output";

export function writeArrays(folder: string, side: Side, arrays: readonly (Float32Array | Int32Array)[]): void {
  arrays.forEach((data, i) => writeFileSync(join(folder, `${side}${i}`), data));
}

export function readArray(folder: string, side: Side, i: number): ArrayBuffer {
  const bytes = readFileSync(join(folder, `${side}${i}`));
  // A small file is read into a pooled buffer.
  return bytes.byteLength === bytes.buffer.byteLength ? bytes.buffer : new Uint8Array(bytes).buffer;
}
