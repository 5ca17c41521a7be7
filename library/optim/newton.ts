/** Iterations that run as one compiled loop, and so inside any transform. */
import {
  abs,
  all,
  clip,
  equal,
  isfinite,
  less,
  lessEqual,
  logicalNot,
  maximum,
  minimum,
  onesLike,
  sign,
  where,
} from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { whileLoop } from "../../transforms/index.js";
import type { VectorFunction } from "../derivatives.js";
import { inverseJacobian } from "../implicit/jacobian.js";
import type { Outcome } from "../implicit/theorem.js";
import { counter, every, flag, largest, probe, safeLength, some } from "../implicit/vectors.js";
import { EPSILON, TINY } from "../precision.js";

export interface Settings {
  readonly caller: string;
  readonly precision: "float32" | "float64";
  readonly tolerance: number;
  readonly maxIterations: number;
}

type Progress = Outcome & { readonly isFailed: NDArray };

/** Repeats `step` until it has converged or failed. */
export function iterate<Own extends { readonly x: NDArray }>(
  { maxIterations }: Settings,
  start: Own & { readonly converged: NDArray },
  step: (state: Own) => Own & Omit<Progress, "iterations">,
): Outcome {
  const loop = whileLoop as <T>(test: (state: T) => NDArray, body: (state: T) => T, init: T) => T;
  const { x, converged, iterations } = loop<Own & Progress>(
    (state) => every(less(state.iterations, maxIterations), logicalNot(some(state.converged, state.isFailed))),
    (state) => ({ ...step(state), iterations: state.iterations.add(1) }),
    { ...start, iterations: counter(), isFailed: flag() },
  );
  return { x, converged: every(converged, all(isfinite(x))), iterations };
}

export interface Evidence {
  readonly x: NDArray;
  readonly step: NDArray;
  /** The length of the residual, here and at the start. */
  readonly norm: NDArray;
  readonly firstNorm: NDArray;
  /** Whether the step did not help. */
  readonly isStalled: NDArray;
  /** The greatest element of the step before, where the steps should shrink quadratically. */
  readonly lastReach?: NDArray;
}

/**
 * Whether a Newton step, which estimates the error, is small. That holds whatever the scale of the function. An element
 * near 0 has no size to compare with, so there the residual must be small too: a steep slope alone makes a short step.
 * Nor may the steps still be creeping, as they do on the way to a root that is tiny but not 0.
 */
export function isNegligible(
  { precision, tolerance }: Settings,
  { x, step, norm, firstNorm, isStalled, lastReach }: Evidence,
): NDArray {
  const [size, reach] = [largest(x), largest(step)];
  const isWithin = (share: number, scale: NDArray): NDArray => lessEqual(reach, scale.mul(share));
  const hasVanished = lessEqual(norm, where(isStalled, maximum(firstNorm, 1), firstNorm).mul(tolerance));
  const hasSettled = lastReach
    ? [some(isStalled, isWithin(Math.sqrt(tolerance), lastReach), lessEqual(reach, tolerance ** 2))]
    : [];
  return some(
    all(lessEqual(abs(step), abs(x).mul(tolerance))),
    every(hasVanished, isWithin(tolerance, maximum(size, 1)), ...hasSettled),
    every(isStalled, isWithin(Math.max(tolerance, Math.sqrt(EPSILON[precision])), size)),
  );
}

const SUFFICIENT_DECREASE = 1e-4;
/** An iterative Newton step needs no more digits than this, as the next one corrects it. */
const FORCING = { float32: 1e-4, float64: 1e-7 } as const;
/** Each backtrack at least halves the step, and a bad one cuts it tenfold, so these reach past any float32. */
const MOST_BACKTRACKS = 40;

