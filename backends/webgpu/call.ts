/** One call of a program: it finds its buffers, and encodes its commands. */
import type { Elements } from "../../core/dtype.js";
import { HostStorage, type Storage } from "../../core/tensor.js";
import { writeElements, type Allocation, type Gpu } from "../device/gpu.js";
import type { Task } from "../device/queue.js";
import { bringInput, type GpuQueue } from "../device/session.js";
import { bytesIn, type Buffer } from "../lower/index.js";
import type { Command, GatedLoopCommand, HostCommand } from "./command.js";
import type { Pipeline, Pipelines } from "./pipelines.js";
import type { Program } from "./program.js";
import type { Dispatch } from "./wgsl/shader.js";

/** A program whose shaders one device has compiled. */
export interface Linked {
  readonly program: Program;
  readonly pipelines: Pipelines;
  readonly launches: ReadonlyMap<Dispatch, { readonly pipeline: Pipeline; readonly places: readonly number[] }>;
}

/** A long loop is submitted in stretches of about this much work, which keeps the device busy and memory bounded. */
const MICROS_PER_STRETCH = 10_000;
/** A gated loop first reads its gate after this many turns. It then runs twice as far each time, while that is cheap. */
const FIRST_TURNS = 8;
const MOST_LAUNCHES_AHEAD = 2048;

const EMPTY = new HostStorage(new Float32Array(0));

export class Call {
  readonly #linked: Linked;
  readonly #gpu: Gpu;
  /** In the order of the program's places. */
  readonly #allocations: Allocation[] = [];
  /** The values that the CPU can have as they are: the inputs, and what it has computed or fetched. */
  readonly #values = new Map<Buffer, Storage>();
  /** A guess at the device's time for all that has been launched. */
  #micros = 0;
  #launches = 0;
  #lastStretch: Promise<unknown> | undefined;

  constructor(linked: Linked, gpu: Gpu) {
    this.#linked = linked;
    this.#gpu = gpu;
  }

  *run(queue: GpuQueue, inputs: readonly Storage[]): Task<Storage[]> {
    const { plan, commands, deviceInputs, results, scratchBytes, places } = this.#linked.program;
    const [gpu, allocations, values] = [this.#gpu, this.#allocations, this.#values];
    gpu.beginCall();
    try {
      plan.inputs.forEach((input, i) => input && values.set(input, inputs[i]));
      for (const i of deviceInputs) allocations.push(yield* bringInput(queue, gpu, inputs[i], plan.inputs[i]!));
      const residents = results.map((result) => queue.adopt(gpu.allocate(bytesIn(result)), result));
      for (const { handle } of residents) allocations.push(handle);
      for (const bytes of scratchBytes) allocations.push(gpu.borrow(bytes));
      yield* this.#perform(commands);
      return plan.outputs.map((output) =>
        output ? (values.get(output) ?? residents[places.get(output)! - deviceInputs.length]) : EMPTY,
      );
    } finally {
      // In reverse, so that the next call borrows the same buffers for the same places.
      while (allocations.length > deviceInputs.length + results.length) gpu.giveBack(allocations.pop()!);
      gpu.endCall();
    }
  }

  *#perform(commands: readonly Command[]): Task<void> {
    for (const command of commands) {
      switch (command.kind) {
        case "dispatch":
          this.#launch(command);
          break;
        case "host":
          yield* this.#runOnHost(command);
          break;
        case "repeat":
          for (let turn = 0; turn < command.count; turn++) yield* this.#turn(command.body);
          break;
        case "while":
          for (
            yield* this.#perform(command.test);
            yield* this.#isSet(command.flag);
            yield* this.#perform(command.test)
          ) {
            yield* this.#turn(command.body);
          }
          break;
        case "gatedLoop":
          yield* this.#runGated(command);
          break;
        case "branch":
          yield* this.#perform((yield* this.#isSet(command.flag)) ? command.onTrue : command.onFalse);
      }
    }
  }

  #launch(dispatch: Dispatch): void {
    const { pipeline, places } = this.#linked.launches.get(dispatch)!;
    const { batch } = this.#gpu;
    const { pass } = batch;
    pass.setPipeline(pipeline.compiled);
    pass.setBindGroup(0, this.#linked.pipelines.bindGroup(pipeline, this.#allocations, places));
    pass.dispatchWorkgroups(dispatch.grid[0], dispatch.grid[1]);
    batch.micros += dispatch.micros;
    this.#micros += dispatch.micros;
    this.#launches += 1;
    for (const buffer of dispatch.written) this.#values.delete(buffer);
  }

  /** One turn of a loop. At most two stretches are in flight. */
  *#turn(body: readonly Command[]): Task<void> {
    const stretch = Math.floor(this.#micros / MICROS_PER_STRETCH);
    yield* this.#perform(body);
    if (Math.floor(this.#micros / MICROS_PER_STRETCH) === stretch) return;
    const earlier = this.#lastStretch;
    this.#lastStretch = this.#gpu.idle();
    if (earlier) yield earlier;
  }

  *#runGated({ gate, body }: GatedLoopCommand): Task<void> {
    let turns = FIRST_TURNS;
    do {
      const before = this.#launches;
      for (let turn = 0; turn < turns; turn++) yield* this.#turn(body);
      if (2 * (this.#launches - before) <= MOST_LAUNCHES_AHEAD) turns *= 2;
    } while (yield* this.#isSet(gate));
  }

  *#runOnHost(command: HostCommand): Task<void> {
    const results = command.compiled.run(yield* this.#fetch(command.reads));
    command.writes.forEach((buffer, i) => this.#values.set(buffer, new HostStorage(results[i])));
    for (const buffer of this.#linked.program.uploads.get(command)!) {
      writeElements(this.#gpu.handOver(), this.#allocationOf(buffer), results[command.writes.indexOf(buffer)]);
    }
  }

  *#isSet(flag: Buffer): Task<boolean> {
    const [elements] = yield* this.#fetch([flag]);
    return elements[0] !== 0;
  }

  /** The buffers' elements, which are borrowed. */
  *#fetch(buffers: readonly Buffer[]): Task<Elements[]> {
    const missing = buffers.filter((buffer) => !this.#values.get(buffer)?.peek());
    const load = async (buffer: Buffer): Promise<unknown> =>
      this.#values.get(buffer)?.load() ??
      this.#values.set(buffer, new HostStorage(await this.#gpu.download(this.#allocationOf(buffer), buffer)));
    if (missing.length > 0) yield Promise.all(missing.map(load));
    return buffers.map((buffer) => this.#values.get(buffer)!.peek()!);
  }

  #allocationOf(buffer: Buffer): Allocation {
    return this.#allocations[this.#linked.program.places.get(buffer)!];
  }
}
