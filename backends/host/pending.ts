/**
 * A large result that is not yet saved in a typed array of its own. Most such results are read once and dropped, and
 * saving one would cost as much as computing it. So a result that has been read when its room is wanted is let go, and
 * computed again from the call's arguments in the rare case that it is needed after all.
 */
import type { Elements } from "../../core/dtype.js";
import { Parkable } from "../../core/parking.js";
import type { Storage } from "../../core/tensor.js";

/** A result may be pending if it has this many bytes, and this share of the bytes of the arguments that it keeps. */
const PENDING_BYTES = 2 ** 17;
const PENDING_SHARE = 1 / 8;
/** The call must also do at most this many operations for each byte of it: some 20 times as long as saving it takes. */
const PENDING_WORK_PER_BYTE = 200;

/** The size from which a call's results may be pending. */
export function leastPendingBytes(inputs: readonly Storage[], work: number): number {
  const inputBytes = inputs.reduce((total, input) => total + (input.parkable?.() ?? input.peek()!).byteLength, 0);
  return Math.max(PENDING_BYTES, PENDING_SHARE * inputBytes, work / PENDING_WORK_PER_BYTE);
}

type State =
  | { readonly in: "heap"; readonly read: () => Elements; readonly recompute: () => Elements; wasRead: boolean }
  | { readonly in: "nowhere"; readonly recompute: () => Elements }
  | { readonly in: "host"; readonly saved: Parkable };

export class PendingResult implements Storage {
  #state: State;

  constructor(read: () => Elements, recompute: () => Elements) {
    this.#state = { in: "heap", read, recompute, wasRead: false };
  }

  peek(): Elements {
    return this.parkable().elements;
  }

  /** Saves it for good. Every use as an argument comes through here, so no result waits on a chain of others. */
  parkable(): Parkable {
    const state = this.#state;
    if (state.in === "host") return state.saved;
    const saved = new Parkable(state.in === "heap" ? state.read() : state.recompute());
    this.#state = { in: "host", saved };
    return saved;
  }

  load(): Promise<void> {
    return Promise.resolve();
  }

  copy(): Elements {
    const state = this.#state;
    if (state.in !== "heap") return this.peek().slice();
    state.wasRead = true;
    return state.read();
  }

  /** Its block is about to be freed. */
  leaveHeap(): void {
    const state = this.#state;
    if (state.in === "heap" && state.wasRead) this.#state = { in: "nowhere", recompute: state.recompute };
    else if (state.in === "heap") this.peek();
  }
}
