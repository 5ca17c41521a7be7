/** An array that a device holds. */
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
