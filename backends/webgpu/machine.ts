/** One call of a program: each buffer has a fixed place for all of it, so that its bind groups are found again. */
import type { Storage } from "../../core/tensor.js";
import type { Allocation, Gpu } from "../device/gpu.js";
import { interpret, type Machine } from "../device/interpreter.js";
import type { Task } from "../device/queue.js";
import { GpuMemory, type GpuQueue } from "../device/session.js";
import type { Resident } from "../device/storage.js";
import { bytesIn, type Buffer } from "../../compiler/lower/index.js";
import type { Pipeline, Pipelines } from "./pipelines.js";
import { LAUNCH_MICROS } from "./profile.js";
import type { Program } from "./program.js";
import type { Dispatch } from "./wgsl/shader.js";

/** A program whose shaders one device has compiled. */
export interface Linked {
  readonly program: Program;
  readonly pipelines: Pipelines;
  readonly built: ReadonlyMap<Dispatch, Pipeline>;
}

/** A long loop is submitted in stretches of about this much work, which keeps the device busy and memory bounded. */
const MICROS_PER_STRETCH = 10_000;

export class SlotMachine extends GpuMemory implements Machine<Dispatch, Allocation> {
  readonly #linked: Linked;
  readonly #results = new Map<Buffer, Resident<Allocation>>();
  readonly #slots: Allocation[] = [];
  /** A guess at the device's time for all that has been launched. */
  #micros = 0;
  #lastStretch: Promise<unknown> | undefined;

  constructor(linked: Linked, queue: GpuQueue, gpu: Gpu) {
    super(queue, gpu);
    this.#linked = linked;
  }

  *run(inputs: readonly Storage[]): Task<readonly Storage[]> {
    const [{ gpu, queue }, { program }] = [this, this.#linked];
    gpu.beginCall();
    try {
      for (const result of program.results)
        this.#results.set(result, queue.adopt(gpu.allocate(bytesIn(result)), result));
      for (const bytes of program.slots.bytes) this.#slots.push(gpu.borrow(bytes));
      return yield* interpret(this, program, inputs);
    } finally {
      // In reverse, so that the next call borrows the same buffers for the same slots.
      for (const slot of this.#slots.toReversed()) gpu.giveBack(slot);
      gpu.endCall();
    }
  }

  allocate(buffer: Buffer): Allocation {
    return this.#results.get(buffer)?.handle ?? this.#slots[this.#linked.program.slots.slotOf.get(buffer)!];
  }

  free(): void {}

  adopt(_: Allocation, buffer: Buffer): Storage {
    return this.#results.get(buffer)!;
  }

  launch(dispatch: Dispatch, bindings: readonly Allocation[]): void {
    const pipeline = this.#linked.built.get(dispatch)!;
    const [{ gpu }, { pipelines }] = [this, this.#linked];
    const { grid, load, gate, isDivisible } = dispatch;
    gpu.watchdog.launch({ load, rows: grid[1], mayBeSkipped: gate !== undefined }, (first, count) => {
      if (isDivisible) pipelines.setFirstRow(first);
      const { pass } = gpu.batch;
      pass.setPipeline(pipeline.compiled);
      pass.setBindGroup(0, pipelines.bindGroup(pipeline, bindings));
      pass.dispatchWorkgroups(grid[0], count);
    });
    gpu.batch.micros += LAUNCH_MICROS + load;
    this.#micros += LAUNCH_MICROS + load;
  }

  /** At most two stretches are in flight. */
  *pace(iteration: Task<void>): Task<void> {
    const stretch = Math.floor(this.#micros / MICROS_PER_STRETCH);
    yield* iteration;
    if (Math.floor(this.#micros / MICROS_PER_STRETCH) === stretch) return;
    const earlier = this.#lastStretch;
    this.#lastStretch = this.gpu.idle();
    if (earlier) yield earlier;
  }
}
