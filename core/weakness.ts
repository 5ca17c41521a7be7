/** What is known of a plain number while it is traced, and the checks that wait for its value. */

/** Stands for a plain number that a trace does not know: an argument of `jit`, or a loop's carry. */
export type Parameter = symbol;

export type NumberSource = number | Parameter;

/** Marks a float64 scalar that takes the dtype of the arrays beside it. */
export interface Weakness {
  /** Whether it stands for a plain integer, and so may take an integer dtype. */
  readonly isInteger: boolean;
  /** The parameter that it is, if it is one. */
  readonly parameter?: Parameter | undefined;
  /** Where it is an integer that came out of a branch, a loop or a traced call: the plain numbers that it may be. */
  readonly sources?: readonly NumberSource[];
}

/** What a computed weak scalar counts as. */
export const FRACTION: Weakness = { isInteger: false };
export const INTEGER: Weakness = { isInteger: true };

/** A check on a plain number, which throws if the number will not do. */
export interface NumberCheck {
  (value: number): void;
  /** Whether even a number that may never be chosen, such as a branch's result, must pass. */
  readonly isStrict?: boolean;
}

/** A check on the parameter at some position in a list. */
export type DeferredCheck = readonly [position: number, check: NumberCheck];

const collectors = new Map<Parameter | undefined, (check: NumberCheck) => void>();

/** What `trace` gives, and the checks that it asked of these parameters. Their owner runs them on the real numbers. */
export function collectChecks<T>(
  parameters: readonly (Parameter | undefined)[],
  trace: () => T,
): [result: T, checks: DeferredCheck[]] {
  const checks: DeferredCheck[] = [];
  parameters.forEach((parameter, i) => parameter && collectors.set(parameter, (check) => checks.push([i, check])));
  try {
    return [trace(), checks];
  } finally {
    for (const parameter of parameters) collectors.delete(parameter);
  }
}

/** Checks each number now, and each parameter once it has a value. */
export function checkSources(sources: readonly NumberSource[], check: NumberCheck): void {
  for (const source of sources) {
    if (typeof source === "number") check(source);
    else collectors.get(source)?.(check);
  }
}
