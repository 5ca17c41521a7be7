/**
 * Code that is stopped from outside, as by Ctrl-C in a REPL, skips its `finally` blocks. This gives a function to
 * call as synchronous work begins, after which `repair` runs once the stack has emptied.
 */
export function repairer(repair: () => void): () => void {
  let isQueued = false;
  const run = (): void => {
    isQueued = false;
    repair();
  };
  return () => {
    if (!isQueued) queueMicrotask(run);
    isQueued = true;
  };
}
