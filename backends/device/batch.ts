/** The WebGPU commands of one submit, and the errors that they raise. WebGPU itself would only log those, and give zeros. */
import { BackendError } from "../../core/errors.js";

/** Whether a call worked. It is known once the batches that hold the call have settled. */
export interface Outcome {
  error?: BackendError | undefined;
  /** The outcomes of the calls that computed its inputs. Emptied on settling, so that no chain of calls is kept. */
  readonly sources: Outcome[];
}

export class OutOfMemory extends BackendError {
  constructor({ message }: GPUError) {
    super(`webgpu: the device ran out of memory (${message.trim()}); hold fewer arrays at once, or use smaller ones`);
  }
}

const refused = ({ message }: GPUError): BackendError =>
  new BackendError(`webgpu: the device refused a command (${message.trim()}); try again, or use the "wasm" backend`);

/** WebGPU hands out a buffer at once, and says only later if there was no memory for it. */
export type Health = "unproven" | "sound" | "broken";

export class Batch {
  readonly outcomes = new Set<Outcome>();
  /** The buffers made during the batch. If it fails, they may not exist. */
  readonly created: { health: Health }[] = [];
  /** A guess at how long the device will take over the batch. */
  micros = 0;
  readonly #device: GPUDevice;
  #encoder: GPUCommandEncoder | undefined;
  #pass: GPUComputePassEncoder | undefined;

  /** From now until `submit`, the device's errors are this batch's. */
  constructor(device: GPUDevice) {
    this.#device = device;
    device.pushErrorScope("validation");
    device.pushErrorScope("out-of-memory");
  }

  get isEmpty(): boolean {
    return this.#encoder === undefined;
  }

  get pass(): GPUComputePassEncoder {
    return (this.#pass ??= this.encoder.beginComputePass());
  }

  /** The encoder, with no pass open. */
  get encoder(): GPUCommandEncoder {
    this.#pass?.end();
    this.#pass = undefined;
    return (this.#encoder ??= this.#device.createCommandEncoder());
  }

  /** Resolves to whether memory ran out, once `earlier` batches and this one have settled their outcomes. */
  async submit(earlier: Promise<unknown>): Promise<boolean> {
    if (!this.isEmpty) this.#device.queue.submit([this.encoder.finish()]);
    // Some implementations reject once the device is lost, which is reported by other means.
    const pop = (): Promise<GPUError | null> => this.#device.popErrorScope().catch(() => null);
    const [memory, validation] = await Promise.all([pop(), pop(), earlier]);
    const error = memory ? new OutOfMemory(memory) : validation ? refused(validation) : undefined;
    for (const buffer of this.created) buffer.health = error ? "broken" : "sound";
    for (const outcome of this.outcomes) {
      const inherited = outcome.sources.splice(0).find((source) => source.error);
      outcome.error ??= inherited?.error ?? error;
    }
    return memory !== null;
  }
}
