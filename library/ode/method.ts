/** What the integrators have in common. */
import type { NDArray } from "../../core/ndarray.js";

/** The state, as a list of arrays of one dtype. */
export type State = readonly NDArray[];

export type Rates = (t: NDArray, y: State) => State;

export interface Step {
  readonly y: State;
  /** The rates at the end of the step. */
  readonly slope: State;
  /** `[Δ, a, b, c]`: at the fraction θ of the step, the state is y - (1 - θ) (Δ - θ (a + θ (b + θ c))). */
  readonly curve: readonly State[];
  /** Estimates of the local error, which must all be within the tolerance. */
  readonly errors: readonly State[];
}

export interface Method {
  /** The most that a step may be longer than the last. */
  readonly growth: number;
  /** Whether decay of any speed stays decay at any step length. */
  readonly isStable: boolean;
  /** A step of length `h`, which is in the dtype of `t`. One of length 0 changes nothing. */
  readonly step: (rates: Rates, t: NDArray, y: State, slope: State, h: NDArray) => Step;
}

/** Both methods have order 5, and an error estimate that goes as this power of the step. */
export const ERROR_POWER = 5;

/** `f` of the arrays at each place in some states. */
export const across = (f: (...parts: NDArray[]) => NDArray, ...states: readonly State[]): State =>
  states[0].map((_, i) => f(...states.map((state) => state[i])));

export function interpolate(y: State, curve: readonly State[], theta: NDArray): State {
  const at = (end: NDArray, change: NDArray, a: NDArray, b: NDArray, c: NDArray): NDArray =>
    end.add(change.sub(c.mul(theta).add(b).mul(theta).add(a).mul(theta)).mul(theta.sub(1)));
  return across(at, y, ...curve);
}
