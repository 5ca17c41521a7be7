/** An array that a device holds, or is yet to compute. */
import type { Elements } from "../../core/dtype.js";
import type { Storage } from "../../core/tensor.js";

/** Elements on a device. Its memory is released when this object is collected. */
export class Resident<Handle> implements Storage {
  /** The queue of the device that holds it. */
  readonly home: object;
  readonly handle: Handle;
  readonly #download: () => Promise<Elements>;
  #loading: Promise<void> | undefined;
  #elements: Elements | undefined;

  constructor(home: object, handle: Handle, download: () => Promise<Elements>) {
    this.home = home;
    this.handle = handle;
    this.#download = download;
  }

  peek(): Elements | undefined {
    return this.#elements;
  }

  /** A read that failed, for want of memory say, may be tried again. */
  load(): Promise<void> {
    return (this.#loading ??= this.#download().then(
      (elements) => void (this.#elements = elements),
      (error: unknown) => {
        this.#loading = undefined;
        throw error;
      },
    ));
  }
}

/** The result of a call that waits in a queue. */
export class Promised implements Storage {
  #storage: Storage | undefined;
  #wake: (() => void) | undefined;
  #settled: Promise<void> | undefined;

  /** What `storage` stands for, as far as that is known yet. */
  static resolve(storage: Storage): Storage {
    return storage instanceof Promised ? (storage.#storage ?? storage) : storage;
  }

  settle(storage: Storage): void {
    this.#storage = Promised.resolve(storage);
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
