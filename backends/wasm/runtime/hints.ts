/** Hints to the garbage collector and to the allocator. Each is a buffer that nothing touches, and so takes no memory. */
import { once } from "../../../core/cache.js";

/** More than V8 lets buffers grow by before it starts a full collection. */
const BALLAST_BYTES = 72 * 2 ** 20;
const MODULES_PER_BALLAST = 256;

function untouched(bytes: number): ArrayBuffer | undefined {
  try {
    return new ArrayBuffer(bytes);
  } catch {
    return undefined;
  }
}

/**
 * glibc hands the pages of collected typed arrays back to the system, so that each new one costs a page fault for
 * every 4 KiB: eight times what filling it costs. It keeps up to twice the size of the largest block under 32 MiB that
 * it has ever freed, and this is such a block.
 */
export const keepFreedPages = once((): void => void untouched(2 ** 25 - 2 ** 16));

/** Only a full collection frees a module, and the collector cannot see its machine code. Ballast stands for that. */
export class ModuleCounter {
  count = 0;
  ballast: ArrayBuffer | undefined;

  /** Gives the new module's number. */
  add(): number {
    if (++this.count % MODULES_PER_BALLAST === 0) this.ballast = untouched(BALLAST_BYTES);
    return this.count;
  }
}
