/** A WebGPU device as both GPU backends use it: pooled buffers, batched commands, and errors that reach the reader. */
import { ELEMENTS, type Elements } from "../../core/dtype.js";
import { BackendError } from "../../core/errors.js";
import { bytesIn, type Buffer } from "../../compiler/lower/index.js";
import { messageOf, type OpenedDevice } from "./adapter.js";
import { Batch, OutOfMemory, type Health, type Outcome } from "./batch.js";
import { LEAST_BUDGET, mostBudgetFor } from "./budget.js";
import { inWholeWords } from "./narrow.js";
import { poller } from "./polling.js";
import { Pool } from "./pool.js";
import type { Driver } from "./queue.js";
import { Watchdog } from "./watchdog.js";

/** A pooled buffer. It may be larger than was asked for, and starts out with whatever was left in it. */
export interface Allocation {
  readonly id: number;
  readonly buffer: GPUBuffer;
  readonly bytes: number;
  /** That of the call whose result it holds. */
  outcome: Outcome | undefined;
  health: Health;
}

// The values of GPUBufferUsage and GPUMapMode, which are not globals in Node.
const [MAP_READ, COPY_SRC, COPY_DST, UNIFORM, STORAGE] = [0x1, 0x4, 0x8, 0x40, 0x80];
export const FOR_KERNELS = STORAGE | UNIFORM | COPY_SRC | COPY_DST;
const FOR_READING = MAP_READ | COPY_DST;

/** A submit costs tens of microseconds, so calls share one until the device would have this much to do. */
const MICROS_PER_SUBMIT = 150;

/** A buffer this large may not fit. */
const LARGE_BYTES = 2 ** 24;

/** The size of the buffer that holds `bytes`: one of four to each doubling, so that near sizes share a pool. */
export function roomFor(bytes: number): number {
  const grain = Math.max(256, 2 ** (Math.floor(Math.log2(bytes)) - 2));
  return Math.ceil(bytes / grain) * grain;
}

const newPool = (): Pool<number, Allocation> => new Pool(Infinity, ({ buffer }) => buffer.destroy());

export class Gpu implements Driver<Allocation> {
  readonly adapter: GPUAdapter;
  readonly device: GPUDevice;
  readonly language: ReadonlySet<string>;
  readonly watchdog = new Watchdog(() => this.submit());
  /** WebGPU does not tell its memory, so this starts low. */
  budgetBytes = LEAST_BUDGET;
  /** Why the device was lost, if it was. */
  lost: string | undefined;

  readonly #maxBytes: number;
  /** Lowered whenever the device runs out of memory. */
  #mostBudgetBytes: number;
  readonly #waitFor: ReturnType<typeof poller>;
  /** Scratch buffers are kept apart from results, so that a call meets the same ones, and bind groups, each time. */
  readonly #pools = { results: newPool(), scratch: newPool(), reading: newPool() };
  /** The scratch bytes of the latest call, which stay pooled however many they are. */
  #scratchBytes = 0;
  #made = 0;
  #batch: Batch | undefined;
  /** Resolves once the last batch submitted has settled. */
  #settled: Promise<unknown> = Promise.resolve();
  #call: Outcome | undefined;
  /** The latest call, and the bytes of the buffers that were made for it. */
  #latest: { readonly outcome: Outcome; newBytes: number } | undefined;

  constructor({ adapter, device, language }: OpenedDevice) {
    this.adapter = adapter;
    this.device = device;
    this.language = language;
    const { maxBufferSize, maxStorageBufferBindingSize } = device.limits;
    this.#maxBytes = Math.floor(Math.min(maxBufferSize, maxStorageBufferBindingSize) / 16) * 16;
    this.#mostBudgetBytes = mostBudgetFor(maxBufferSize);
    this.#waitFor = poller(device.queue);
    void device.lost.then(({ reason, message }) => (this.lost = message.trim() || reason));
  }

