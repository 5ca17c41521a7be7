/**
 * Device memory that is freed by the garbage collector. The collector cannot see that memory, and finalizers run only
 * between macrotasks, so the budget asks for a collection when half of it is spent, and for a wait when all of it is.
 */

const MIB = 2 ** 20;

/** The budget for a device. WebGPU does not tell its memory, and the size of its largest buffer is the best hint. */
export const budgetFor = (maxBufferBytes: number): number =>
  Math.min(Math.max(maxBufferBytes / 4, 64 * MIB), 1024 * MIB);

/** However small they are, at most this many allocations make up a budget. */
const MOST_ALLOCATIONS = 8192;

/** V8 starts a full collection once array buffers have grown by 64 MiB. Untouched pages cost no real memory. */
const BALLAST_BYTES = 72 * MIB;
const MOST_BALLAST = 8;

/** How many turns of the event loop to wait for a collection, on an engine that ignores ballast. */
const PATIENCE = 100;

const nextMacrotask = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, 0));

/** A collection that has been asked for. */
interface Request {
  /** What had been charged in all by then. Later charges may be garbage that this collection misses. */
  readonly charged: number;
  readonly ballast: ArrayBuffer[];
}

export class MemoryBudget {
  readonly #bytes: number;
  readonly #finalizers = new FinalizationRegistry<() => void>((finalize) => finalize());
  #charged = 0;
  #refunded = 0;
  /** The charges, not refunded, that the last collection found to be in use. They do not count as spent. */
  #live = 0;
  #request: Request | undefined;

  /** `bytes` is how much garbage may pile up. */
  constructor(bytes: number) {
    this.#bytes = bytes;
  }

  /** The share of the budget in use. It grows with the live memory, so that collections stay rare as that grows. */
  get #spent(): number {
    return (this.#charged - this.#refunded - this.#live) / Math.max(this.#bytes, this.#live / 4);
  }

  /** Whether to `recover` before allocating more. */
  get isSpent(): boolean {
    return this.#spent >= 1;
  }

  /** Counts `bytes` until `owner` is collected, and then calls `release`, which must not refer to the owner. */
  charge(owner: object, bytes: number, release: () => void): void {
    const weight = Math.max(bytes, Math.floor(this.#bytes / MOST_ALLOCATIONS));
    this.#charged += weight;
    this.#finalizers.register(owner, () => {
      this.#refunded += weight;
      this.#live = Math.min(this.#live, this.#charged - this.#refunded);
      release();
    });
    if (!this.#request && this.#spent >= 0.5) this.#askForCollection();
  }

  /** Resolves once the garbage so far has been released, or enough of it. */
  async recover(): Promise<void> {
    for (let turn = 0; turn < PATIENCE && this.isSpent; turn++) {
      if (this.#request) this.#addBallast(this.#request);
      else this.#askForCollection();
      await nextMacrotask();
    }
    if (this.isSpent) this.#settle(this.#charged);
  }

  #askForCollection(): void {
    const request = (this.#request = { charged: this.#charged, ballast: [] });
    // An object that nothing holds dies in the next collection. The others' finalizers run in the same macrotask.
    this.#finalizers.register({}, () =>
      queueMicrotask(() => this.#request === request && this.#settle(request.charged)),
    );
    this.#addBallast(request);
  }

  #addBallast({ ballast }: Request): void {
    try {
      if (ballast.length < MOST_BALLAST) ballast.push(new ArrayBuffer(BALLAST_BYTES));
    } catch {
      // An engine collects before it refuses an allocation, which serves as well.
    }
  }

  /** Takes whatever is still held of the first `charged` bytes to be in use. */
  #settle(charged: number): void {
    this.#live = Math.max(0, charged - this.#refunded);
    this.#request = undefined;
  }
}
