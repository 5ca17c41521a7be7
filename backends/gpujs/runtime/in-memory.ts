/** The modes that run on this thread, webasm and cpu. Their arrays are typed arrays, and their calls synchronous. */
import { runWhenLoaded } from "../../../core/backend.js";
import type { Elements } from "../../../core/dtype.js";
import { BackendError } from "../../../core/errors.js";
import { HostStorage, type Storage } from "../../../core/tensor.js";
import { launchesIn } from "../../device/command.js";
import { interpret, type Machine } from "../../device/interpreter.js";
import { elementsOf, type Task } from "../../device/queue.js";
import type { Buffer } from "../../../compiler/lower/index.js";
import { DIALECTS, wordsIn, type KernelSource } from "../emit/index.js";
import type { Device, Run } from "../program.js";
import { buildFailure, createKernel, KernelCache, type Library } from "./library.js";
import { fromWords, toWords } from "./words.js";

/** Takes the words of each array that the kernel reads, and gives a new array. Words never change once it has them. */
export type Launch = (reads: readonly Float32Array[]) => Float32Array;

interface Slot {
  readonly length: number;
  words: Float32Array | undefined;
  /** Whether nothing else has seen `words`, so that rows may be written into it. */
  isPrivate: boolean;
}

const holding = (words: Float32Array): Slot => ({ length: words.length, words, isPrivate: false });

function lend(slot: Slot): Float32Array {
  slot.isPrivate = false;
  return slot.words!;
}

class Memory implements Machine<KernelSource, Slot> {
  readonly #kernels: KernelCache<Launch>;
  readonly #arguments = new WeakMap<Storage, Slot>();

  constructor(kernels: KernelCache<Launch>) {
    this.#kernels = kernels;
  }

  allocate(buffer: Buffer): Slot {
    return { length: wordsIn(DIALECTS.cpu, buffer), words: undefined, isPrivate: false };
  }

  free(): void {}

  adopt(slot: Slot, buffer: Buffer): Storage {
    return new HostStorage(fromWords(lend(slot), buffer));
  }

  *bring(storage: Storage, buffer: Buffer): Task<Slot> {
    if (!this.#arguments.has(storage)) {
      // A storage only lends its elements.
      const elements = (yield* elementsOf(storage)).slice();
      this.#arguments.set(storage, holding(toWords(elements, buffer)));
    }
    return this.#arguments.get(storage)!;
  }

  write(slot: Slot, elements: Elements, buffer: Buffer): void {
    Object.assign(slot, holding(toWords(elements, buffer)));
  }

  read(slot: Slot, buffer: Buffer): Elements {
    return fromWords(lend(slot), buffer);
  }

  copy(from: Slot, fromRow: number, to: Slot, toRow: number, row: Buffer): void {
    const count = wordsIn(DIALECTS.cpu, row);
    const words = count === from.length ? lend(from) : from.words!.slice(fromRow * count, (fromRow + 1) * count);
    if (count === to.length) return void Object.assign(to, holding(words));
    if (!to.isPrivate) [to.words, to.isPrivate] = [to.words?.slice() ?? new Float32Array(to.length), true];
    to.words!.set(words, toRow * count);
  }

  launch(kernel: KernelSource, reads: readonly Slot[], [target]: readonly Slot[]): void {
    Object.assign(target, holding(this.#kernels.get(kernel)(reads.map(lend))));
  }
}

export function runInMemory(kernels: KernelCache<Launch>): Device {
  const memory = new Memory(kernels);
  const runNow: Run = (program, inputs) => {
    try {
      // With every input loaded there is nothing to wait for, so the task ends in its first step.
      return interpret(memory, program, inputs).next().value as Storage[];
    } catch (cause) {
      if (!(cause instanceof RangeError)) throw cause;
      const what = `gpujs:${program.dialect.mode}: memory ran out (${cause.message})`;
      throw new BackendError(`${what}; hold fewer arrays at once, or use smaller ones`, { cause });
    }
  };
  return {
    run: (program, inputs) => runWhenLoaded(inputs, program.outputs.length, () => runNow(program, inputs)),
    build: ({ body }) => launchesIn(body).forEach(({ kernel }) => kernels.get(kernel)),
  };
}

function expectEval(): void {
  try {
    // oxlint-disable-next-line typescript/no-implied-eval -- it asks whether gpu.js may do the same
    Function("");
  } catch (cause) {
    throw new BackendError(
      `gpujs:cpu: this host does not compile JavaScript at run time (${String(cause)}); ` +
        `use "wasm" or "reference", or in a page allow 'unsafe-eval'`,
      { cause },
    );
  }
}

/** The cpu mode, in which gpu.js turns a kernel into a JavaScript loop. */
export function javaScriptKernels(library: Library): KernelCache<Launch> {
  expectEval();
  class Kernel extends library.CPUKernel {
    /** In a browser, each kernel would otherwise make a canvas. */
    initCanvas(): void {}
  }
  return new KernelCache<Launch>((source) => {
    const kernel = createKernel(library, "cpu", Kernel, source, { argumentTypes: source.reads.map(() => "Array") });
    try {
      kernel.build(...source.reads.map(() => []));
    } catch (cause) {
      throw buildFailure("cpu", source, cause);
    }
    return (reads) => kernel.run(...reads) as Float32Array;
  });
}
