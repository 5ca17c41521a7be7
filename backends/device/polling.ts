/** Firefox looks for finished work only every 100 ms, or when it is given more. An empty submit makes it look. */

const POLL_MS = 1;

/** Gives a function that waits for something of the device's. */
export function poller(queue: GPUQueue): <T>(pending: Promise<T>) => Promise<T> {
  if (!globalThis.navigator?.userAgent?.includes("Firefox")) return (pending) => pending;
  let waits = 0;
  let timer: ReturnType<typeof setInterval> | undefined;
  return (pending) => {
    if (waits++ === 0) timer = setInterval(() => queue.submit([]), POLL_MS);
    return pending.finally(() => --waits === 0 && clearInterval(timer));
  };
}
