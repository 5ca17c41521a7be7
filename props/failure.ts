/** What the checks have in common: how they fail, and how close two numbers must be. */
import { isLeft, type Either } from "fp-ts/lib/Either.js";
import { describeValue, DTypeError, TraceError } from "../core/errors.js";
import { showNumber } from "../core/graph-text.js";
import { isTracing } from "../core/trace.js";
import { checkFunction, checkList, type TreeFunction } from "../transforms/api/boundary.js";
import type { Traceable } from "../transforms/types/function.js";

export interface Failure {
  /** Everything else in the failure, in words. */
  readonly message: string;
}

/** What a check rejects with when it finds a fault. Bad input gets the library's other errors. */
export class CheckError<F extends Failure = Failure> extends Error {
  override readonly name = "CheckError";
  readonly failure: F;

  constructor(failure: F) {
    super(failure.message);
    this.failure = failure;
  }
}

/** A check gives nothing when it passes, since fast-check takes any other result of a predicate for a failure. */
export function throwIfFailed(verdict: Either<Failure, unknown>): void {
  if (isLeft(verdict)) throw new CheckError(verdict.left);
}

export function refuseTracing(caller: string): void {
  if (isTracing())
    throw new TraceError(`${caller}: needs values, so it cannot run inside a transform; call it outside`);
}

/** The function that a check was given, once that and its arguments are known to make a call. */
export function checkCall(caller: string, f: Traceable, args: unknown): TreeFunction {
  checkFunction(caller, f);
  checkList(caller, "args", args);
  refuseTracing(caller);
  return f as TreeFunction;
}

/** A function that forgot to return would pass every comparison. */
export function refuseEmptyResult(caller: string, leaves: readonly unknown[]): void {
  if (leaves.length > 0) return;
  throw new DTypeError(
    `${caller}: the function returned no array, so there is nothing to check; does it lack a return?`,
  );
}

/** Two numbers agree if they differ by at most `atol + rtol * size`. */
export interface Tolerance {
  /** The relative tolerance. */
  readonly rtol: number;
  /** The absolute tolerance. */
  readonly atol: number;
}

export function checkTolerance(caller: string, options: Partial<Tolerance>): void {
  for (const name of ["rtol", "atol"] as const) {
    const value = options[name];
    if (value === undefined || (Number.isFinite(value) && value >= 0)) continue;
    throw new DTypeError(`${caller}: ${name} should be a finite number of 0 or more, but is ${describeValue(value)}`);
  }
}

export function checkWithin(caller: string, name: string, value: number, least: number, most: number): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new DTypeError(
    `${caller}: ${name} should be a whole number from ${least} to ${most}, but is ${describeValue(value)}`,
  );
}

export function showValue(value: number, digits = 10): string {
  const rounded = Number(value.toPrecision(digits));
  return showNumber(value !== 0 && Number.isFinite(rounded) ? rounded : value);
}

/** Lines of a name and a value, with the values in a column. */
export function showRows(rows: readonly (readonly [name: string, value: string | undefined])[]): string[] {
  const present = rows.filter(([, value]) => value !== undefined);
  const width = Math.max(...present.map(([name]) => name.length));
  return present.map(([name, value]) => `  ${name.padEnd(width)}  ${value}`);
}
