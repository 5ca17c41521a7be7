/**
 * Runs a kernel's tiles on several threads. Each thread has a queue of tiles, and takes from the others when its own
 * is empty. The main thread waits only for tiles that a worker has begun, so one that is late or absent holds nothing
 * up. If a worker fails inside a kernel or is lost, the call is run again on one thread, as are all later calls. Where
 * other programs keep the cores so busy that waiting for workers costs more than they save, short kernels run on one
 * thread for a while.
 */
import { HEAP, JOB, OPEN, THREAD } from "./address-map.js";
import type { Platform } from "./platform.js";

/** A worker is started for each this much work that could have been shared, which is about what starting one costs. */
const WORK_MS_PER_WORKER = 5;
const SPIN_MS = 0.2;
const NAP_MS = 50;
/** A worker is lost once its tile outlasts the platform's patience, and this many times the main thread's share. */
const PATIENCE_FACTOR = 20;
/** The most time saved by workers that is set against later waiting, and how long they rest once it is spent. */
const CREDIT_MS = 30;
const REST_MS = 250;

/** A worker failed inside a job, and may yet write to the memory. */
export class WorkerFailure extends Error {}

/** A compiled module, whose bytes workers can find in the memory. */
export interface Published {
  readonly id: number;
  readonly address: number;
  readonly bytes: number;
}

export interface Job {
  readonly module: Published;
  /** The module's export that runs tiles until none is left. */
  readonly task: number;
  /** That export, which gives the number of tiles that it ran. */
  readonly work: (thread: number) => number;
  readonly tiles: number;
  readonly estimatedMs: number;
}

const wordOf = (thread: number, field: number): number => THREAD.first + THREAD.words * thread + field;

export class Pool {
  readonly #platform: Platform;
  readonly #memory: WebAssembly.Memory;
  readonly #words: Int32Array;
  readonly #stops: (() => void)[] = [];
  /** The most threads that are still to be had. */
  #threads: number;
  #sharedMs = 0;
  #creditMs = CREDIT_MS;
  #restingUntil = 0;
  #maySleep = true;

  constructor(platform: Platform, memory: WebAssembly.Memory) {
    [this.#platform, this.#memory, this.#threads] = [platform, memory, platform.threads];
    this.#words = new Int32Array(memory.buffer, 0, HEAP / 4);
  }

  run(job: Job): void {
    this.hire(job);
    const start = performance.now();
    const rests = start < this.#restingUntil && job.estimatedMs < CREDIT_MS;
    this.#open(job, rests ? 1 : Math.min(this.#stops.length + 1, job.tiles));
    let done = 0;
    try {
      done = job.work(0);
    } finally {
      const elapsed = performance.now() - start;
      const waited = this.#close(Math.max(this.#platform.patienceMs, PATIENCE_FACTOR * elapsed));
      // Its own pace says what the main thread was spared, unless it was paused itself.
      const tileMs = Math.min(done > 0 ? elapsed / done : Infinity, (2 * job.estimatedMs) / job.tiles);
      this.#account(tileMs * (job.tiles - done) - waited);
    }
  }

  stop(): void {
    for (const stop of this.#stops.splice(0)) stop();
    this.#threads = 1;
  }

  /** Starts the workers that the work so far is worth, and gives the number of threads. */
  hire({ tiles, estimatedMs }: Pick<Job, "tiles" | "estimatedMs">): number {
    this.#sharedMs += estimatedMs;
    try {
      while (this.#stops.length + 2 <= Math.min(this.#threads, tiles, 1 + this.#sharedMs / WORK_MS_PER_WORKER)) {
        this.#stops.push(this.#platform.start({ memory: this.#memory, thread: this.#stops.length + 1 }));
      }
    } catch {
      this.#threads = this.#stops.length + 1;
    }
    return this.#stops.length + 1;
  }

  #open({ module, task, tiles }: Job, width: number): void {
    const words = this.#words;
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
  }

  /** Lets no more workers join, waits for those that have, and gives how long that took. */
  #close(patienceMs: number): number {
    const words = this.#words;
    let waited = 0;
    Atomics.and(words, JOB.state, ~OPEN);
    for (let joined, last = performance.now(); (joined = Atomics.load(words, JOB.state)) !== 0;) {
      if (waited > patienceMs) throw new WorkerFailure();
      if (waited > SPIN_MS) this.#nap(joined);
      // Time in which the whole process stood still does not count.
      const now = performance.now();
      waited += Math.min(now - last, 2 * NAP_MS);
      last = now;
    }
    if (Atomics.load(words, JOB.failed)) throw new WorkerFailure();
    return waited;
  }

  #nap(joined: number): void {
    try {
      if (this.#maySleep) Atomics.wait(this.#words, JOB.state, joined, NAP_MS);
    } catch {
      this.#maySleep = false; // A page's main thread may only spin.
    }
  }

  /** On a busy machine workers are paused in mid-tile, and waiting for them costs short jobs more than they save. */
  #account(savedMs: number): void {
    this.#creditMs = Math.min(this.#creditMs + savedMs, CREDIT_MS);
    if (this.#creditMs < 0) [this.#creditMs, this.#restingUntil] = [CREDIT_MS / 4, performance.now() + REST_MS];
  }
}