  /** Starts a call. Until `endCall`, an error of the device fails what `allocate` gives. */
  beginCall(): void {
    if (this.lost !== undefined) throw this.#lossError("so this call did not run");
    this.#call = { sources: [] };
    this.#latest = { outcome: this.#call, newBytes: 0 };
    this.#scratchBytes = 0;
  }

  /** Makes the call fail if the one that computed this input did. */
  dependOn({ outcome, health, bytes }: Allocation): void {
    if (health === "unproven") this.#isolate(bytes);
    if (outcome) this.#call!.sources.push(outcome);
  }

  endCall(): void {
    if (this.batch.micros >= MICROS_PER_SUBMIT) this.submit();
    this.#call = undefined;
  }

  /** Resolves to whether the latest call found no memory, if it asked for enough to be worth waiting for. */
  verdict(): Promise<boolean> | undefined {
    const { outcome, newBytes } = this.#latest!;
    if (newBytes < LARGE_BYTES) return undefined;
    this.submit();
    return this.#settled.then(() => outcome.error instanceof OutOfMemory);
  }

  /** Resolves once the device has its memory back. */
  emptyPools(): Promise<unknown> {
    this.submit();
    this.#trim(0);
    return this.idle();
  }

  raiseBudget(): void {
    this.budgetBytes = Math.min(2 * this.budgetBytes, this.#mostBudgetBytes);
  }

  /** The open batch. Unless it is submitted sooner, it is submitted when the running JavaScript stops. */
  get batch(): Batch {
    return this.#openBatch();
  }

  #openBatch(): Batch {
    if (!this.#batch) {
      this.#batch = new Batch(this.device);
      queueMicrotask(() => this.submit());
    }
    if (this.#call) this.#batch.outcomes.add(this.#call);
    return this.#batch;
  }

  /** Call this before writing or submitting to the device's queue directly: it keeps the order, and catches the errors. */
  handOver(): GPUQueue {
    if (this.#batch && !this.#batch.isEmpty) this.submit();
    this.#openBatch();
    return this.device.queue;
  }

  submit(): void {
    if (!this.#batch) return;
    this.#settled = this.#batch.submit(this.#settled);
    this.#batch = undefined;
    this.watchdog.submitted(() => this.#finished());
    this.#trim();
    void this.#settled.then((isOutOfMemory) => {
      if (!isOutOfMemory) return;
      this.budgetBytes = this.#mostBudgetBytes = Math.max(this.budgetBytes / 2, LEAST_BUDGET);
      this.#trim(0);
    });
  }

  /** A buffer for a result of the call. `release` takes it back. */
  allocate(bytes: number): Allocation {
    const allocation = this.#take(this.#pools.results, bytes, FOR_KERNELS);
    allocation.outcome = this.#call;
    return allocation;
  }

  release(allocation: Allocation): void {
    allocation.outcome = undefined;
    this.#pools.results.give(allocation.bytes, allocation, allocation.bytes);
    this.#trim();
  }

  /** A buffer for use during the call. It may be given back as soon as the commands that use it are encoded. */
  borrow(bytes: number): Allocation {
    const allocation = this.#take(this.#pools.scratch, bytes, FOR_KERNELS);
    this.#scratchBytes += allocation.bytes;
    return allocation;
  }

  giveBack(allocation: Allocation): void {
    this.#pools.scratch.give(allocation.bytes, allocation, allocation.bytes);
  }

  upload(elements: Elements): Allocation {
    // Buffers are released between batches, so no command that is yet to be submitted uses this one.
    const allocation = this.#take(this.#pools.results, elements.byteLength, FOR_KERNELS);
    this.#openBatch();
    writeElements(this.device.queue, allocation, elements);
    return allocation;
  }

  async download(source: Allocation, buffer: Buffer): Promise<Elements> {
    const gone = (): BackendError => this.#lossError("and this array, which only it held, is gone");
    if (this.lost !== undefined) throw gone();
    const bytes = inWholeWords(bytesIn(buffer));
    const staging = this.#take(this.#pools.reading, bytes, FOR_READING);
    this.batch.encoder.copyBufferToBuffer(source.buffer, 0, staging.buffer, 0, bytes);
    const outcome: Outcome = { sources: source.outcome ? [source.outcome] : [] };
    this.batch.outcomes.add(outcome);
    // Reads that are asked for together share a submit.
    await Promise.resolve();
    this.submit();
    const mapping = staging.buffer.mapAsync(MAP_READ, 0, bytes).then(() => undefined, messageOf);
    const [mapError] = await this.#waitFor(Promise.all([mapping, this.#settled]));
    const { error } = outcome;
    if (error || mapError !== undefined) {
      staging.buffer.destroy();
      if (!(await this.isAlive())) throw gone();
      throw error ?? new BackendError(`webgpu: an array could not be read (${mapError}); compute it again`);
    }
    const elements = new ELEMENTS[buffer.dtype](staging.buffer.getMappedRange(0, bytes).slice(0, bytesIn(buffer)));
    staging.buffer.unmap();
    this.#pools.reading.give(staging.bytes, staging, staging.bytes);
    return elements;
  }

  idle(): Promise<unknown> {
    this.submit();
    return this.#finished();
  }

  /** Waits long enough for a loss that has already happened to be known. */
  async isAlive(): Promise<boolean> {
    await this.idle();
    await new Promise((resolve) => setTimeout(resolve, 0));
    return this.lost === undefined;
  }

  #finished(): Promise<unknown> {
    return this.#waitFor(this.device.queue.onSubmittedWorkDone()).catch(() => {});
  }

  #lossError(consequence: string): BackendError {
    return new BackendError(
      `webgpu: the device was lost (${this.lost}), ${consequence}; ` +
        `call useBackend again for a new device, and compute the array afresh`,
    );
  }

