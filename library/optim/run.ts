/** What the solvers share: their options, their result, and the loop that reports progress and heeds a signal. */
import { describeValue, DTypeError, TraceError } from "../../core/errors.js";
import { checkFunction } from "../../core/functions/arguments.js";
import { isTracing } from "../../core/trace.js";
import { checkSetting, COUNT, NON_NEGATIVE } from "../settings.js";
import type { Bounds } from "./box.js";
import type { Parameters } from "./parameters.js";

/** Where a solver has got to. */
export interface Progress<X> {
  /** A tree like `x0`. */
  readonly x: X;
  /** The objective at `x`. */
  readonly value: number;
  /** The number of steps taken. */
  readonly iterations: number;
}

/** Where a solver ended. */
export interface Solution<X> extends Progress<X> {
  /** Whether `x` is a stationary point, to within the tolerance or the rounding of the objective. */
  readonly converged: boolean;
  /** Why it ended, in words. */
  readonly reason: string;
}

export interface SolverOptions<X> {
  /** The most steps to take: 10,000 by default. */
  readonly maxIterations?: number | undefined;
  /** Called after each step. If it gives a promise, the solver waits for it. */
  readonly callback?: ((progress: Progress<X>) => unknown) | undefined;
  /** Once this is aborted, the solver rejects with its reason. */
  readonly signal?: AbortSignal | undefined;
  readonly tolerance?: number | undefined;
  /** Limits on `x`, outside which the function is never called. A start beyond them is moved to the nearest point within. */
  readonly bounds?: Bounds | undefined;
}

export const SOLVER_OPTIONS = ["maxIterations", "tolerance", "callback", "signal", "bounds"] as const;

export interface Iterate {
  readonly x: Float64Array;
  readonly value: number;
  /** What else to report of this point. */
  readonly extras?: object;
}

export type Ending = Pick<Solution<unknown>, "converged" | "reason">;

export const converged = (reason: string): Ending => ({ converged: true, reason });
export const failed = (reason: string): Ending => ({ converged: false, reason });

/** How long a solver may keep timers, rendering and abort events waiting. */
const BUSY_MILLISECONDS = 50;

export function checkSolverCall<X>(
  caller: string,
  f: unknown,
  { tolerance, callback, signal }: SolverOptions<X>,
): void {
  if (isTracing())
    throw new TraceError(
      `${caller}: reads values as it goes, so it cannot run inside a transform; use sgd or adam in scan`,
    );
  checkFunction(caller, "the first argument", f);
  if (tolerance !== undefined) checkSetting(caller, "tolerance", tolerance, NON_NEGATIVE);
  if (callback !== undefined) checkFunction(caller, "callback", callback);
  if (signal !== undefined && typeof signal?.throwIfAborted !== "function") {
    throw new DTypeError(`${caller}: signal must be an AbortSignal, got ${describeValue(signal)}`);
  }
  signal?.throwIfAborted();
}

/** A method that moves one step at a time. */
export interface Solver {
  current(): Iterate;
  /** Why no step is needed or possible from the current point, if that is so. */
  assess(): Promise<Ending | undefined>;
  /** Moves on, or says why it could not. */
  step(): Promise<Ending | undefined>;
}

export async function run<X>(
  caller: string,
  solver: Solver,
  parameters: Parameters,
  options: SolverOptions<X>,
): Promise<Solution<X>> {
  const { maxIterations = 10_000, callback, signal } = options;
  checkSetting(caller, "maxIterations", maxIterations, COUNT);
  let [iterations, rested] = [0, performance.now()];
  const progress = (): Progress<X> => ({
    x: parameters.treeOf(solver.current().x) as X,
    value: solver.current().value,
    iterations,
    ...solver.current().extras,
  });
  if (!Number.isFinite(solver.current().value)) {
    return { ...progress(), ...failed(`the objective is not finite at x0: it is ${solver.current().value}`) };
  }
  for (;;) {
    const ending =
      (await solver.assess()) ??
      (iterations < maxIterations ? await solver.step() : failed(`reached maxIterations, ${maxIterations}`));
    if (ending) return { ...progress(), ...ending };
    iterations++;
    await callback?.(progress());
    if (performance.now() - rested > BUSY_MILLISECONDS) {
      await new Promise((resolve) => setTimeout(resolve));
      rested = performance.now();
    }
    signal?.throwIfAborted();
  }
}
