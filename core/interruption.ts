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

export interface DynamicVariable<T> {
  readonly get: () => T;
  /** Runs `f` while the variable has this value. */
  readonly during: <R>(value: T, f: () => R) => R;
}

/** A variable that is set for the length of a call. */
export function dynamicVariable<T>(initial: T): DynamicVariable<T> {
  let current = initial;
  const restoreLater = repairer(() => (current = initial));
  return {
    get: () => current,
    during: (value, f) => {
      const before = current;
      restoreLater();
      current = value;
      try {
        return f();
      } finally {
        current = before;
      }
    },
  };
}
