/** The one WebGPU device of the process, which "webgpu" and "gpujs:webgpu" share, and with it their arrays. */
import type { Elements } from "../../core/dtype.js";
import type { Storage } from "../../core/tensor.js";
import { bytesIn, type Buffer } from "../../compiler/lower/index.js";
import { openDevice } from "./adapter.js";
import { OutOfMemory } from "./batch.js";
import { Gpu, writeElements, type Allocation } from "./gpu.js";
import { inWholeWords } from "./narrow.js";
import { awaited, DeviceQueue, type Task } from "./queue.js";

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

type Attempt = () => Task<readonly Storage[]>;

function* unlessOutOfMemory(gpu: Gpu, attempt: Attempt): Task<readonly Storage[] | undefined> {
  try {
    const results = yield* attempt();
    const verdict = gpu.verdict();
    return verdict && (yield* awaited(verdict)) ? undefined : results;
  } catch (error) {
    if (error instanceof OutOfMemory) return undefined;
    throw error;
  }
}

/** For a job: makes a call, and if memory runs out, frees all that it can and makes the call once more. */
export function* withRetry(queue: GpuQueue, gpu: Gpu, attempt: Attempt): Task<readonly Storage[]> {
  const results = yield* unlessOutOfMemory(gpu, attempt);
  if (results) return results;
  yield queue.collect().then(() => gpu.emptyPools());
  return yield* attempt();
}

/** The adapter of the current device, if that has opened. */
export function describeGpu(): string | undefined {
  const info = currentGpu()?.adapter.info;
  const name = [info?.vendor, info?.architecture, info?.device, info?.description].filter(Boolean).join(", ");
  return info && (name || "an adapter that gives no name") + (info.isFallbackAdapter ? " (a software driver)" : "");
}

/** How values cross to and from the device, for a job, between `beginCall` and `endCall`. */
export class GpuMemory {
  protected readonly queue: GpuQueue;
  protected readonly gpu: Gpu;

  constructor(queue: GpuQueue, gpu: Gpu) {
    this.queue = queue;
    this.gpu = gpu;
  }

  *bring(storage: Storage, buffer: Buffer): Task<Allocation> {
    let allocation = this.queue.find(storage);
    if (!allocation || allocation.health === "broken") {
      this.queue.forget(storage);
      allocation = yield* this.queue.bring(storage, buffer);
    }
    this.gpu.dependOn(allocation);
    return allocation;
  }

  write(allocation: Allocation, elements: Elements): void {
    writeElements(this.gpu.handOver(), allocation, elements);
  }

  read(allocation: Allocation, buffer: Buffer): Promise<Elements> {
    return this.gpu.download(allocation, buffer);
  }

  copy(from: Allocation, fromRow: number, to: Allocation, toRow: number, row: Buffer): void {
    const bytes = bytesIn(row);
    this.gpu.batch.encoder.copyBufferToBuffer(
      from.buffer,
      fromRow * bytes,
      to.buffer,
      toRow * bytes,
      inWholeWords(bytes),
    );
  }
}
