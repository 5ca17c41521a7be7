/** Runs a program's instructions on any mode's memory. It waits only where a value has to come back to the CPU. */
import { allocate, type Elements } from "../../../core/dtype.js";
import { HostStorage, type Storage } from "../../../core/tensor.js";
import { elementsOf, type Task } from "../../device/queue.js";
import type { Buffer } from "../../lower/index.js";
import { wordsIn, type DeviceBuffer, type KernelSource } from "../emit/index.js";
import type { Block, Instruction, Program } from "../program.js";

export type Run = (program: Program, inputs: readonly Storage[]) => readonly Storage[];

/** One mode's memory and kernels. Places and counts are in 4-byte words. */
export interface Machine<Handle> {
  /** A handle that will be adopted if `isResult`, and otherwise freed. */
  allocate(buffer: DeviceBuffer, isResult: boolean): Handle;
  free(handle: Handle): void;
  adopt(handle: Handle, buffer: Buffer): Storage;
  /** An argument, which is uploaded only once, and is neither written to nor freed. */
  bring(storage: Storage, buffer: Buffer): Task<Handle>;
  write(handle: Handle, elements: Elements, buffer: Buffer): void;
  read(handle: Handle, buffer: Buffer): Task<Elements>;
  copy(from: Handle, fromStart: number, to: Handle, toStart: number, count: number): void;
  launch(kernel: KernelSource, reads: readonly Handle[], target: Handle): void;
}

class Call<Handle> {
  readonly #machine: Machine<Handle>;
  readonly #program: Program;
  readonly #arguments: ReadonlySet<Storage>;
  readonly #results: ReadonlySet<Buffer | undefined>;
  /** The memory that this call has taken for each buffer. */
  readonly #handles = new Map<Buffer, Handle>();
  /** The buffers whose value is an argument or came from the CPU, and those of them that have it in their handle too. */
  readonly #storages = new Map<Buffer, Storage>();
  readonly #uploaded = new Set<Buffer>();

  constructor(machine: Machine<Handle>, program: Program, inputs: readonly Storage[]) {
    this.#machine = machine;
    this.#program = program;
    this.#arguments = new Set(inputs);
    this.#results = new Set(program.outputs);
    program.inputs.forEach((buffer, i) => buffer && this.#storages.set(buffer, inputs[i]));
  }

  *run(): Task<readonly Storage[]> {
    try {
      yield* this.#block(this.#program.body);
      const { outputs, outputTypes } = this.#program;
      return outputs.map((buffer, i) => (buffer ? this.#result(buffer) : new HostStorage(allocate(outputTypes[i], 0))));
    } finally {
      for (const handle of this.#handles.values()) this.#machine.free(handle);
    }
  }

  #result(buffer: Buffer): Storage {
    if (!this.#storages.has(buffer)) {
      this.#storages.set(buffer, this.#machine.adopt(this.#handles.get(buffer)!, buffer));
      this.#handles.delete(buffer);
    }
    return this.#storages.get(buffer)!;
  }

  *#block(block: Block): Task<void> {
    for (const instruction of block) {
      yield* this.#execute(instruction);
      for (const buffer of instruction.frees) this.#free(buffer);
    }
  }

  *#execute(instruction: Instruction): Task<void> {
    switch (instruction.kind) {
      case "launch":
        return yield* this.#launch(instruction.kernel);
      case "copy":
        return this.#copy(instruction.from, instruction.to);
      case "host": {
        const inputs: Storage[] = [];
        for (const buffer of instruction.reads) inputs.push(yield* this.#onHost(buffer));
        const results = instruction.plan().run(inputs.map((input) => input.peek()!));
        return instruction.writes.forEach((buffer, i) => this.#assign(buffer, new HostStorage(results[i])));
      }
      case "repeat":
        return yield* this.#repeat(instruction);
      case "branch":
        return yield* this.#block((yield* this.#holds(instruction.flag)) ? instruction.onTrue : instruction.onFalse);
      case "while":
        for (;;) {
          yield* this.#block(instruction.test);
          if (!(yield* this.#holds(instruction.flag))) return;
          yield* this.#block(instruction.body);
        }
    }
  }

  *#launch(kernel: KernelSource): Task<void> {
    const reads: Handle[] = [];
    for (const buffer of kernel.reads) reads.push(yield* this.#readable(buffer));
    const before = kernel.writes === "all" ? undefined : yield* this.#readable(kernel.target);
    const target = this.#writable(kernel.target);
    if (before && before !== target) this.#machine.copy(before, 0, target, 0, this.#wordsIn(kernel.target));
    this.#machine.launch(kernel, reads, target);
  }

  #copy(from: Buffer, to: Buffer): void {
    const storage = this.#storages.get(from);
    if (storage) this.#assign(to, storage);
    else this.#machine.copy(this.#handles.get(from)!, 0, this.#writable(to), 0, this.#wordsIn(from));
  }

  *#repeat({ count, reverse, reads, body, writes }: Instruction & { kind: "repeat" }): Task<void> {
    for (let turn = 0; turn < count; turn++) {
      const position = reverse ? count - 1 - turn : turn;
      for (const { stack, row } of reads) {
        const words = this.#wordsIn(row);
        this.#machine.copy(yield* this.#readable(stack), position * words, this.#writable(row), 0, words);
      }
      yield* this.#block(body);
      for (const { stack, row } of writes) {
        const words = this.#wordsIn(row);
        this.#machine.copy(yield* this.#readable(row), 0, this.#writable(stack), position * words, words);
      }
    }
  }

  *#holds(flag: Buffer): Task<boolean> {
    return (yield* this.#onHost(flag)).peek()![0] !== 0;
  }

  /** A storage that can be peeked at. */
  *#onHost(buffer: Buffer): Task<Storage> {
    if (!this.#storages.has(buffer)) {
      this.#storages.set(buffer, new HostStorage(yield* this.#machine.read(this.#handles.get(buffer)!, buffer)));
      this.#uploaded.add(buffer);
    }
    const storage = this.#storages.get(buffer)!;
    yield* elementsOf(storage);
    return storage;
  }

  *#readable(buffer: Buffer): Task<Handle> {
    const storage = this.#storages.get(buffer);
    if (storage && !this.#uploaded.has(buffer)) {
      if (this.#arguments.has(storage)) return yield* this.#machine.bring(storage, buffer);
      this.#machine.write(this.#handleOf(buffer), storage.peek()!, buffer);
      this.#uploaded.add(buffer);
    }
    return this.#handles.get(buffer)!;
  }

  #writable(buffer: Buffer): Handle {
    this.#storages.delete(buffer);
    return this.#handleOf(buffer);
  }

  #assign(buffer: Buffer, storage: Storage): void {
    this.#storages.set(buffer, storage);
    this.#uploaded.delete(buffer);
  }

  #handleOf(buffer: Buffer): Handle {
    if (!this.#handles.has(buffer))
      this.#handles.set(buffer, this.#machine.allocate(buffer, this.#results.has(buffer)));
    return this.#handles.get(buffer)!;
  }

  #free(buffer: Buffer): void {
    if (this.#handles.has(buffer)) this.#machine.free(this.#handles.get(buffer)!);
    this.#handles.delete(buffer);
    this.#storages.delete(buffer);
  }

  #wordsIn(buffer: Buffer): number {
    return wordsIn(this.#program.dialect, buffer);
  }
}

export const interpret = <Handle>(
  machine: Machine<Handle>,
  program: Program,
  inputs: readonly Storage[],
): Task<readonly Storage[]> => new Call(machine, program, inputs).run();
