/**
 * Elements that a backend has copied into memory of its own, and that nothing else reads, need not be held twice. They
 * are parked: the typed array is let go, and is read back from the backend if it is wanted after all.
 */
import type { Elements } from "./dtype.js";

/** The calls in a row after which an array is taken for a weight, which makes reading it back a small part of its cost. */
const QUIET_CALLS = 16;

export class Parkable {
  #held: Elements | (() => Elements);
  #quiet = 0;
  #patience = QUIET_CALLS;
  readonly byteLength: number;

  constructor(elements: Elements) {
    this.#held = elements;
    this.byteLength = elements.byteLength;
  }

  get elements(): Elements {
    this.#quiet = 0;
    if (typeof this.#held !== "function") return this.#held;
    this.#patience = Math.max(QUIET_CALLS, 2 * this.#patience);
    return (this.#held = this.#held());
  }

  set elements(elements: Elements) {
    this.#held = elements;
  }

  /** Whether these are its elements. It reads nothing back. */
  holds(elements: Elements): boolean {
    return this.#held === elements;
  }

  /** Lets the first call that reads it park it. */
  markAsWeight(): void {
    this.#patience = 0;
  }

  /** A call that writes to the backend's copy may break off, so that must not be the only one. */
  markAsWritten(): void {
    this.#patience = Infinity;
  }

  /** Notes a call that read a backend's copy, and says whether `read` now stands for the elements. */
  offer(read: () => Elements): boolean {
    if (++this.#quiet <= this.#patience || typeof this.#held === "function") return false;
    this.#held = read;
    return true;
  }

  /** The backend is about to give up the copy that `read` reads. */
  withdraw(read: () => Elements): void {
    if (this.#held === read) this.#held = read();
  }
}
