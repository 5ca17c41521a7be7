/** Finding WebGPU: the browser's own, or in Node that of the optional `webgpu` package. */
import { BackendError } from "../../core/errors.js";

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Dawn's instance. It is kept for good: once it is collected, its devices hang or crash. */
let dawn: GPU | undefined;

async function loadDawn(backend: string): Promise<GPU> {
  // A name in a variable keeps bundlers from following the import into native code.
  const name = "webgpu";
  try {
    const loaded: { create(flags: string[]): GPU } = await import(/* @vite-ignore */ /* webpackIgnore: true */ name);
    return (dawn ??= loaded.create([]));
  } catch (cause) {
    throw new BackendError(
      `${backend}: the package "webgpu", which gives Node its WebGPU, did not load (${messageOf(cause)}); ` +
        `run "npm install webgpu", or use the "wasm" backend`,
      { cause },
    );
  }
}

const isNode = (): boolean => typeof process === "object" && process.versions?.node !== undefined;

/** `navigator.gpu` where there is one, and otherwise Dawn. Messages open with the name of the `backend`. */
export async function findGpu(backend: string): Promise<GPU> {
  const native = typeof navigator === "object" ? navigator.gpu : undefined;
  if (native) return native;
  if (isNode()) return dawn ?? loadDawn(backend);
  throw new BackendError(
    `${backend}: this page has no navigator.gpu; serve it over https or from localhost to a browser with WebGPU, ` +
      `or use the "wasm" backend`,
  );
}

const LIMITS_RAISED = [
  "maxBufferSize",
  "maxStorageBufferBindingSize",
  "maxStorageBuffersPerShaderStage",
  "maxComputeWorkgroupStorageSize",
  "maxComputeWorkgroupsPerDimension",
] as const;

export interface OpenedDevice {
  readonly adapter: GPUAdapter;
  readonly device: GPUDevice;
  /** The extensions of WGSL that it compiles. */
  readonly language: ReadonlySet<string>;
}

/** A new device on the fastest adapter, with the adapter's own limits and those of `features` that it has. */
export async function openDevice(backend: string, features: readonly GPUFeatureName[] = []): Promise<OpenedDevice> {
  const gpu = await findGpu(backend);
  const cure = isNode()
    ? "install a Vulkan, Metal or Direct3D 12 driver (on Linux, VK_ICD_FILENAMES may name a software one)"
    : "turn on WebGPU and hardware acceleration in the browser";
  const refuse = (what: string, cause?: unknown): BackendError =>
    new BackendError(`${backend}: ${what}; ${cure}, or use the "wasm" backend`, { cause });
  try {
    const adapter = await gpu.requestAdapter({ powerPreference: "high-performance" });
    if (!adapter) throw refuse("WebGPU found no adapter");
    const device = await adapter.requestDevice({
      requiredFeatures: features.filter((feature) => adapter.features.has(feature)),
      requiredLimits: Object.fromEntries(LIMITS_RAISED.map((limit) => [limit, adapter.limits[limit]])),
    });
    return { adapter, device, language: new Set(gpu.wgslLanguageFeatures) };
  } catch (cause) {
    throw cause instanceof BackendError ? cause : refuse(`WebGPU gave no device (${messageOf(cause)})`, cause);
  }
}
