/** Calls to an asynchronous device: each returns at once, and they run in order, under a memory budget. */
import { Deferred, failedStorage } from "../../core/deferred.js";
import { bytesPerElement, type Elements } from "../../core/dtype.js";
import type { Storage } from "../../core/tensor.js";
import type { Buffer } from "../../compiler/lower/plan.js";
import { MemoryBudget } from "./budget.js";
import { Resident } from "./storage.js";

/** Work that yields a promise where it has to wait. Unlike an async function, it may also finish at once. */
export type Task<T> = Generator<Promise<unknown>, T, void>;

/** `await`, for a task: `const value = yield* awaited(promise)`. */
export function* awaited<T>(promise: Promise<T>): Task<T> {
  let value!: T;
  yield promise.then((result) => (value = result));
  return value;
}

/** The elements of any storage, borrowed as `peek` lends them. */
export function* elementsOf(storage: Storage): Task<Elements> {
  if (!storage.peek()) yield storage.load();
  return storage.peek()!;
}

/** How a backend moves arrays to and from its device. */
export interface Driver<Handle> {
  /** How much device memory may be garbage at once. */
  readonly budgetBytes: number;
  /** Called when calls have had to wait for the budget. */
  raiseBudget?(): void;
  /** Must copy the elements before it returns. */
  upload(elements: Elements, buffer: Buffer): Handle;
  /** Called at any time, outside the queue's order. The handle is not released meanwhile. */
  download(handle: Handle, buffer: Buffer): Promise<Elements>;
  /** Called from a finalizer, once nothing can read the handle. */
  release(handle: Handle): void;
  /** Resolves when the device has done all that it was given. */
  idle(): Promise<unknown>;
}

/** Gives the results of a call. What it throws is reported when one of them is read. */
export type Job<D> = (driver: D) => Task<readonly Storage[]>;

interface Waiting<D> {
  readonly job: Job<D>;
  readonly results: readonly Deferred[];
  /** Set if the job has begun: the task, and what it waits for. */
  readonly begun?: readonly [Task<readonly Storage[]>, Promise<unknown>] | undefined;
  next?: Waiting<D> | undefined;
}

async function finish<T>(task: Task<T>, pending: Promise<unknown> | undefined): Promise<T> {
  for (let wait = pending; ;) {
    const step = wait
      ? await wait.then(
          () => task.next(),
          (error: unknown) => task.throw(error),
        )
      : task.next();
    if (step.done) return step.value;
    wait = step.value;
  }
}

const failures = (count: number, error: unknown): Storage[] =>
  Array.from({ length: count }, () => failedStorage(error));

/** One device's calls and arrays. Make a new queue for a new device: this one's arrays are foreign to it. */
export class DeviceQueue<Handle, D extends Driver<Handle> = Driver<Handle>> {
  /** Rejects if the device did not open, as does reading the result of any call. */
  readonly opened: Promise<D>;
  /** Copies of other backends' arrays, which last as long as those do. */
  readonly #uploads = new WeakMap<Storage, Resident<Handle>>();
  #open: { readonly driver: D; readonly budget: MemoryBudget } | undefined;
  /** The end of the line. The line is empty when there is none. */
  #last: Waiting<D> | undefined;
  #first: Waiting<D> | undefined;

  constructor(opening: Promise<D>) {
    this.opened = opening.then((driver) => {
      this.#open = { driver, budget: new MemoryBudget(driver) };
      return driver;
    });
    this.opened.catch(() => {});
  }

  /** The driver, if the device has opened. */
  get driver(): D | undefined {
    return this.#open?.driver;
  }

  /** Runs a job that gives `count` results: now if nothing is ahead of it and the budget allows, and otherwise later. */
  call(count: number, job: Job<D>): readonly Storage[] {
    if (this.#last || !this.#open || this.#open.budget.isSpent) return this.#enqueue(count, job);
    try {
      const task = job(this.#open.driver);
      const step = task.next();
      return step.done ? step.value : this.#enqueue(count, job, [task, step.value]);
    } catch (error) {
      return failures(count, error);
    }
  }

  /** For a job: the storage that takes over a handle. */
  adopt(handle: Handle, buffer: Buffer): Resident<Handle> {
    const { driver, budget } = this.#open!;
    const resident = new Resident(this, handle, () => driver.download(handle, buffer));
    budget.charge(resident, buffer.size * bytesPerElement(buffer.dtype), () => driver.release(handle));
    return resident;
  }

  /** For a job: an array's handle, if it is on this device already. It is good for as long as `storage` is held. */
  find(storage: Storage): Handle | undefined {
    const known = Deferred.resolve(storage);
    if (known instanceof Resident && known.home === this) return (known as Resident<Handle>).handle;
    return this.#uploads.get(known)?.handle;
  }

  /** For a job: the handle of any backend's array, which is uploaded the first time only. */
  *bring(storage: Storage, buffer: Buffer): Task<Handle> {
    const found = this.find(storage);
    if (found !== undefined) return found;
    const handle = this.#open!.driver.upload(yield* elementsOf(storage), buffer);
    this.#uploads.set(Deferred.resolve(storage), this.adopt(handle, buffer));
    return handle;
  }

  /** For a job: resolves once the arrays that nothing can read have been released. */
  collect(): Promise<void> {
    return this.#open!.budget.collect();
  }

  /** Drops the copy of an array whose upload failed. */
  forget(storage: Storage): void {
    this.#uploads.delete(Deferred.resolve(storage));
  }

  #enqueue(count: number, job: Job<D>, begun?: Waiting<D>["begun"]): readonly Storage[] {
    const waiting = { job, begun, results: Array.from({ length: count }, () => new Deferred()) };
    if (this.#last) this.#last = this.#last.next = waiting;
    else {
      this.#first = this.#last = waiting;
      void this.#drain();
    }
    return waiting.results;
  }

  async #drain(): Promise<void> {
    while (this.#first) await this.#runFirst();
  }

  async #runFirst(): Promise<void> {
    const waiting = this.#first!;
    const { job, begun, results } = waiting;
    let storages: readonly Storage[];
    try {
      if (begun) storages = await finish(...begun);
      else {
        const driver = await this.opened;
        const { budget } = this.#open!;
        if (budget.isSpent) {
          await Promise.all([driver.idle(), budget.recover()]);
          driver.raiseBudget?.();
        }
        storages = await finish(job(driver), undefined);
      }
    } catch (error) {
      storages = failures(results.length, error);
    }
    results.forEach((result, i) => result.settle(storages[i]));
    // A stale reference to this call must not keep all the later ones, and their results, alive.
    [this.#first, waiting.next] = [waiting.next, undefined];
    if (!this.#first) this.#last = undefined;
  }
}