/** Newton's method, with a line search on the length of the residual. */
export function newton(f: VectorFunction, start: NDArray, settings: Settings): Outcome {
  const { caller, precision } = settings;
  const at = (x: NDArray): Record<"x" | "r" | "norm", NDArray> => {
    const r = f(x);
    return { x, r, norm: safeLength(r) };
  };
  const first = at(start);
  const init = { ...first, lastReach: onesLike(first.norm) as NDArray, converged: equal(first.norm, 0) as NDArray };
  const outcome = iterate(settings, init, ({ x, r, norm, lastReach }) => {
    const step: NDArray = inverseJacobian(caller, f, x, { precision, tolerance: FORCING[precision] }).plain(r).neg();
    const isFinite = all(isfinite(step));
    const tried = (share: NDArray, count: NDArray): Record<"x" | "r" | "norm" | "share" | "count", NDArray> => ({
      ...at(x.add(step.mul(share))),
      share,
      count,
    });
    type Trial = ReturnType<typeof tried>;
    const helps = (trial: Trial): NDArray => less(trial.norm, norm.sub(norm.mul(trial.share.mul(SUFFICIENT_DECREASE))));
    const shortened = ({ share, count, norm: reached }: Trial): Trial => {
      // The minimum of the parabola through |f|² at both ends, with its slope at the start.
      const best: NDArray = share.div(reached.div(norm).pow(2).sub(1).add(share.mul(2)));
      return tried(share.mul(where(isfinite(best), clip(best, 0.1, 0.5), 0.25)), count.add(1));
    };
    const moves = ({ x: moved }: Trial): NDArray => logicalNot(all(equal(moved, x)));
    const last = whileLoop(
      (trial) => every(isFinite, logicalNot(helps(trial)), moves(trial), less(trial.count, MOST_BACKTRACKS)),
      shortened,
      tried(onesLike(norm), counter()),
    );
    const isStalled = logicalNot(helps(last));
    const isSmall = isNegligible(settings, { x, step, norm, firstNorm: first.norm, isStalled, lastReach });
    return {
      x: where(isStalled, x, last.x) as NDArray,
      r: last.r,
      norm: last.norm,
      lastReach: largest(step),
      converged: some(isSmall, equal(last.norm, 0)),
      isFailed: isStalled,
    };
  });
  // A steep wall gives short steps too. At a root, the residual is no more than a small change in x makes of it.
  const { r, norm } = at(outcome.x);
  const nudge: NDArray = sign(probe(start)).mul(Math.max(settings.tolerance, Math.sqrt(EPSILON[precision])));
  const change = safeLength(f(outcome.x.mul(nudge.add(1))).sub(r));
  const isRoot = some(lessEqual(norm, change), lessEqual(norm, maximum(first.norm, 1).mul(settings.tolerance)));
  return { ...outcome, converged: every(outcome.converged, isRoot) };
}

/** x ← f(x). Where the changes shrink by the ratio ρ, those still to come add up to ρ / (1 - ρ) times the last. */
export function successiveApproximation(f: VectorFunction, start: NDArray, settings: Settings): Outcome {
  const { precision, tolerance } = settings;
  const none: NDArray = largest(start).mul(0);
  return iterate(settings, { x: start, change: none, greatest: none, wasClose: flag(), converged: flag() }, (state) => {
    const x = f(state.x);
    const [change, size] = [largest(x.sub(state.x)), largest(x)];
    const ratio: NDArray = change.div(maximum(state.change, TINY[precision]));
    // A fixed point at 0 has no size, so the error is then measured against the way that it has come.
    const greatest: NDArray = maximum(state.greatest, change);
    const scale = maximum(size, minimum(greatest, 1).mul(tolerance));
    const isClose = lessEqual(change, scale.mul(tolerance).mul(ratio.neg().add(1)));
    // One ratio would not do: it is tiny where a fast part has just settled, however slow the rest.
    const converged = some(every(isClose, state.wasClose), lessEqual(change, size.mul(2 * EPSILON[precision])));
    return { x, change, greatest, wasClose: isClose, converged, isFailed: logicalNot(isfinite(change)) };
  });
}
