/**
 * Keeps each submit short, as a system resets a GPU that one holds for too long: Windows does after 2 s. Work is counted
 * as load, the microseconds that a large GPU would take, and a device is taken to be slow until it has been timed.
 */

/** Elements that a large GPU reads or writes in a microsecond, and operations that it does in the time of one. */
export const ELEMENTS_PER_MICRO = 600_000;
export const OPERATIONS_PER_ELEMENT = 32;

/** The twentieth of a watchdog's patience, which leaves room for a load that is misjudged. */
const MICROS_PER_SUBMIT = 100_000;
/** 40 billion operations and 5 GB a second, which is a weak phone's GPU. */
const ASSUMED_SLOWDOWN = 500;

/** The load that any device is trusted with at once. */
export const SAFE_LOAD = MICROS_PER_SUBMIT / ASSUMED_SLOWDOWN;
/** The time of less than this is mostly latency. */
const LEAST_TIMED_LOAD = SAFE_LOAD / 4;

/** A launch, whose threads lie in rows that can be launched apart. */
export interface Work {
  readonly load: number;
  readonly rows: number;
  /** Whether the device may skip it, so that it says nothing of the device's speed. */
  readonly mayBeSkipped?: boolean;
}

/** The rows into which to divide so many groups of threads, for each to be safe as far as one group is. */
export function gridOf(groups: number, load: number, longestSide: number): [columns: number, rows: number] {
  const fewestRows = Math.max(Math.ceil(groups / longestSide), Math.min(Math.ceil(load / SAFE_LOAD), longestSide));
  const columns = Math.max(Math.floor(groups / fewestRows), Math.ceil(groups / longestSide));
  return [columns, Math.ceil(groups / columns)];
}

export class Watchdog {
  readonly #submit: () => void;
  #slowdown = ASSUMED_SLOWDOWN;
  /** Of what has been launched since the last submit, and of the part that is sure to run. */
  #load = 0;
  #sureLoad = 0;
  /** Since the device was last known to be idle. */
  #busy = { since: 0, load: 0, submits: 0 };

  /** `submit` must lead to `submitted`. */
  constructor(submit: () => void) {
    this.#submit = submit;
  }

  /** Launches all the rows, in as many pieces and submits as it takes. */
  launch({ load, rows, mayBeSkipped }: Work, encode: (first: number, count: number) => void): void {
    const allowed = MICROS_PER_SUBMIT / this.#slowdown;
    const most = Math.max(1, Math.floor((rows * allowed) / load));
    for (let first = 0; first < rows; first += most) {
      const count = Math.min(most, rows - first);
      const share = (load * count) / rows;
      if (this.#load > 0 && this.#load + share > allowed) this.#submit();
      encode(first, count);
      this.#load += share;
      if (!mayBeSkipped) this.#sureLoad += share;
    }
  }

  /** Times the submit, if it is worth it. A busy event loop only makes a device seem slower, so the best time counts. */
  submitted(finished: () => Promise<unknown>): void {
    const load = this.#sureLoad;
    this.#load = this.#sureLoad = 0;
    if (load < LEAST_TIMED_LOAD) return;
    if (this.#busy.submits === 0) this.#busy = { since: performance.now(), load: 0, submits: 0 };
    const busy = this.#busy;
    const total = (busy.load += load);
    busy.submits++;
    void finished().then(() => {
      busy.submits--;
      const slowdown = (1000 * (performance.now() - busy.since)) / total;
      this.#slowdown = Math.max(1, Math.min(this.#slowdown, slowdown));
    });
  }
}
