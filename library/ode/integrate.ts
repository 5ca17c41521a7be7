/** The adaptive loop: for each time that is asked for, step until it is passed, and read it off the last step's curve. */
import {
  abs,
  all,
  isfinite,
  less,
  lessEqual,
  logicalNot,
  maximum,
  minimum,
  onesLike,
  where,
  zerosLike,
} from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { customJvp, jvp, scan, stopGradient, whileLoop } from "../../transforms/index.js";
import { failureMarker } from "../implicit/failure.js";
import { detached, parameterised } from "../implicit/problem.js";
import { counter, every, flag, some } from "../implicit/vectors.js";
import { EPSILON, floatDTypeOf, TINY } from "../precision.js";
import { errorOf, firstStep, isAcceptable, resizing, type Tolerance } from "./control.js";
import { across, interpolate, type Method, type Rates, type State } from "./method.js";
import { isResting, restOf } from "./rest.js";

export interface Integration extends Tolerance {
  readonly caller: string;
  readonly method: Method;
  readonly maxSteps: number;
  /** Whether the derivative of a step may hold a matrix product, in which zero does not absorb NaN. */
  readonly spreadsNaN: boolean;
}

interface Attempt {
  readonly y: State;
  readonly slope: State;
  readonly curve: readonly State[];
  readonly error: NDArray;
}

/** The carry. Its `curve` and `width` are those of the last attempt, which was accepted whenever a time has been reached. */
interface Progress
  extends
    Omit<Attempt, "error">,
    Record<"t" | "width" | "next" | "limit" | "steps" | "wasRejected" | "isFailed", NDArray> {}

type Attempter = (parameters: readonly NDArray[], y: State, slope: State, t: NDArray, h: NDArray) => Attempt;

const loop = whileLoop as <T>(test: (state: T) => NDArray, body: (state: T) => T, init: T, options: object) => T;
const fold = scan as <T, Y>(step: (state: T, row: NDArray) => [T, Y], init: T, rows: NDArray) => [T, Y];
const withRule = customJvp as <F extends Attempter>(
  f: F,
  rule: (primals: Parameters<F>, tangents: Parameters<F>) => Attempt[],
) => F;
const pushed = jvp as <P extends unknown[], R>(f: (...args: P) => R, primals: P, tangents: P) => [R, R];

/**
 * One try at a step. A rejected one may hold NaN, so where that could spread it is differentiated as a step of length 0.
 */
function attempter(integration: Integration, ratesWith: (parameters: readonly NDArray[]) => Rates): Attempter {
  const plain: Attempter = (parameters, y, slope, t, h) => {
    const step = integration.method.step(ratesWith(parameters), t, y, slope, h);
    return { y: step.y, slope: step.slope, curve: step.curve, error: stopGradient(errorOf(integration, y, step)) };
  };
  const attempt: Attempter = withRule(plain, ([parameters, y, slope, t, h], [ofParameters, ofY, ofSlope]) => {
    const tried = attempt(parameters, y, slope, t, h);
    const safe: NDArray = where(isAcceptable(tried.error), h, 0);
    const step = (...varied: [readonly NDArray[], State, State]): Attempt => plain(...varied, t, safe);
    return [tried, pushed(step, [parameters, y, slope], [ofParameters, ofY, ofSlope])[1]];
  });
  return integration.spreadsNaN ? attempt : plain;
}

export interface Integrated {
  readonly ys: State;
  readonly converged: NDArray;
  readonly steps: NDArray;
}

