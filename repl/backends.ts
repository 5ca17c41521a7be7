import type { BackendName } from "cotangent";

/** The names to offer, with the default first. They are needed before the library has loaded. */
export const BACKENDS: readonly BackendName[] = [
  "wasm",
  "native",
  "reference",
  "webgpu",
  "gpujs",
  "gpujs:webgpu",
  "gpujs:webgl2",
  "gpujs:webasm",
  "gpujs:cpu",
];
