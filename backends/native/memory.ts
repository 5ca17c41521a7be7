/** Memory for results and for the temporaries of a run. All of it is the garbage collector's to free. */
import { ELEMENTS, type Elements } from "../../core/dtype.js";
import { BackendError } from "../../core/errors.js";
import { HostStorage } from "../../core/tensor.js";
import { PendingResult } from "../host/pending.js";
import { bytesIn, type Buffer } from "../../compiler/lower/index.js";
import { Pages } from "./pages.js";
import type { Runtime } from "./runtime.js";

/** From here, clearing memory that is about to be written costs more than asking Node not to. */
const UNCLEARED_BYTES = 2 ** 13;
/** A larger workspace is kept only until the program is idle and the collector runs. */
const KEPT_WORKSPACE_BYTES = 2 ** 26;
const WORKSPACE_GROWTH = 1.5;

export class Allocator {
  readonly #runtime: Runtime;
  readonly #pages: Pages;
  #kept = new ArrayBuffer(0);
  #large: WeakRef<ArrayBuffer> | undefined;

  constructor(runtime: Runtime) {
    [this.#runtime, this.#pages] = [runtime, new Pages(runtime)];
  }

  /** Its elements may be anything. */
  result(buffer: Buffer): Elements {
    const [bytes, Class] = [bytesIn(buffer), ELEMENTS[buffer.dtype]];
    return bytes < UNCLEARED_BYTES ? new Class(buffer.size) : new Class(this.#allocate(bytes));
  }

  store(elements: Elements, buffer: Buffer): HostStorage {
    return elements.byteLength < UNCLEARED_BYTES ? new HostStorage(elements) : new Result(elements, buffer, this);
  }

  copy(elements: Elements, buffer: Buffer): Elements {
    const copy = this.result(buffer);
    this.#runtime.copy(copy, elements, elements.byteLength, this.#runtime.processor.threads);
    return copy;
  }

  /** Runs do not overlap, so each has the same one. */
  workspace(bytes: number): ArrayBuffer {
    if (bytes <= this.#kept.byteLength) return this.#kept;
    if (bytes <= KEPT_WORKSPACE_BYTES) return (this.#kept = this.#allocate(2 ** Math.ceil(Math.log2(bytes))));
    const known = this.#large?.deref();
    if (known && bytes <= known.byteLength) return known;
    // A weak reference holds until the event loop turns, so a long task keeps each that it outgrows. They must be few.
    const made = this.#allocate(Math.max(bytes, Math.ceil(WORKSPACE_GROWTH * (known?.byteLength ?? 0))));
    this.#large = new WeakRef(made);
    return made;
  }

  #allocate(bytes: number): ArrayBuffer {
    try {
      return this.#pages.allocate(bytes);
    } catch (cause) {
      const size = `${(bytes / 2 ** 30).toFixed(2)} GiB (${bytes} bytes)`;
      throw new BackendError(`native: no memory is left for ${size}; hold fewer arrays, or split the call`, { cause });
    }
  }
}

/** A large result, which all threads help to copy. */
class Result extends HostStorage {
  readonly #buffer: Buffer;
  readonly #allocator: Allocator;

  constructor(elements: Elements, buffer: Buffer, allocator: Allocator) {
    super(elements);
    [this.#buffer, this.#allocator] = [buffer, allocator];
  }

  override copy(): Elements {
    return this.#allocator.copy(this.peek(), this.#buffer);
  }
}

/** A result whose first reader is given the typed array itself, unless an operation has read it before. */
export class GivenResult extends PendingResult {
  constructor(elements: Elements, again: () => readonly Elements[], index: number) {
    super(
      () => elements,
      () => again()[index],
    );
  }

  override copy(): Elements {
    const elements = super.copy();
    this.leaveHeap();
    return elements;
  }
}
