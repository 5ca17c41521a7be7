/** What the Krylov methods share: each runs in cycles, between which the residual is computed afresh. */
import { isfinite, less, lessEqual, logicalNot, minimum, where } from "../../../core/index.js";
import type { NDArray } from "../../../core/ndarray.js";
import { whileLoop } from "../../../transforms/index.js";
import type { VectorFunction } from "../../derivatives.js";
import type { Outcome } from "../../implicit/theorem.js";
import { counter, every, flag, largest, length, orOne, probe, some } from "../../implicit/vectors.js";

export interface Operator {
  readonly apply: VectorFunction;
  /** An approximation to its inverse. */
  readonly precondition: VectorFunction;
}

export interface Correction {
  readonly x: NDArray;
  readonly iterations: NDArray;
  /** Whether the method has found that it does not apply to this matrix. */
  readonly isRefused: NDArray;
}

/** Solves A x = r from zero, until the residual seems no longer than `target`, or after `budget` iterations. */
export type Cycle = (a: Operator, r: NDArray, target: NDArray, budget: NDArray) => Correction;

export interface Limits {
  /** Of the residual's length, relative to that of `b`. */
  readonly tolerance: number;
  readonly maxIterations: number;
  readonly epsilon: number;
}

/** A cycle that leaves more than this share of the residual has stalled. */
const STALLED = 0.999;
/** How many roundings of |A| |x| a residual may hold, where no cycle can lower it. */
const ROUNDINGS = 8;

/** Runs cycles while they help. The result is the best point that was seen, whether or not it has converged. */
export function restarted(cycle: Cycle, a: Operator, b: NDArray, start: NDArray, limits: Limits): Outcome {
  const { tolerance, maxIterations, epsilon } = limits;
  const scale = orOne(largest(b));
  const right: NDArray = b.div(scale);
  const size = length(right);
  const target: NDArray = size.mul(tolerance);
  const measured = (x: NDArray): Record<"x" | "r" | "norm", NDArray> => {
    const r: NDArray = right.sub(a.apply(x));
    return { x, r, norm: length(r) };
  };
  const first = measured(where(less(0, size), start.div(scale), 0));
  const last = whileLoop(
    ({ norm, iterations, isStalled }) =>
      every(less(target, norm), less(iterations, maxIterations), logicalNot(isStalled)),
    (state) => {
      const correction = cycle(a, state.r, target, state.iterations.neg().add(maxIterations));
      const next = measured(state.x.add(correction.x));
      const isBetter = less(next.norm, state.norm);
      const iterations: NDArray = state.iterations.add(correction.iterations);
      return {
        x: where(isBetter, next.x, state.x) as NDArray,
        r: next.r,
        norm: where(isBetter, next.norm, state.norm) as NDArray,
        iterations,
        isStalled: some(logicalNot(less(next.norm, state.norm.mul(STALLED))), correction.isRefused),
        isRefused: correction.isRefused,
      };
    },
    { ...first, iterations: counter(), isStalled: flag(), isRefused: flag() },
  );
  // With random signs nothing cancels, so this is about the length of |A| |x|. It is huge where A is singular, hence the bound.
  const noise = minimum(length(a.apply(last.x.mul(probe(b)))).mul(ROUNDINGS * epsilon), size.mul(epsilon ** 0.25));
  const isSmall = some(lessEqual(last.norm, target), every(last.isStalled, lessEqual(last.norm, noise)));
  return {
    x: last.x.mul(scale),
    converged: every(isSmall, isfinite(size), logicalNot(last.isRefused)),
    iterations: last.iterations,
  };
}