  #take(pool: Pool<number, Allocation>, needed: number, usage: number): Allocation {
    if (needed > this.#maxBytes) {
      throw new BackendError(
        `webgpu: an array of ${needed} bytes is over the device's limit of ${this.#maxBytes} bytes for one buffer; ` +
          `work on it in parts, or use the "wasm" backend`,
      );
    }
    const bytes = Math.min(roomFor(needed), this.#maxBytes);
    for (let idle = pool.take(bytes); idle; idle = pool.take(bytes)) {
      if (idle.health === "unproven") this.#isolate(bytes);
      if (idle.health !== "broken") return idle;
      idle.buffer.destroy();
    }
    this.#isolate(bytes);
    const { batch } = this;
    const buffer = this.device.createBuffer({ size: bytes, usage });
    const allocation: Allocation = { id: this.#made++, buffer, bytes, outcome: undefined, health: "unproven" };
    batch.created.push(allocation);
    if (this.#call) this.#latest!.newBytes += bytes;
    return allocation;
  }

  /** Gives a call that uses a large, unproven buffer a batch to itself, so that it fails no other call. */
  #isolate(bytes: number): void {
    if (bytes < LARGE_BYTES) return;
    this.handOver();
    this.batch.micros = Infinity;
  }

  /** Destroying a buffer would fail the commands that use it, unless they have been submitted. */
  #trim(budget = this.budgetBytes): void {
    if (this.#batch) return;
    // A collection releases a little more than the budget at once, and all of it is about to be needed again.
    this.#pools.results.trim(1.25 * budget);
    this.#pools.reading.trim(budget / 8);
    this.#pools.scratch.trim(Math.max(budget / 2, budget && this.#scratchBytes));
  }
}

/** Dawn in Node takes no view of shared memory, as the arrays of the threaded Wasm backend may be. */
export function writeElements(queue: GPUQueue, { buffer }: Allocation, elements: Elements): void {
  const own = elements.buffer instanceof ArrayBuffer ? elements : elements.slice();
  const whole = own.byteLength - (own.byteLength % 4);
  if (whole > 0) queue.writeBuffer(buffer, 0, own.buffer, own.byteOffset, whole);
  if (whole === own.byteLength) return;
  const lastWord = new Uint8Array(4);
  lastWord.set(new Uint8Array(own.buffer, own.byteOffset + whole, own.byteLength - whole));
  queue.writeBuffer(buffer, whole, lastWord);
}
