/** Asynchronous work that has to take turns. */

/** Gives a function that starts each piece of work once the last has ended, however it ended. */
export function sequencer(): <T>(work: () => T | Promise<T>) => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  const forget = (): void => {};
  return (work) => {
    const result = last.then(work);
    last = result.then(forget, forget);
    return result;
  };
}

/** Lets the event loop run. */
export const nextMacrotask = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, 0));
