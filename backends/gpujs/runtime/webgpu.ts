/**
 * The webgpu mode, on the device and the pooled buffers that the "webgpu" backend uses. Left alone, gpu.js would open
 * a device of its own, make a buffer for every result, submit every kernel by itself, and give zeros for a failure.
 */
import { isNarrow } from "../../../core/dtype.js";
import type { Storage } from "../../../core/tensor.js";
import { launchesIn } from "../../device/command.js";
import { wordSetter } from "../../device/first-row.js";
import type { Allocation, Gpu } from "../../device/gpu.js";
import { interpret, type Machine } from "../../device/interpreter.js";
import type { Task } from "../../device/queue.js";
import { GpuMemory, withRetry, type GpuQueue } from "../../device/session.js";
import { gridOf } from "../../device/watchdog.js";
import { bytesIn, type Buffer } from "../../../compiler/lower/index.js";
import type { KernelSource } from "../emit/index.js";
import type { Program } from "../program.js";
import { edited } from "./internals.js";
import { buildFailure, createKernel, KernelCache, type KernelClass, type Library } from "./library.js";

interface Internals {
  _device: object;
  outputBuffer: GPUBuffer;
  bindGroupDirty: boolean;
  assembleWGSL(): string;
  _buildAsync(): Promise<void>;
}

type Launch = (reads: readonly Allocation[], target: Allocation) => void;

/** A kernel that is being built. After a failure it is built afresh. */
interface Building {
  launch?: Launch;
  pending?: Promise<void> | undefined;
}

const MICROS_PER_LAUNCH = 10;
/** Threads in each of gpu.js's workgroups. */
const WORKGROUP = 64;

/** Kernels have one axis, so the size of the second is free to hold 1 more than the first row of a piece. */
const FIRST_ROW_EDIT = [
  "gid.y * params.dispatchWidth",
  "(gid.y + params.outputY - 1u) * params.dispatchWidth",
] as const;
const FIRST_ROW_OFFSET = 4;

/** gpu.js declares every buffer as floats, which a driver may flush or quiet were they to carry an integer's bits. */
function adapted(wgsl: string, { reads, target, writes }: KernelSource): string {
  const isAtomic = writes === "atomically" || isNarrow(target.dtype);
  const stored = isAtomic ? "atomic<i32>" : target.dtype === "float32" ? "f32" : "i32";
  const heads = reads.flatMap(({ dtype }, i) =>
    dtype === "float32" ? [] : [`user_a${i} : array<`, `user_a${i}(z : i32, y : i32, x : i32) -> `],
  );
  return edited(wgsl, [
    FIRST_ROW_EDIT,
    [`@workgroup_size(${WORKGROUP}, 1, 1)`, `@workgroup_size(${WORKGROUP})`],
    ["result : array<f32>", `result : array<${stored}>`],
    ...heads.map((head) => [`${head}f32`, `${head}i32`] as const),
  ]);
}

/** The device as a built kernel sees it: its dispatch joins the open batch, and its sizes are written only once. */
function batching(gpu: Gpu, { load }: KernelSource): object {
  const { device } = gpu;
  let pipeline: GPUComputePipeline;
  let bindGroup: GPUBindGroup;
  let setRow: ((row: number) => void) | undefined;
  const pass = {
    setPipeline: (given: GPUComputePipeline) => (pipeline = given),
    setBindGroup: (_: number, given: GPUBindGroup) => (bindGroup = given),
    dispatchWorkgroups: (columns: number, rows: number) =>
      gpu.watchdog.launch({ load, rows }, (first, count) => {
        setRow!(1 + first);
        const { pass: open } = gpu.batch;
        open.setPipeline(pipeline);
        open.setBindGroup(0, bindGroup);
        open.dispatchWorkgroups(columns, count);
      }),
    end() {},
  };
  const writeBuffer = (buffer: GPUBuffer, offset: number, sizes: ArrayBuffer): void => {
    if (setRow) return;
    device.queue.writeBuffer(buffer, offset, sizes);
    setRow = wordSetter(gpu, buffer, FIRST_ROW_OFFSET, 1);
  };
  return {
    createBindGroup: (descriptor: GPUBindGroupDescriptor) => device.createBindGroup(descriptor),
    createCommandEncoder: () => ({ beginComputePass: () => pass, finish() {} }),
    queue: { writeBuffer, submit() {} },
  };
}