export function integrate(integration: Integration, given: Rates, y0: State, ts: NDArray): Integrated {
  const { caller, method, maxSteps } = integration;
  const [start, end]: NDArray[] = [0, -1].map((i) => stopGradient(ts.slice(i)));
  // The steps keep their places relative to the start. This is 0, with the start's derivative.
  const shift: NDArray = ts.slice(0).sub(start);
  const direction: NDArray = where(less(end, start), onesLike(start).neg(), 1);
  const [converted, parameters] = parameterised(caller, (t: NDArray, y: State) => given(t.add(shift), y), start, y0);
  const ratesWith =
    (each: readonly NDArray[]): Rates =>
    (t, y) =>
      converted(each, t, y);
  const [rates, attempt] = [ratesWith(parameters), attempter(integration, ratesWith)];
  const clock = floatDTypeOf(ts);
  /** A step shorter than this is lost in the rounding of the time. */
  const shortest = (t: NDArray): NDArray =>
    abs(t)
      .mul(2 * EPSILON[clock])
      .add(TINY[clock]);

  const [slope, span] = [rates(start, y0), end.sub(start) as NDArray];
  const { opening, rest } = detached(caller, () => ({
    opening: maximum(firstStep(rates, integration, start, y0, slope, span), shortest(start).mul(8)) as NDArray,
    rest: restOf(integration, method, maxSteps, { ratesWith, parameters, t: start, y: y0, slope, span }),
  }));
  /** Once lifted, the limit stays so. */
  const limitAt = (y: State, limit: NDArray): NDArray => where(isResting(rest, y0, y), limit, Infinity);

  function advance(state: Progress): Progress {
    const limit = limitAt(state.y, state.limit);
    const aim: NDArray = state.t.add(minimum(state.next, limit).mul(direction));
    const t: NDArray = where(less(end.sub(aim).mul(direction), 0), end, aim);
    const width: NDArray = t.sub(state.t);
    const { y, slope, curve, error: measured } = attempt(parameters, state.y, state.slope, state.t, width);
    const error: NDArray = stopGradient(measured).astype(clock);
    const isAccepted = isAcceptable(error);
    const growth: NDArray = where(state.wasRejected, onesLike(error), method.growth);
    // The width may have been rounded up, and must still shrink when it is rejected.
    const next: NDArray = minimum(abs(width), state.next).mul(resizing(error, growth));
    const chosen = (after: NDArray, before: NDArray): NDArray => where(isAccepted, after, before);
    return {
      t: chosen(t, state.t),
      y: across(chosen, y, state.y),
      slope: across(chosen, slope, state.slope),
      curve,
      width,
      next: maximum(next, shortest(t)),
      limit,
      steps: state.steps.add(1),
      wasRejected: logicalNot(isAccepted),
      isFailed: every(logicalNot(isAccepted), less(next, shortest(t))),
    };
  }

  function reach(from: Progress, time: NDArray): [Progress, [State, NDArray]] {
    const target: NDArray = stopGradient(time);
    const isReached = ({ t }: Progress): NDArray => lessEqual(target.sub(t).mul(direction), 0);
    const isRunning = (state: Progress): NDArray =>
      every(less(state.steps, maxSteps), logicalNot(some(isReached(state), state.isFailed)));
    const state = loop(isRunning, advance, from, { maxSteps });
    const theta: NDArray = time.sub(shift).sub(state.t).div(state.width).add(1);
    return [state, [interpolate(state.y, state.curve, theta.astype(y0[0].dtype)), isReached(state)]];
  }

  const isFinite = every(...[ts, ...y0, ...slope].map((part): NDArray => all(isfinite(part))));
  const [line, none] = [across((k) => where(isFinite, k, 0), slope), across((k) => zerosLike(k), slope)];
  const first: Progress = {
    t: start,
    y: y0,
    slope,
    curve: [line, none, none, none],
    width: onesLike(start),
    next: opening,
    limit: maximum(rest.limit, shortest(maximum(abs(start), abs(end)))),
    steps: counter(),
    wasRejected: flag(),
    isFailed: logicalNot(isFinite),
  };
  const [last, [ys, reached]] = fold(reach, first, ts);
  const converged = every(all(reached), isFinite);
  const mark = failureMarker(converged, [...parameters, ...y0, ts], y0[0].dtype);
  const marked = (y: NDArray): NDArray =>
    mark(y, reached.reshape(y.shape.map((extent, axis) => (axis === 0 ? extent : 1))));
  return { ys: ys.map(marked), converged, steps: last.steps };
}
