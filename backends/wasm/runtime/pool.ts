/**
 * Runs a kernel's tiles on several threads. Each thread has a queue of tiles, and takes from the others when its own is
 * empty. The main thread waits only for tiles that a worker has begun, so one that is late or absent holds nothing up.
 */
import { HEAP, JOB, OPEN, THREAD } from "./address-map.js";
import type { Platform } from "./worker.js";

/** Workers start once kernels that could have used them have taken this long, which is about what starting one costs. */
const START_AFTER_MS = 2;
const SPIN_MS = 0.2;
const NAP_MS = 50;
/** A worker is lost once its last tile outlasts the platform's patience, and the main thread's share this many times over. */
const PATIENCE_FACTOR = 20;

/** A worker failed inside a job, and may yet write to the memory. */
export class WorkerFailure extends Error {}

/** A compiled module, whose bytes workers can find in the memory. */
export interface Published {
  readonly id: number;
  readonly address: number;
  readonly bytes: number;
}

const wordOf = (thread: number, field: number): number => THREAD.first + THREAD.words * thread + field;

export class Pool {
  readonly #platform: Platform;
  readonly #memory: WebAssembly.Memory;
  readonly #words: Int32Array;
  readonly #stops: (() => void)[] = [];
  /** The most threads that are still to be had. */
  #threads: number;
  #aloneMs = 0;
  #maySleep = true;

  constructor(platform: Platform, memory: WebAssembly.Memory) {
    [this.#platform, this.#memory, this.#threads] = [platform, memory, platform.threads];
    this.#words = new Int32Array(memory.buffer, 0, HEAP / 4);
  }

  /** `work` is the module's export number `task`, which runs tiles until none is left. */
  run(module: Published, task: number, tiles: number, work: (thread: number) => void): void {
    const words = this.#words;
    if (this.#aloneMs >= START_AFTER_MS) this.#hire(tiles);
    const width = Math.min(this.#stops.length + 1, tiles);
    for (let thread = 0; thread < width; thread++) {
      words[wordOf(thread, THREAD.next)] = Math.floor((tiles * thread) / width);
      words[wordOf(thread, THREAD.end)] = Math.floor((tiles * (thread + 1)) / width);
    }
    words[JOB.width] = width;
    words[JOB.task] = task;
    words[JOB.module] = module.id;
    words[JOB.moduleAddress] = module.address;
    words[JOB.moduleBytes] = module.bytes;
    Atomics.or(words, JOB.state, OPEN);
    for (let thread = 1; thread < width; thread++) {
      Atomics.add(words, wordOf(thread, THREAD.bell), 1);
      if (Atomics.load(words, wordOf(thread, THREAD.asleep))) Atomics.notify(words, wordOf(thread, THREAD.bell));
    }
    const start = performance.now();
    try {
      work(0);
    } finally {
      const elapsed = performance.now() - start;
      this.#aloneMs += elapsed;
      this.#close(Math.max(this.#platform.patienceMs, PATIENCE_FACTOR * elapsed));
    }
  }

  stop(): void {
    for (const stop of this.#stops.splice(0)) stop();
    this.#threads = 1;
  }

  #hire(tiles: number): void {
    try {
      while (this.#stops.length + 1 < Math.min(this.#threads, tiles)) {
        this.#stops.push(this.#platform.start({ memory: this.#memory, thread: this.#stops.length + 1 }));
      }
    } catch {
      this.#threads = this.#stops.length + 1;
    }
  }

  /** Lets no more workers join, and waits for those that have. */
  #close(patienceMs: number): void {
    const words = this.#words;
    if (Atomics.and(words, JOB.state, ~OPEN) !== OPEN) {
      let [waited, last] = [0, performance.now()];
      for (let joined; (joined = Atomics.load(words, JOB.state)) !== 0;) {
        if (waited > patienceMs) throw new WorkerFailure();
        if (waited > SPIN_MS) this.#nap(joined);
        // Time in which the whole process stood still does not count.
        const now = performance.now();
        waited += Math.min(now - last, 2 * NAP_MS);
        last = now;
      }
    }
    if (Atomics.load(words, JOB.failed)) throw new WorkerFailure();
  }

  #nap(joined: number): void {
    try {
      if (this.#maySleep) Atomics.wait(this.#words, JOB.state, joined, NAP_MS);
    } catch {
      this.#maySleep = false; // A page's main thread may only spin.
    }
  }
}
