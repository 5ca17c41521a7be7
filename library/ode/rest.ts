/**
 * An element at rest has no error at any step length, but its derivatives do move: those of a species that is absent, or those
 * by the amplitude of a force that is 0. Steps are therefore kept short while any element rests that a disturbance would move.
 */
import { abs, any, less, lessEqual, maximum, minimum, notEqual, pow, sqrt, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { every, orOne, probe, some } from "../implicit/vectors.js";
import { EPSILON, floatDTypeOf } from "../precision.js";
import { meanSquare, scalesOf, type Tolerance } from "./control.js";
import { across, type Method, type Rates, type State } from "./method.js";

/** The span is cut into at least this many steps. */
const STEPS_AT_REST = 256;
/** An element that moves by this many tolerances has derivatives that step control holds to about the inverse. */
const MOST_TOLERANCES_AT_REST = 1e4;
/** The share of the span at which a force is sampled. It is irrational, so as to miss the zeros of a periodic one. */
const LATER = (Math.sqrt(5) - 1) / 2;
/** A relative change that a parameter of any float dtype but the halves can hold. */
const PARAMETER_NUDGE = 1e-3;

export interface Rest {
  /** How far each element may be from its start and still rest. It is negative for one that needs no watching. */
  readonly radii: State;
  /** The longest step until all have left. */
  readonly limit: NDArray;
}

export interface Start {
  readonly ratesWith: (parameters: readonly NDArray[]) => Rates;
  readonly parameters: readonly NDArray[];
  readonly t: NDArray;
  readonly y: State;
  readonly slope: State;
  readonly span: NDArray;
}

const nudgeOf = (x: NDArray, seed: number, share = Math.sqrt(EPSILON[floatDTypeOf(x)])): NDArray =>
  probe(x, seed).mul(abs(x).add(1)).mul(share);

const plus = (x: State, change: State): State => across((from, by) => from.add(by), x, change);

/** The fastest rate among the watched elements, by two power iterations, as one would misjudge an oscillator by its units. */
function fastestRate({ ratesWith, parameters, t, y, slope }: Start, nudge: State, isWatched: State): NDArray {
  const units = across((part) => abs(part).add(1), y);
  const sizeOf = (x: State): NDArray => sqrt(meanSquare(x, units));
  const watched = (x: State): State => across((part, mask) => where(mask, part, 0), x, isWatched);
  const response = (x: State): State =>
    watched(across((after, before) => after.sub(before), ratesWith(parameters)(t, plus(y, x)), slope));
  const [size, first] = [sizeOf(watched(nudge)), response(watched(nudge))];
  const gain: NDArray = sizeOf(first).div(size);
  const second = response(across((part) => part.div(orOne(gain)), first));
  return sqrt(sizeOf(second).div(size).mul(gain)).astype(t.dtype);
}

export function restOf(tolerance: Tolerance, { isStable }: Method, maxSteps: number, start: Start): Rest {
  const { ratesWith, parameters, t, y, slope, span } = start;
  const tolerances = Math.min(tolerance.rtol ** -0.5, MOST_TOLERANCES_AT_REST);
  const radii = across((scale) => scale.mul(tolerances), scalesOf(tolerance, y));
  const nudge = y.map((part, i) => nudgeOf(part, i));
  const nudged = parameters.map((each, i): NDArray => each.add(nudgeOf(each, i, PARAMETER_NUDGE)));
  const isWatched = across(
    (k, disturbed, radius) => every(lessEqual(abs(k.mul(span.astype(k.dtype))), radius), notEqual(disturbed, k)),
    slope,
    ratesWith(nudged)(t.add(span.mul(LATER)), plus(y, nudge)),
    radii,
  );
  const longest: NDArray = abs(span).div(STEPS_AT_REST);
  const stable: NDArray = isStable ? longest : pow(fastestRate(start, nudge, isWatched), -1);
  // Half of the steps are left for the solution's own needs.
  const limit: NDArray = maximum(
    where(less(0, stable), minimum(stable, longest), longest),
    abs(span).div(maxSteps / 2),
  );
  return { radii: across((mask, radius) => where(mask, radius, -1), isWatched, radii), limit };
}

export const isResting = ({ radii }: Rest, start: State, y: State): NDArray =>
  some(...across((from, to, radius) => any(lessEqual(abs(to.sub(from)), radius)), start, y, radii));
