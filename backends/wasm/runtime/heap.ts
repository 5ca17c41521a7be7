/** The Wasm memory, and blocks of it. */
import { byDType, bytesPerElement, ELEMENTS, type AnyDType, type Elements } from "../../../core/dtype.js";
import { copyRun } from "../../../core/versions.js";
import { Arena } from "../../../compiler/lower/arena.js";
import { ADDRESS_SPACE, HEAP, PAGE } from "./address-map.js";
import { keepFreedPages } from "./hints.js";

export interface Block {
  readonly address: number;
  readonly bytes: number;
}

/** Blocks are padded, as arrays a multiple of 4 KiB apart would compete for the same cache sets. */
export const paddedSize = (bytes: number): number => Math.ceil(bytes / 64) * 64 + 320;

/** A shared memory reserves its maximum at once, which a small device may refuse. */
export function createMemory(shared: boolean): { readonly memory: WebAssembly.Memory; readonly limit: number } {
  for (let limit = ADDRESS_SPACE; ; limit /= 2) {
    try {
      return { memory: new WebAssembly.Memory({ initial: HEAP / PAGE, maximum: limit / PAGE, shared }), limit };
    } catch (error) {
      if (limit <= 2 ** 27) throw error;
    }
  }
}

const viewsOf = ({ buffer }: WebAssembly.Memory): Readonly<Record<AnyDType, Elements>> =>
  byDType((dtype) => new ELEMENTS[dtype](buffer));

export class Heap {
  readonly memory: WebAssembly.Memory;
  /** The most bytes that blocks can take. */
  readonly capacity: number;
  #views: Readonly<Record<AnyDType, Elements>>;
  #size = HEAP;
  readonly #arena: Arena;

  constructor(shared: boolean) {
    const { memory, limit } = createMemory(shared);
    // The last page stays unused, as older engines have no typed array of 2³² bytes.
    const end = limit - PAGE;
    [this.memory, this.capacity, this.#views] = [memory, end - HEAP, viewsOf(memory)];
    this.#arena = new Arena(HEAP, end);
  }

  /** The lowest block that fits, so that pages already touched are used again. */
  allocate(wanted: number): Block | undefined {
    const bytes = paddedSize(wanted);
    const address = this.#arena.claim(bytes);
    if (address === undefined) return undefined;
    if (this.#reach(address + bytes)) return { address, bytes };
    this.#arena.release(address, bytes);
    return undefined;
  }

  free({ address, bytes }: Block): void {
    this.#arena.release(address, bytes);
  }

  write(address: number, dtype: AnyDType, elements: Elements): void {
    this.#views[dtype].set(elements, address / bytesPerElement(dtype));
  }

  /** Writes a run of `elements` to its place in a copy of them all. */
  writeRun(address: number, dtype: AnyDType, elements: Elements, start: number, length: number): void {
    copyRun(elements, start, 1, length, this.#views[dtype], address / bytesPerElement(dtype) + start);
  }

  writeWord(address: number, word: number): void {
    this.#views.uint32[address / 4] = word;
  }

  /** A copy, in memory that the collector can see. */
  read(address: number, dtype: AnyDType, size: number): Elements {
    const start = address / bytesPerElement(dtype);
    // `slice` is quicker to start, but clears its result before it fills it.
    if (size <= 1024) return this.#views[dtype].slice(start, start + size);
    if (size >= 2 ** 14) keepFreedPages();
    return new ELEMENTS[dtype](this.#views[dtype].subarray(start, start + size));
  }

  /** Grows the memory as far as `end`. A page costs nothing until it is touched, so it grows in large steps. */
  #reach(end: number): boolean {
    if (end <= this.#size) return true;
    for (const size of [Math.min(2 * end, HEAP + this.capacity), end]) {
      const pages = Math.ceil((size - this.#size) / PAGE);
      try {
        this.memory.grow(pages);
      } catch {
        continue;
      }
      this.#size += pages * PAGE;
      this.#views = viewsOf(this.memory);
      return true;
    }
    return false;
  }
}
