/** Runs a GPU backend's commands, and moves values between the CPU and the device. It waits only for one to come back. */
import { allocate, type AnyDType, type Elements } from "../../core/dtype.js";
import { HostStorage, type Storage } from "../../core/tensor.js";
import type { Buffer, Plan } from "../../compiler/lower/index.js";
import type { Block, Command, GatedLoop, HostCommand, Launch, Repeat } from "./command.js";
import type { Task } from "./queue.js";

/** A gated loop first reads its flag after this many iterations. It then runs twice as far each time, while that is cheap. */
const FIRST_ITERATIONS = 8;
const MOST_LAUNCHES_AHEAD = 2048;

export interface DeviceProgram<Kernel> extends Omit<Plan, "steps"> {
  readonly outputTypes: readonly AnyDType[];
  readonly body: Block<Kernel>;
  /** What to upload at the start, or right after a CPU command. Anything else goes up when it is first needed. */
  readonly uploads?: ReadonlyMap<"start" | HostCommand, readonly Buffer[]>;
}

/** A device's memory. */
export interface Memory<Handle> {
  /** A handle that will be adopted if `isResult`, and otherwise freed. */
  allocate(buffer: Buffer, isResult: boolean): Handle;
  free(handle: Handle): void;
  adopt(handle: Handle, buffer: Buffer): Storage;
  /** An argument, which is uploaded only once, and is neither written to nor freed. */
  bring(storage: Storage, buffer: Buffer): Task<Handle>;
  write(handle: Handle, elements: Elements, buffer: Buffer): void;
  read(handle: Handle, buffer: Buffer): Elements | Promise<Elements>;
  /** Sees both handles as rows like `row`, and copies one. */
  copy(from: Handle, fromRow: number, to: Handle, toRow: number, row: Buffer): void;
}

export interface Machine<Kernel, Handle> extends Memory<Handle> {
  launch(kernel: Kernel, reads: readonly Handle[], writes: readonly Handle[]): void;
  /** Runs one iteration of a loop, and may then wait, so that the CPU does not get too far ahead. */
  pace?(iteration: Task<void>): Task<void>;
}

class Call<Kernel, Handle> {
  readonly #machine: Machine<Kernel, Handle>;
  readonly #program: DeviceProgram<Kernel>;
  readonly #arguments: ReadonlySet<Storage>;
  readonly #results: ReadonlySet<Buffer | undefined>;
  /** The memory that this call has taken for each buffer. */
  readonly #owned = new Map<Buffer, Handle>();
  /** A buffer's present value is an argument or came by way of the CPU, or is on the device, or both. */
  readonly #storages = new Map<Buffer, Storage>();
  readonly #onDevice = new Map<Buffer, Handle>();
  #launches = 0;

