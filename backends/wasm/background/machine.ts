/**
 * Runs programs on a worker, one at a time, in a memory apart from that of blocking calls. This thread decides where
 * everything lies, and sends copies of the inputs, so nothing that it does later can reach a call in flight.
 */
import { Deferred } from "../../../core/deferred.js";
import { allocate, ELEMENTS } from "../../../core/dtype.js";
import { BackendError } from "../../../core/errors.js";
import { HostStorage, type Storage } from "../../../core/tensor.js";
import { Arena } from "../../../compiler/lower/arena.js";
import { bytesIn } from "../../../compiler/lower/index.js";
import type { Program } from "../program/compile.js";
import { WORKSPACE_SLOT, type Port } from "../program/layout.js";
import { ADDRESS_SPACE, FRAME, HEAP, PAGE } from "../runtime/address-map.js";
import { createMemory, paddedSize, type Block } from "../runtime/heap.js";
import { tooLarge } from "../runtime/machine.js";
import { isNode, type Platform } from "../runtime/platform.js";
import { Pool } from "../runtime/pool.js";
import { ProgramWorker } from "./worker.js";

/** The most bytes held for inputs that the current call does not use. */
const IDLE_BYTES = 2 ** 28;

/** A large input that the worker has. One that a single call has used is taken for a request's own, and goes at the next. */
interface Upload {
  block: Block | undefined;
  uses: number;
}

let modules = 0;

export class BackgroundMachine {
  /** Set once the worker has failed. */
  isBroken = false;
  readonly threads: number;
  readonly #platform: Platform;
  readonly #shared: { readonly memory: WebAssembly.Memory; readonly pool: Pool } | undefined;
  readonly #capacity: number;
  readonly #arena: Arena;
  readonly #ids = new WeakMap<Program, number>();
  readonly #uploads = new WeakMap<Storage, Upload>();
  /** Those that hold a block, least recently used first. */
  readonly #held = new Set<Upload>();
  #worker: ProgramWorker | undefined;

