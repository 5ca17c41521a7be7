/** The part of the backend that loads with gpu.js: it builds kernels, and runs programs. */
import type { Storage } from "../../../core/tensor.js";
import type { Gpu } from "../../device/gpu.js";
import type { Task } from "../../device/queue.js";
import type { GpuQueue } from "../../device/session.js";
import type { Program, Run } from "../program.js";
import { javaScriptKernels, runInMemory } from "./in-memory.js";
import { loadLibrary } from "./library.js";
import { webAssemblyKernels } from "./webasm.js";
import { WebGlDevice } from "./webgl2.js";
import { WebGpuDevice } from "./webgpu.js";

export interface Runtime {
  /** Throws a `BackendError` where the mode cannot run. */
  open(mode: "webgl2" | "webasm" | "cpu"): Run;
  runOnWebGpu(queue: GpuQueue, gpu: Gpu, program: Program, inputs: readonly Storage[]): Task<readonly Storage[]>;
}

export async function loadRuntime(): Promise<Runtime> {
  const library = await loadLibrary();
  const webGpuDevices = new WeakMap<Gpu, WebGpuDevice>();
  let webGl: WebGlDevice | undefined;
  let webasm: Run | undefined;
  let cpu: Run | undefined;
  return {
    open(mode) {
      if (mode === "cpu") return (cpu ??= runInMemory(javaScriptKernels(library)));
      if (mode === "webasm") return (webasm ??= runInMemory(webAssemblyKernels(library)));
      if (!webGl || webGl.failure()) webGl = new WebGlDevice(library);
      return webGl.run;
    },
    runOnWebGpu(queue, gpu, program, inputs) {
      if (!webGpuDevices.has(gpu)) webGpuDevices.set(gpu, new WebGpuDevice(library, queue, gpu));
      return webGpuDevices.get(gpu)!.run(program, inputs);
    },
  };
}