async function buildKernel(library: Library, gpu: Gpu, source: KernelSource): Promise<Launch> {
  const { WebGPUContext } = library;
  const groups = Math.ceil(source.grid[0] / WORKGROUP);
  const [columns, rows] = gridOf(groups, source.load, gpu.device.limits.maxComputeWorkgroupsPerDimension);
  const context = { device: gpu.device, isLost: false };
  class Kernel extends (library.WebGPUKernel as KernelClass<Internals>) {
    override assembleWGSL(): string {
      return adapted(super.assembleWGSL(), source);
    }
    /** It asks for its device before it first waits, so no other user of gpu.js sees the exchange. */
    override _buildAsync(): Promise<void> {
      const { acquire } = WebGPUContext;
      WebGPUContext.acquire = () => Promise.resolve(context);
      const built = super._buildAsync();
      WebGPUContext.acquire = acquire;
      return built;
    }
    _ensureOutputBuffer(): void {}
    _computeDispatch(): object {
      return { groups: [columns, rows, 1], dispatchWidth: columns * WORKGROUP };
    }
  }
  const argumentsFor = (reads: readonly Partial<Allocation>[]): object[] =>
    reads.map(({ buffer }, i) => ({ buffer, output: [source.reads[i].size], componentCount: 1, context }));
  try {
    const settings = { argumentTypes: source.reads.map(() => "WebGPUBuffer"), pipeline: true };
    const kernel = createKernel(library, "webgpu", Kernel, source, settings);
    await kernel.build(...argumentsFor(source.reads.map(() => ({}))));
    kernel._device = batching(gpu, source);
    return (reads, { buffer }) => {
      kernel.bindGroupDirty ||= kernel.outputBuffer !== buffer;
      kernel.outputBuffer = buffer;
      kernel.run(...argumentsFor(reads));
    };
  } catch (cause) {
    throw buildFailure("webgpu", source, cause);
  }
}

export class WebGpuDevice extends GpuMemory implements Machine<KernelSource, Allocation> {
  readonly #library: Library;
  readonly #kernels = new KernelCache<Building>(() => ({}));
  readonly #linked = new WeakSet<Program>();

  constructor(library: Library, queue: GpuQueue, gpu: Gpu) {
    super(queue, gpu);
    this.#library = library;
  }

  /** Gives nothing to wait for if every kernel is built. */
  build({ body }: Program): Promise<unknown> | undefined {
    const pending = launchesIn(body).flatMap(({ kernel }) => this.#build(kernel) ?? []);
    return pending.length > 0 ? Promise.all(pending) : undefined;
  }

  *run(program: Program, inputs: readonly Storage[]): Task<readonly Storage[]> {
    if (!this.#linked.has(program) && this.gpu.lost === undefined) {
      const pending = this.build(program);
      if (pending) yield pending;
      this.#linked.add(program);
    }
    return yield* withRetry(this.queue, this.gpu, () => this.#attempt(program, inputs));
  }

  allocate(buffer: Buffer, isResult: boolean): Allocation {
    return isResult ? this.gpu.allocate(bytesIn(buffer)) : this.gpu.borrow(bytesIn(buffer));
  }

  free(allocation: Allocation): void {
    allocation.outcome = undefined;
    this.gpu.giveBack(allocation);
  }

  adopt(allocation: Allocation, buffer: Buffer): Storage {
    return this.queue.adopt(allocation, buffer);
  }

  launch(source: KernelSource, reads: readonly Allocation[], [target]: readonly Allocation[]): void {
    this.#kernels.get(source).launch!(reads, target);
    this.gpu.batch.micros += MICROS_PER_LAUNCH + source.load;
  }

  *#attempt(program: Program, inputs: readonly Storage[]): Task<readonly Storage[]> {
    this.gpu.beginCall();
    try {
      return yield* interpret(this, program, inputs);
    } finally {
      this.gpu.endCall();
    }
  }

  #build(source: KernelSource): Promise<void> | undefined {
    const building = this.#kernels.get(source);
    if (building.launch) return undefined;
    return (building.pending ??= buildKernel(this.#library, this.gpu, source)
      .then((launch) => void (building.launch = launch))
      .finally(() => (building.pending = undefined)));
  }
}
