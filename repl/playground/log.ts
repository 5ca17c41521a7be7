/** The program's console, whose lines go to the page. */
import { TraceError, type NDArray } from "cotangent";
import { arraysIn, ready, showTree, type Display } from "../show.js";

const MOST_LINES = 1000;

/** A traced array has no elements to wait for, and shows its type. */
function isOnDevice(x: NDArray): boolean {
  try {
    x.dataSync();
    return false;
  } catch (error) {
    return !(error instanceof TraceError);
  }
}

/** Gives a function that resolves once every line so far has been sent. */
export function captureConsole(display: Display, send: (text: string) => void): () => Promise<void> {
  let [count, waiting, queue] = [0, 0, Promise.resolve()];
  const shown = (value: unknown): string => (typeof value === "string" ? value : showTree(value, display));

  /** A line is sent at once, even from a loop that never pauses, unless it or one before it waits for a device. */
  function log(...given: unknown[]): void {
    if (++count > MOST_LINES) return;
    const values = count === MOST_LINES ? ["Further lines are left out."] : given;
    const write = (): void => send(values.map(shown).join(" "));
    if (waiting === 0 && !values.flatMap(arraysIn).some(isOnDevice)) return write();
    waiting++;
    queue = Promise.allSettled([queue, ...values.map(ready)])
      .then(write)
      .finally(() => waiting--);
  }

  Object.assign(console, { log, info: log, warn: log, error: log, debug: log });
  addEventListener("unhandledrejection", ({ reason }) => log("Uncaught", reason));
  return () => queue;
}
