/** Every backend, by name. */
import type { BackendName, BackendSource } from "../core/backend.js";
import { legalising } from "../compiler/passes.js";
import { inNodeOnly, onDemand } from "./on-demand.js";
import { referenceBackend } from "./reference/index.js";
import { wasmSource } from "./wasm/index.js";

const SOURCES: Record<BackendName, BackendSource> = {
  reference: { get: () => referenceBackend, open: () => Promise.resolve(referenceBackend) },
  wasm: wasmSource,
  native: inNodeOnly("native"),
  gpujs: onDemand("gpujs"),
  "gpujs:webgpu": onDemand("gpujs:webgpu"),
  "gpujs:webgl2": onDemand("gpujs:webgl2"),
  "gpujs:webasm": onDemand("gpujs:webasm"),
  "gpujs:cpu": onDemand("gpujs:cpu"),
  webgpu: onDemand("webgpu"),
};

export const BACKENDS = Object.fromEntries(
  Object.entries(SOURCES).map(([name, source]) => [name, legalising(source)]),
) as typeof SOURCES;

export const DEFAULT_BACKEND: BackendName = "wasm";
