/**
 * Device memory that is freed by the garbage collector. The collector cannot see that memory, and finalizers run only
 * between macrotasks, so the budget asks for a collection when half of it is spent, and for a wait when all of it is.
 * It doubles when calls have to wait for it, and is never under a quarter of the memory in use.
 */
import { nextMacrotask } from "../../core/sequence.js";

const MIB = 2 ** 20;

export const LEAST_BUDGET = 64 * MIB;

/** How far a device's budget may grow. */
export const mostBudgetFor = (maxBufferBytes: number): number =>
  Math.min(Math.max(maxBufferBytes / 4, LEAST_BUDGET), 2048 * MIB);

/** However small they are, at most this many allocations make up a budget. */
const MOST_ALLOCATIONS = 8192;

/** V8 starts a full collection once array buffers have grown by 64 MiB. Untouched pages cost no real memory. */
const BALLAST_BYTES = 72 * MIB;
const MOST_BALLAST = 8;

/** How many turns of the event loop to wait for a collection, on an engine that ignores ballast. */
const PATIENCE = 100;

/** The charges made before some moment. */
interface Cohort {
  /** How many there were. */
  readonly count: number;
  /** The weight of those not yet released. */
  held: number;
}

export class MemoryBudget {
  readonly #limit: { readonly budgetBytes: number };
  readonly #finalizers = new FinalizationRegistry<() => void>((finalize) => finalize());
  /**
   * One of these is let go to learn of the next full collection. They are made long before, since a young object may
   * die in a minor collection, which frees no old array.
   */
  readonly #witnesses = Array.from({ length: 64 }, () => ({}));
  #count = 0;
  #held = 0;
  /** What came before the last collection. Whatever of it is still held is in use, and does not count as spent. */
  #survivors: Cohort = { count: 0, held: 0 };
  /** What came before the collection that has been asked for. */
  #request: (Cohort & { readonly ballast: ArrayBuffer[] }) | undefined;

  /** `budgetBytes` is how much garbage may pile up. It may change. */
  constructor(limit: { readonly budgetBytes: number }) {
    this.#limit = limit;
  }

  /** The share of the budget in use. The budget grows with the memory in use, so that collections stay rare. */
  get #spent(): number {
    const live = this.#survivors.held;
    return (this.#held - live) / Math.max(this.#limit.budgetBytes, live / 4);
  }

  /** Whether to `recover` before allocating more. */
  get isSpent(): boolean {
    return this.#spent >= 1;
  }

  /** Counts `bytes` until `owner` is collected, and then calls `release`, which must not refer to the owner. */
  charge(owner: object, bytes: number, release: () => void): void {
    const [number, weight] = [this.#count++, Math.max(bytes, Math.floor(this.#limit.budgetBytes / MOST_ALLOCATIONS))];
    this.#held += weight;
    this.#finalizers.register(owner, () => {
      this.#held -= weight;
      for (const cohort of [this.#survivors, this.#request]) if (cohort && number < cohort.count) cohort.held -= weight;
      release();
    });
    if (!this.#request && this.#spent >= 0.5) this.#askForCollection();
  }

  /** Resolves once enough garbage has been released, or it is clear that there is none. */
  async recover(): Promise<void> {
    for (let turn = 0; turn < PATIENCE && this.isSpent; turn++) {
      this.#askForCollection();
      await nextMacrotask();
    }
    if (this.isSpent) [this.#survivors, this.#request] = [{ count: this.#count, held: this.#held }, undefined];
  }

  /** Resolves once all that is garbage now has been released. */
  async collect(): Promise<void> {
    this.#request = undefined;
    for (let turn = 0; turn === 0 || (turn < PATIENCE && this.#request); turn++) {
      this.#askForCollection();
      await nextMacrotask();
    }
    await nextMacrotask();
  }

  #askForCollection(): void {
    if (!this.#request) {
      const request = (this.#request = { count: this.#count, held: this.#held, ballast: [] });
      this.#witnesses.push({});
      this.#finalizers.register(this.#witnesses.shift()!, () => {
        request.ballast.length = 0;
        if (this.#request === request) [this.#survivors, this.#request] = [request, undefined];
      });
    }
    try {
      // The growth must go on: a collection that was already under way spares the witness, and another has to start.
      const { ballast } = this.#request;
      if (ballast.push(new ArrayBuffer(BALLAST_BYTES)) > MOST_BALLAST) ballast.shift();
    } catch {
      // An engine collects before it refuses an allocation, which serves as well.
    }
  }
}
