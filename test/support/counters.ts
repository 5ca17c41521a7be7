/** Counts what WebGPU is asked to do, by wrapping the methods of Dawn's classes. Import it before a device opens. */
import { gpuLacking } from "./gpu.js";

export interface Counts {
  submits: number;
  dispatches: number;
  /** The size in bytes of each write to the device. */
  uploads: number[];
  reads: number;
  /** The size in bytes of each buffer made. */
  allocations: number[];
  bindGroups: number;
  shaders: number;
}

const none = (): Counts => ({
  submits: 0,
  dispatches: 0,
  uploads: [],
  reads: 0,
  allocations: [],
  bindGroups: 0,
  shaders: 0,
});

let counts = none();
let heldBytes = 0;

/** The device that was opened last, and the most bytes that buffers have held at once since `count` began. */
export const seen: { device: GPUDevice | undefined; peakBytes: number } = { device: undefined, peakBytes: 0 };

type Classes = Record<string, { prototype: Record<string, unknown> }>;

const classes = gpuLacking ? undefined : ((await import("webgpu")).globals as Classes);

/** Puts `replacement` in the place of a method such as `"GPUQueue.submit"`. Gives the function that undoes it. */
export function intercept<Self, Args extends unknown[]>(
  path: string,
  replacement: (original: (...args: unknown[]) => unknown, self: Self, ...args: Args) => unknown,
): () => void {
  const [owner, method] = path.split(".");
  const prototype = classes?.[owner].prototype ?? {};
  const original = prototype[method] as (...args: unknown[]) => unknown;
  prototype[method] = function (this: Self, ...args: Args): unknown {
    return replacement(original.bind(this), this, ...args);
  };
  return () => void (prototype[method] = original);
}

function watch<Self, Args extends unknown[]>(path: string, note: (self: Self, ...args: Args) => unknown): void {
  intercept<Self, Args>(path, (original, self, ...args) => (note(self, ...args), original(...args)));
}

watch("GPUQueue.submit", () => counts.submits++);
watch("GPUComputePassEncoder.dispatchWorkgroups", () => counts.dispatches++);
watch("GPUBuffer.mapAsync", () => counts.reads++);
watch("GPUDevice.createBindGroup", () => counts.bindGroups++);
watch("GPUDevice.createShaderModule", () => counts.shaders++);
watch("GPUBuffer.destroy", (buffer: GPUBuffer) => (heldBytes -= buffer.size));
watch("GPUQueue.writeBuffer", (_: GPUQueue, ...[, , data, , size]: Parameters<GPUQueue["writeBuffer"]>) =>
  counts.uploads.push(size ?? data.byteLength),
);
watch("GPUDevice.createBuffer", (device: GPUDevice, { size }: GPUBufferDescriptor) => {
  counts.allocations.push(size);
  heldBytes += size;
  seen.device = device;
  seen.peakBytes = Math.max(seen.peakBytes, heldBytes);
});

/** What the device was asked to do while `work` ran, and in the macrotask after it. */
export async function count(work: () => unknown): Promise<Counts> {
  counts = none();
  seen.peakBytes = heldBytes;
  await work();
  await new Promise((resolve) => setTimeout(resolve, 0));
  const found = counts;
  counts = none();
  return found;
}

/** Makes the next buffers of this size fail as they do when memory has run out. */
export function exhaustAt(bytes: number, times = 1): void {
  let [left, isFailing] = [times, false];
  const stopCreating = intercept("GPUDevice.createBuffer", (original, _, descriptor: GPUBufferDescriptor) => {
    if (descriptor.size !== bytes) return original(descriptor);
    if (--left === 0) stopCreating();
    isFailing = true;
    return original({ ...descriptor, usage: 0 });
  });
  const stopPopping = intercept("GPUDevice.popErrorScope", (original) => {
    if (!isFailing) return original();
    isFailing = false;
    if (left === 0) stopPopping();
    return Promise.resolve(original()).then(() => ({ message: "no room" }));
  });
}