  constructor(platform: Platform) {
    if (!isNode() && typeof Worker !== "function") {
      const cure = "use Node 20.16 or later, or call the function itself";
      throw new BackendError(`wasm: an async call needs a worker, and none can be started here; ${cure}`);
    }
    const made = platform.threads > 1 ? createMemory(true) : undefined;
    [this.#platform, this.threads] = [platform, platform.threads];
    this.#shared = made && { memory: made.memory, pool: new Pool(platform, made.memory) };
    this.#capacity = (made?.limit ?? ADDRESS_SPACE) - PAGE - HEAP;
    this.#arena = new Arena(HEAP, HEAP + this.#capacity);
  }

  /** The inputs have all loaded. The program writes to none of them. */
  async run(program: Program, inputs: readonly Storage[], estimatedMs: number): Promise<Storage[]> {
    const { layout } = program;
    const large = layout.largeInputs.map(({ index }) => Deferred.resolve(inputs[index]));
    const uploads = this.#keepOnlyUseful(large);
    const missing = [...new Set(uploads)].filter(({ block }) => !block).map((upload) => uploads.indexOf(upload));
    const blocks = this.#claim(program, [
      ...missing.map((i) => bytesIn(layout.largeInputs[i].buffer)),
      program.workspaceBytes,
      ...layout.largeResults.map(({ buffer }) => bytesIn(buffer)),
    ]);
    if (!blocks) return this.run(program, inputs, estimatedMs);
    missing.forEach((i, k) => (uploads[i].block = blocks[k]));
    for (const upload of uploads) this.#held.add(upload);
    const [workspace, ...results] = blocks.slice(missing.length);
    const slots = [
      [WORKSPACE_SLOT, workspace] as const,
      ...layout.largeInputs.map(({ address }, i) => [address, uploads[i].block!] as const),
      ...layout.largeResults.map(({ address }, i) => [address, results[i]] as const),
    ];
    const ports = [
      ...layout.smallResults,
      ...layout.largeResults.map((port, i) => ({ ...port, address: results[i].address })),
    ];
    if (!this.#ids.has(program)) this.#ids.set(program, ++modules);
    try {
      const read = await (this.#worker ??= new ProgramWorker()).ask({
        memory: this.#shared?.memory,
        end: slots.reduce((end, [, { address, bytes }]) => Math.max(end, address + bytes), HEAP),
        module: {
          id: this.#ids.get(program)!,
          bytes: program.bytes,
          address: workspace.address + program.moduleOffset,
          main: program.main,
        },
        threads: this.#shared?.pool.hire({ tiles: Infinity, estimatedMs }) ?? 1,
        patienceMs: this.#platform.patienceMs,
        writes: [
          [FRAME, frameOf(layout.smallInputs, inputs, slots)],
          ...missing.map((i) => [uploads[i].block!.address, large[i].peek()!.slice().buffer] as const),
        ],
        reads: ports.map(({ address, buffer }) => [address, bytesIn(buffer)]),
      });
      const stored = read.map((bytes, i) => new HostStorage(new ELEMENTS[ports[i].buffer.dtype](bytes)));
      return layout.outputs.map(({ from, index }) =>
        from === "result" ? stored[index] : from === "input" ? inputs[index] : new HostStorage(allocate("float32", 0)),
      );
    } catch (cause) {
      this.isBroken = true;
      this.#worker?.stop();
      this.#shared?.pool.stop();
      const cure = "use smaller arrays, or in a page allow workers from blob:";
      throw new BackendError(`wasm: the thread that runs async calls failed (${String(cause)}); ${cure}`, { cause });
    } finally {
      for (const block of [workspace, ...results]) this.#arena.release(block.address, block.bytes);
    }
  }

  /** Gives the uploads of these inputs, and drops those of the others that are not worth their room. */
  #keepOnlyUseful(inputs: readonly Storage[]): Upload[] {
    for (const storage of new Set(inputs)) {
      const upload = this.#uploads.get(storage) ?? { block: undefined, uses: 0 };
      upload.uses++;
      this.#uploads.set(storage, upload);
    }
    const uploads = inputs.map((storage) => this.#uploads.get(storage)!);
    let idle = 0;
    const current = new Set(uploads);
    for (const upload of [...this.#held].toReversed()) {
      if (current.has(upload)) continue;
      if (upload.uses === 1 || (idle += upload.block!.bytes) > IDLE_BYTES) this.#evict(upload);
    }
    for (const upload of current) if (this.#held.delete(upload)) this.#held.add(upload);
    return uploads;
  }

  /** Blocks of these sizes. Where they do not fit, it gives none, and makes room for another attempt. */
  #claim({ heapBytes }: Program, sizes: readonly number[]): Block[] | undefined {
    const blocks = sizes.map(paddedSize).flatMap((bytes) => {
      const address = this.#arena.claim(bytes);
      return address === undefined ? [] : { address, bytes };
    });
    if (blocks.length === sizes.length) return blocks;
    for (const { address, bytes } of blocks) this.#arena.release(address, bytes);
    if (this.#held.size === 0 || heapBytes > this.#capacity) throw tooLarge(heapBytes, this.#capacity);
    for (const upload of this.#held) this.#evict(upload);
    return undefined;
  }

  #evict(upload: Upload): void {
    this.#arena.release(upload.block!.address, upload.block!.bytes);
    upload.block = undefined;
    this.#held.delete(upload);
  }
}

/** The start of the frame: the small inputs, and the address of each block in its slot. */
function frameOf(
  small: readonly Port[],
  inputs: readonly Storage[],
  slots: readonly (readonly [slot: number, block: Block])[],
): ArrayBuffer {
  const ends = [...small.map(({ address, buffer }) => address + bytesIn(buffer)), ...slots.map(([slot]) => slot + 4)];
  const frame = new ArrayBuffer(ends.reduce((a, b) => Math.max(a, b)) - FRAME);
  for (const { address, buffer, index } of small)
    new ELEMENTS[buffer.dtype](frame, address - FRAME, buffer.size).set(inputs[index].peek()!);
  const view = new DataView(frame);
  for (const [slot, { address }] of slots) view.setUint32(slot - FRAME, address, true);
  return frame;
}
