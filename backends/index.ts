/** Every backend, by name. */
import type { Backend, BackendName, BackendSource } from "../core/backend.js";
import { GPUJS_SOURCES } from "./gpujs/index.js";
import { referenceBackend } from "./reference/index.js";
import { wasmBackend } from "./wasm/index.js";
import { webgpuSource } from "./webgpu/index.js";

const alwaysReady = (backend: Backend): BackendSource => ({ get: () => backend, open: () => Promise.resolve(backend) });

export const BACKENDS: Partial<Record<BackendName, BackendSource>> = {
  reference: alwaysReady(referenceBackend),
  wasm: alwaysReady(wasmBackend),
  ...GPUJS_SOURCES,
  webgpu: webgpuSource,
};

export const DEFAULT_BACKEND: BackendName = "wasm";
