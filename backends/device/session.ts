/** The one WebGPU device of the process, which "webgpu" and "gpujs:webgpu" share, and with it their arrays. */
import type { Storage } from "../../core/tensor.js";
import type { Buffer } from "../lower/index.js";
import { openDevice } from "./adapter.js";
import { Gpu, type Allocation } from "./gpu.js";
import { DeviceQueue, type Task } from "./queue.js";

export type GpuQueue = DeviceQueue<Allocation, Gpu>;

let current: GpuQueue | undefined;

/** The queue of the current device, which starts to open if there is none. Messages name the `backend`. */
export function gpuQueue(backend: string): GpuQueue {
  return (current ??= new DeviceQueue(openDevice(backend, ["subgroups"]).then((opened) => new Gpu(opened))));
}

/** The current device, if it has opened. */
export const currentGpu = (): Gpu | undefined => current?.driver;

/** Makes sure that the current device works, by replacing one that was lost or did not open. */
export async function openGpu(backend: string): Promise<Gpu> {
  const known = current;
  const works = await known?.opened.then(
    (gpu) => gpu.isAlive(),
    () => false,
  );
  if (!works && current === known) current = undefined;
  return gpuQueue(backend).opened;
}

/** For a job, between `beginCall` and `endCall`: an input's buffer on the device. */
export function* bringInput(queue: GpuQueue, gpu: Gpu, storage: Storage, buffer: Buffer): Task<Allocation> {
  let allocation = queue.find(storage);
  if (!allocation || allocation.health === "broken") {
    queue.forget(storage);
    allocation = yield* queue.bring(storage, buffer);
  }
  gpu.dependOn(allocation);
  return allocation;
}