  constructor(machine: Machine<Kernel, Handle>, program: DeviceProgram<Kernel>, inputs: readonly Storage[]) {
    this.#machine = machine;
    this.#program = program;
    this.#arguments = new Set(inputs);
    this.#results = new Set(program.outputs);
    program.inputs.forEach((buffer, i) => buffer && this.#storages.set(buffer, inputs[i]));
  }

  *run(): Task<readonly Storage[]> {
    const { body, outputs, outputTypes, uploads } = this.#program;
    try {
      yield* this.#upload(uploads?.get("start") ?? []);
      yield* this.#block(body);
      return outputs.map((buffer, i) => (buffer ? this.#result(buffer) : new HostStorage(allocate(outputTypes[i], 0))));
    } finally {
      for (const handle of this.#owned.values()) this.#machine.free(handle);
    }
  }

  #result(buffer: Buffer): Storage {
    if (!this.#storages.has(buffer)) {
      this.#storages.set(buffer, this.#machine.adopt(this.#own(buffer), buffer));
      this.#owned.delete(buffer);
    }
    return this.#storages.get(buffer)!;
  }

  *#block(block: Block<Kernel>): Task<void> {
    for (const command of block) yield* this.#execute(command);
  }

  *#execute(command: Command<Kernel>): Task<void> {
    switch (command.kind) {
      case "launch":
        return yield* this.#launch(command);
      case "host":
        return yield* this.#runOnHost(command);
      case "copy":
        return this.#copy(command.from, command.to);
      case "free":
        return command.buffers.forEach((buffer) => this.#free(buffer));
      case "repeat":
        for (let i = 0; i < command.count; i++) yield* this.#paced(this.#iteration(command, i));
        return;
      case "gatedLoop":
        return yield* this.#runGated(command);
      case "branch":
        return yield* this.#block((yield* this.#holds(command.flag)) ? command.onTrue : command.onFalse);
      case "while":
        for (;;) {
          yield* this.#block(command.test);
          if (!(yield* this.#holds(command.flag))) return;
          yield* this.#paced(this.#block(command.body));
        }
    }
  }

  *#launch({ kernel, reads, writes, updates }: Launch<Kernel>): Task<void> {
    yield* this.#upload(updates ? [...reads, ...writes] : reads);
    const sources = reads.map((buffer) => this.#readable(buffer));
    const targets = writes.map((buffer) => {
      const [before, target] = [this.#readable(buffer), this.#writable(buffer)];
      if (updates && before !== target) this.#machine.copy(before, 0, target, 0, buffer);
      return target;
    });
    this.#machine.launch(kernel, sources, targets);
    this.#launches += 1;
  }

  *#runOnHost(command: HostCommand): Task<void> {
    const results = command.compiled().run(yield* this.#fetch(command.reads));
    command.writes.forEach((buffer, i) => this.#assign(buffer, new HostStorage(results[i])));
    yield* this.#upload(this.#program.uploads?.get(command) ?? []);
  }

  #copy(from: Buffer, to: Buffer): void {
    const storage = this.#storages.get(from);
    if (storage) this.#assign(to, storage);
    else this.#machine.copy(this.#readable(from), 0, this.#writable(to), 0, from);
  }

  *#iteration({ count, reverse, reads, body, writes }: Repeat<Kernel>, i: number): Task<void> {
    const position = reverse ? count - 1 - i : i;
    for (const { stack, row } of reads) {
      yield* this.#upload([stack]);
      this.#machine.copy(this.#readable(stack), position, this.#writable(row), 0, row);
    }
    yield* this.#block(body);
    for (const { stack, row } of writes) {
      yield* this.#upload([row]);
      this.#machine.copy(this.#readable(row), 0, this.#writable(stack), position, row);
    }
  }

  *#runGated({ flag, body }: GatedLoop<Kernel>): Task<void> {
    let iterations = FIRST_ITERATIONS;
    do {
      const before = this.#launches;
      for (let i = 0; i < iterations; i++) yield* this.#paced(this.#block(body));
      if (2 * (this.#launches - before) <= MOST_LAUNCHES_AHEAD) iterations *= 2;
    } while (yield* this.#holds(flag));
  }

  #paced(iteration: Task<void>): Task<void> {
    return this.#machine.pace?.(iteration) ?? iteration;
  }

  *#holds(flag: Buffer): Task<boolean> {
    const [elements] = yield* this.#fetch([flag]);
    return elements[0] !== 0;
  }

  /** The buffers' elements, which are borrowed. They are asked for together, and so share a submit. */
  *#fetch(buffers: readonly Buffer[]): Task<Elements[]> {
    const waits = buffers.flatMap((buffer) => {
      const storage = this.#storages.get(buffer);
      if (storage) return storage.peek() ? [] : [storage.load()];
      const keep = (elements: Elements): void => void this.#storages.set(buffer, new HostStorage(elements));
      const read = this.#machine.read(this.#readable(buffer), buffer);
      if (read instanceof Promise) return [read.then(keep)];
      keep(read);
      return [];
    });
    if (waits.length > 0) yield Promise.all(waits);
    return buffers.map((buffer) => this.#storages.get(buffer)!.peek()!);
  }

  /** Gives the device those of the buffers' values that it lacks. */
  *#upload(buffers: readonly Buffer[]): Task<void> {
    for (const buffer of buffers) {
      const storage = !this.#onDevice.has(buffer) && this.#storages.get(buffer);
      if (!storage) continue;
      const isArgument = this.#arguments.has(storage);
      this.#onDevice.set(buffer, isArgument ? yield* this.#machine.bring(storage, buffer) : this.#own(buffer));
      if (!isArgument) this.#machine.write(this.#own(buffer), storage.peek()!, buffer);
    }
  }

  #readable(buffer: Buffer): Handle {
    return this.#onDevice.get(buffer) ?? this.#own(buffer);
  }

  #writable(buffer: Buffer): Handle {
    this.#storages.delete(buffer);
    this.#onDevice.set(buffer, this.#own(buffer));
    return this.#own(buffer);
  }

  #assign(buffer: Buffer, storage: Storage): void {
    this.#storages.set(buffer, storage);
    this.#onDevice.delete(buffer);
  }

  #own(buffer: Buffer): Handle {
    if (!this.#owned.has(buffer)) this.#owned.set(buffer, this.#machine.allocate(buffer, this.#results.has(buffer)));
    return this.#owned.get(buffer)!;
  }

  #free(buffer: Buffer): void {
    if (this.#owned.has(buffer)) this.#machine.free(this.#owned.get(buffer)!);
    for (const places of [this.#owned, this.#storages, this.#onDevice]) places.delete(buffer);
  }
}

export const interpret = <Kernel, Handle>(
  machine: Machine<Kernel, Handle>,
  program: DeviceProgram<Kernel>,
  inputs: readonly Storage[],
): Task<readonly Storage[]> => new Call(machine, program, inputs).run();
