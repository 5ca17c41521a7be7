/** Results that are not there yet, or never will be. */
import type { Elements } from "./dtype.js";
import type { Storage } from "./tensor.js";

/** The result of a call that has yet to run. */
export class Deferred implements Storage {
  #storage: Storage | undefined;
  #wake: (() => void) | undefined;
  #settled: Promise<void> | undefined;

  /** What `storage` stands for, as far as that is known yet. */
  static resolve(storage: Storage): Storage {
    let known = storage;
    while (known instanceof Deferred && known.#storage) known = known.#storage;
    return known;
  }

  /** A result may be an input that was itself deferred. Seeing through it keeps a loop from building a chain. */
  settle(storage: Storage): void {
    this.#storage = Deferred.resolve(storage);
    this.#wake?.();
  }

  peek(): Elements | undefined {
    return this.#storage?.peek();
  }

  async load(): Promise<void> {
    if (!this.#storage) await (this.#settled ??= new Promise((resolve) => (this.#wake = resolve)));
    await this.#storage!.load();
  }
}

/** The result of a call that failed. Reading it, or anything computed from it, gives the error. */
export const failedStorage = (error: unknown): Storage => ({
  peek: () => undefined,
  load: () => Promise.reject(error),
});
