/** Runs compiled programs. The heap is only ever a copy: each array belongs to a typed array that the collector sees. */
import { allocate } from "../../../core/dtype.js";
import { BackendError } from "../../../core/errors.js";
import { HostStorage, type Storage } from "../../../core/tensor.js";
import { bytesIn } from "../../lower/index.js";
import type { Program } from "../program/compile.js";
import { WORKSPACE_SLOT, type Port } from "../program/layout.js";
import { Heap, type Block } from "./heap.js";
import { Pool, type Published } from "./pool.js";
import { Residents } from "./residents.js";
import { HOST_IMPORTS, type Platform } from "./worker.js";

type Exports = Readonly<Record<number, (thread: number) => void>>;

/** What one call holds in the heap. */
interface Holdings {
  readonly workspace: Block | undefined;
  /** One for each of the program's large results. */
  readonly results: readonly Block[];
}

const NOTHING: Holdings = { workspace: undefined, results: [] };
const EMPTY = new HostStorage(allocate("float32", 0));
const showBytes = (bytes: number): string => `${(bytes / 2 ** 30).toFixed(2)} GiB (${bytes} bytes)`;

/** A program, instantiated on one machine. */
export interface Loaded {
  readonly machine: Machine;
  readonly program: Program;
  readonly id: number;
  readonly exports: Exports;
}

export class Machine {
  readonly threads: number;
  readonly #heap: Heap;
  readonly #residents: Residents;
  readonly #pool: Pool;
  readonly #imports: WebAssembly.Imports;
  #loads = 0;
  #running: { readonly loaded: Loaded; readonly workspace: Block; published?: Published } | undefined;

  constructor(platform: Platform) {
    this.threads = platform.threads;
    this.#heap = new Heap(this.threads > 1);
    this.#residents = new Residents(this.#heap);
    this.#pool = new Pool(platform, this.#heap.memory);
    const parallel = (task: number, tiles: number): void => this.#parallel(task, tiles);
    this.#imports = { env: { ...HOST_IMPORTS, memory: this.#heap.memory, parallel } };
  }

  load(program: Program): Loaded {
    const { exports } = new WebAssembly.Instance(new WebAssembly.Module(program.bytes), this.#imports);
    return { machine: this, program, id: ++this.#loads, exports: exports as unknown as Exports };
  }

  run(loaded: Loaded, inputs: readonly Storage[]): Storage[] {
    const { program, exports } = loaded;
    const { layout } = program;
    const heap = this.#heap;
    const holdings = program.heapBytes === 0 ? NOTHING : this.#hold(program, inputs);
    const { workspace } = holdings;
    const results: Storage[] = [];
    try {
      for (const { buffer, address, index } of layout.smallInputs)
        heap.write(address, buffer.dtype, inputs[index].peek()!);
      if (workspace) this.#running = { loaded, workspace };
      exports[program.main](0);
      for (const { buffer, address } of layout.smallResults) results.push(this.#copyOut(buffer, address));
      layout.largeResults.forEach(({ buffer }, i) => results.push(this.#copyOut(buffer, holdings.results[i].address)));
    } catch (error) {
      this.#release(holdings);
      throw error;
    }
    this.#running = undefined;
    if (workspace) heap.free(workspace);
    holdings.results.forEach((block, i) => this.#residents.admit(results[layout.smallResults.length + i], block));
    return layout.outputs.map(({ from, index }) =>
      from === "result" ? results[index] : from === "input" ? inputs[index] : EMPTY,
    );
  }

  /** Ends its workers. */
  stop(): void {
    this.#pool.stop();
  }

  #copyOut(buffer: Port["buffer"], address: number): Storage {
    try {
      return new HostStorage(this.#heap.read(address, buffer.dtype, buffer.size));
    } catch (cause) {
      throw new BackendError(
        `wasm: no memory is left for a result of ${showBytes(bytesIn(buffer))}; hold fewer arrays, or smaller ones`,
        { cause },
      );
    }
  }

  #hold(program: Program, inputs: readonly Storage[]): Holdings {
    const { heapBytes, layout } = program;
    const { capacity } = this.#heap;
    if (heapBytes <= capacity) {
      if (layout.largeInputs.length + layout.largeResults.length > 0) {
        this.#residents.open(layout.largeInputs.map(({ index }) => inputs[index]));
      }
      const holdings = this.#place(program, inputs) ?? (this.#residents.clear(), this.#place(program, inputs));
      if (holdings) return holdings;
    }
    const limit =
      heapBytes > capacity ? `WebAssembly can address ${showBytes(capacity)}` : "the engine will not give that much";
    throw new BackendError(
      `wasm: this computation needs ${showBytes(heapBytes)} at once, arguments included, and ${limit}; split it into smaller calls`,
    );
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
    this.#release({ workspace, results });
    return undefined;
  }

  #release({ workspace, results }: Holdings): void {
    for (const block of workspace ? [workspace, ...results] : results) this.#heap.free(block);
  }

  #parallel(task: number, tiles: number): void {
    const running = this.#running!;
    const { id, exports, program } = running.loaded;
    if (!running.published) {
      running.published = {
        id,
        address: running.workspace.address + program.moduleOffset,
        bytes: program.bytes.length,
      };
      new Uint8Array(this.#heap.memory.buffer, running.published.address, program.bytes.length).set(program.bytes);
    }
    this.#pool.run(running.published, task, tiles, exports[task]);
  }
}
