/** Runs compiled programs: finds room for their buffers, copies arguments in, and hands results out. */
import { once } from "../../../core/cache.js";
import { allocate, type Elements } from "../../../core/dtype.js";
import { BackendError } from "../../../core/errors.js";
import { HostStorage, type Storage } from "../../../core/tensor.js";
import type { Run } from "../../host/index.js";
import { bytesIn, type Buffer } from "../../../compiler/lower/index.js";
import type { Program } from "../program/compile.js";
import { WORKSPACE_SLOT } from "../program/layout.js";
import { Heap, type Block } from "./heap.js";
import { ModuleCounter } from "./hints.js";
import type { Platform } from "./platform.js";
import { Pool, type Published } from "./pool.js";
import { Residents } from "./residents.js";
import { leastPendingBytes, PendingResult } from "../../host/pending.js";
import { HOST_IMPORTS } from "./worker.js";

/** What a machine runs. It refers to no machine, so that one which is left behind can be collected. */
export interface Source {
  readonly compile: (threads: number) => Program;
  /** About how many operations a run does. */
  readonly work: () => number;
  /** Runs it, on whichever machine is current by then. */
  readonly run: Run;
}

/** A program, instantiated. */
interface Loaded {
  readonly program: Program;
  readonly id: number;
  readonly exports: Readonly<Record<number, (thread: number) => number>>;
  readonly source: Source;
  /** Set once one of its results has had to be computed again. From then on all are saved at once. */
  savesResults: boolean;
}

/** What one call holds in the heap. */
interface Holdings {
  readonly workspace: Block | undefined;
  /** One for each of the program's large results. */
  readonly results: readonly Block[];
}

const EMPTY = new HostStorage(allocate("float32", 0));
const showBytes = (bytes: number): string => `${(bytes / 2 ** 30).toFixed(2)} GiB (${bytes} bytes)`;

export function tooLarge(bytes: number, capacity: number): BackendError {
  const limit =
    bytes > capacity ? `WebAssembly can address ${showBytes(capacity)}` : "the engine will not give that much";
  return new BackendError(
    `wasm: this computation needs ${showBytes(bytes)} at once, arguments included, and ${limit}; ` +
      "split it into smaller calls",
  );
}

function instantiate(
  bytes: Program["bytes"],
  imports: WebAssembly.Imports,
  module?: WebAssembly.Module,
): Loaded["exports"] {
  try {
    return new WebAssembly.Instance(module ?? new WebAssembly.Module(bytes), imports)
      .exports as unknown as Loaded["exports"];
  } catch (cause) {
    const cure = 'it must have SIMD, and where it has none, await useBackend("reference")';
    throw new BackendError(`wasm: the engine refused a module (${String(cause)}); ${cure}`, { cause });
  }
}

export class Machine {
  readonly threads: number;
  readonly #heap: Heap;
  readonly #residents: Residents;
  readonly #pool: Pool;
  readonly #imports: WebAssembly.Imports;
  readonly #loaded = new WeakMap<Source, Loaded>();
  readonly #modules = new ModuleCounter();
  #running: { readonly loaded: Loaded; readonly workspace: Block; published?: Published } | undefined;

  constructor(platform: Platform) {
    this.threads = platform.threads;
    this.#heap = new Heap(this.threads > 1);
    this.#residents = new Residents(this.#heap);
    this.#pool = new Pool(platform, this.#heap.memory);
    const parallel = (task: number, tiles: number, micros: number): void => this.#parallel(task, tiles, micros / 1000);
    this.#imports = { env: { ...HOST_IMPORTS, memory: this.#heap.memory, parallel } };
  }

  /** The size of the Wasm memory, which never shrinks. */
  get memoryBytes(): number {
    return this.#heap.memory.buffer.byteLength;
  }

  run(source: Source, inputs: readonly Storage[]): Storage[] {
    const loaded = this.load(source);
    const { layout, heapBytes } = loaded.program;
    const results = heapBytes === 0 ? this.#execute(loaded, inputs) : this.#runInHeap(loaded, inputs);
    return layout.outputs.map(({ from, index }) =>
      from === "result" ? results[index] : from === "input" ? inputs[index] : EMPTY,
    );
  }

  /** Ends its workers. */
  stop(): void {
    this.#pool.stop();
  }

