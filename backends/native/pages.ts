/**
 * Large blocks of memory. Collected arrays come back to glibc many at a time, and it would hand their pages to the
 * system, which takes longer to clear them for the next result than most kernels take to compute it. So while results
 * are being made, it is asked to keep them.
 */
import { Buffer } from "node:buffer";
import type { Runtime } from "./runtime.js";

/** Twice a huge page, so that a block is sure to hold one. */
const HUGE_BYTES = 2 ** 22;
/** Left to itself, glibc comes to map each block of this size afresh, and to keep twice as much. */
const MAPPED_BYTES = 2 ** 25;
/** The collector lets about this many results die before it frees them, and at least this many bytes. */
const [RESULTS_KEPT, LEAST_KEPT_BYTES] = [4, 2 ** 28];
/** Larger blocks are always mapped, and their pages come clear. */
const LARGEST_RECYCLED = 2 ** 28;
const IDLE_MS = 2000;

export class Pages {
  readonly #runtime: Runtime;
  /** 0 while idle. */
  #keptBytes = 0;
  #wasUsed = false;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** Its bytes may be anything. */
  allocate(bytes: number): ArrayBuffer {
    const memory = bytes > LARGEST_RECYCLED ? new ArrayBuffer(bytes) : this.#recycled(bytes);
    if (bytes >= HUGE_BYTES) this.#runtime.advise(memory, bytes);
    return memory;
  }

  #recycled(bytes: number): ArrayBuffer {
    const { keep } = this.#runtime;
    const wanted = Math.max(this.#keptBytes, LEAST_KEPT_BYTES, RESULTS_KEPT * bytes);
    if (this.#keptBytes === 0) this.#watch();
    this.#wasUsed = true;
    if (wanted === this.#keptBytes && 2 * bytes <= MAPPED_BYTES) return Buffer.allocUnsafeSlow(bytes).buffer;
    // The rest of the process goes on mapping its own large blocks.
    keep(Math.max(MAPPED_BYTES, 2 * bytes), (this.#keptBytes = wanted));
    try {
      return Buffer.allocUnsafeSlow(bytes).buffer;
    } finally {
      keep(MAPPED_BYTES, wanted);
    }
  }

  #watch(): void {
    const timer = setInterval(() => {
      if (this.#wasUsed) return void (this.#wasUsed = false);
      clearInterval(timer);
      this.#keptBytes = 0;
      this.#runtime.keep(MAPPED_BYTES, 2 * MAPPED_BYTES);
      this.#runtime.trim();
    }, IDLE_MS).unref();
  }
}
