/** The part of the backend that loads with gpu.js: it builds kernels, and runs programs. */
import type { Gpu } from "../../device/gpu.js";
import type { GpuQueue } from "../../device/session.js";
import type { Device } from "../program.js";
import { javaScriptKernels, runInMemory } from "./in-memory.js";
import { loadLibrary } from "./library.js";
import { webAssemblyKernels } from "./webasm.js";
import { WebGlDevice } from "./webgl2.js";
import { WebGpuDevice } from "./webgpu.js";

export interface Runtime {
  /** Throws a `BackendError` where the mode cannot run. */
  open(mode: "webgl2" | "webasm" | "cpu"): Device;
  onWebGpu(queue: GpuQueue, gpu: Gpu): WebGpuDevice;
}

export async function loadRuntime(): Promise<Runtime> {
  const library = await loadLibrary();
  const webGpuDevices = new WeakMap<Gpu, WebGpuDevice>();
  let webGl: WebGlDevice | undefined;
  let webasm: Device | undefined;
  let cpu: Device | undefined;
  return {
    open(mode) {
      if (mode === "cpu") return (cpu ??= runInMemory(javaScriptKernels(library)));
      if (mode === "webasm") return (webasm ??= runInMemory(webAssemblyKernels(library)));
      if (!webGl || webGl.failure()) webGl = new WebGlDevice(library);
      return webGl;
    },
    onWebGpu(queue, gpu) {
      if (!webGpuDevices.has(gpu)) webGpuDevices.set(gpu, new WebGpuDevice(library, queue, gpu));
      return webGpuDevices.get(gpu)!;
    },
  };
}