  /** `module` is the program, if it has been compiled already. */
  load(source: Source, module?: WebAssembly.Module): Loaded {
    const known = this.#loaded.get(source);
    if (known) return known;
    const program = source.compile(this.threads);
    const exports = instantiate(program.bytes, this.#imports, module);
    const loaded = { program, id: this.#modules.add(), exports, source, savesResults: false };
    this.#loaded.set(source, loaded);
    return loaded;
  }

  /** Gives the small results. */
  #execute({ program, exports }: Loaded, inputs: readonly Storage[]): Storage[] {
    const { smallInputs, smallResults } = program.layout;
    for (const { buffer, address, index } of smallInputs)
      this.#heap.write(address, buffer.dtype, inputs[index].peek()!);
    exports[program.main](0);
    return smallResults.map(
      ({ buffer, address }) => new HostStorage(this.#heap.read(address, buffer.dtype, buffer.size)),
    );
  }

  #runInHeap(loaded: Loaded, inputs: readonly Storage[]): Storage[] {
    const { workspace, results: blocks } = this.#hold(loaded.program, inputs);
    this.#running = workspace && { loaded, workspace };
    try {
      const small = this.#execute(loaded, inputs);
      const large = this.#largeResults(loaded, inputs, blocks);
      const ports = loaded.program.layout.largeResults;
      large.forEach((result, i) => this.#residents.admit(result, ports[i].buffer.dtype, blocks[i]));
      return small.concat(large);
    } catch (error) {
      for (const block of blocks) this.#heap.free(block);
      // The program may have written to an argument, and not yet put it back.
      this.#residents.clear();
      throw error;
    } finally {
      this.#running = undefined;
      if (workspace) this.#heap.free(workspace);
    }
  }

  #largeResults(loaded: Loaded, inputs: readonly Storage[], blocks: readonly Block[]): Storage[] {
    const { largeResults } = loaded.program.layout;
    if (largeResults.length === 0) return [];
    const least = leastPendingBytes(inputs, loaded.source.work());
    const kept = [...inputs];
    const again = once(() => {
      loaded.savesResults = true;
      return loaded.source.run(kept);
    });
    return largeResults.map(({ buffer, index }, i) => {
      const read = (): Elements => this.#copyOut(buffer, blocks[i].address);
      if (loaded.savesResults || bytesIn(buffer) < least) return new HostStorage(read());
      return new PendingResult(read, () => again()[index].peek()!);
    });
  }

  #copyOut(buffer: Buffer, address: number): Elements {
    try {
      return this.#heap.read(address, buffer.dtype, buffer.size);
    } catch (cause) {
      const size = showBytes(bytesIn(buffer));
      throw new BackendError(`wasm: no memory is left for a result of ${size}; hold fewer arrays, or smaller ones`, {
        cause,
      });
    }
  }

  #hold(program: Program, inputs: readonly Storage[]): Holdings {
    const { heapBytes, layout } = program;
    const { capacity } = this.#heap;
    if (heapBytes <= capacity) {
      if (layout.largeInputs.length + layout.largeResults.length > 0) {
        this.#residents.open(layout.largeInputs.map(({ index }) => inputs[index]));
      }
      const holdings = this.#place(program, inputs);
      if (holdings) return holdings;
      this.#residents.clear();
      const compacted = this.#place(program, inputs);
      if (compacted) return compacted;
    }
    throw tooLarge(heapBytes, capacity);
  }

  /** Finds room for all that the program keeps in the heap, and tells it where. */
  #place({ layout, workspaceBytes }: Program, inputs: readonly Storage[]): Holdings | undefined {
    const heap = this.#heap;
    for (const { buffer, address, index } of layout.largeInputs) {
      const resident = this.#residents.addressOf(inputs[index], buffer.dtype);
      if (resident === undefined) return undefined;
      heap.writeWord(address, resident);
    }
    const claim = (slot: number, bytes: number): Block | undefined => {
      const block = heap.allocate(bytes);
      if (block) heap.writeWord(slot, block.address);
      return block;
    };
    const workspace = workspaceBytes > 0 ? claim(WORKSPACE_SLOT, workspaceBytes) : undefined;
    const results = layout.largeResults.flatMap(({ buffer, address }) => claim(address, bytesIn(buffer)) ?? []);
    if (results.length === layout.largeResults.length && (workspace || workspaceBytes === 0))
      return { workspace, results };
    for (const block of workspace ? [workspace, ...results] : results) heap.free(block);
    return undefined;
  }

  #parallel(task: number, tiles: number, estimatedMs: number): void {
    const running = this.#running!;
    const { id, exports, program } = running.loaded;
    if (!running.published) {
      const [address, bytes] = [running.workspace.address + program.moduleOffset, program.bytes.length];
      new Uint8Array(this.#heap.memory.buffer, address, bytes).set(program.bytes);
      running.published = { id, address, bytes };
    }
    this.#pool.run({ module: running.published, task, work: exports[task], tiles, estimatedMs });
  }
}
