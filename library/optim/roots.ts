/** Roots, fixed points and minimisers as differentiable functions of whatever their problem closes over. */
import { ShapeError } from "../../core/errors.js";
import { all, isfinite } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { valueOf, type Operand } from "../../core/operand.js";
import { checkOptions } from "../../core/options.js";
import type { Arrays } from "../../core/types/tree.js";
import { checkFunction, invoke, rebuild, staged, type TreeFunction } from "../../transforms/api/boundary.js";
import { gradientOf, type VectorFunction } from "../derivatives.js";
import { inverseJacobian } from "../implicit/jacobian.js";
import { like, onVector, treeOf, unknownOf, type Unknown } from "../implicit/problem.js";
import { implicitRoot, type Outcome } from "../implicit/theorem.js";
import { counter } from "../implicit/vectors.js";
import { coarsestOf, lengthOf, ravel } from "../ravel.js";
import { checkSetting, COUNT, NON_NEGATIVE } from "../settings.js";
import type { Converged } from "../types/solvers.js";
import { checkObjective } from "./objective.js";
import { trustRegionNewton } from "./newton-cg.js";
import { newton, successiveApproximation, type Settings } from "./newton.js";

/** The options of `root`, `fixedPoint` and `argmin`. */
export interface RootOptions {
  /** Of the estimated error in `x`, relative to its size. By default it is 1e-5 in float32 and 1e-10 in float64. */
  readonly tolerance?: number | undefined;
  /** By default, 100 for `root`, 1,000 for `argmin`, and 10,000 for `fixedPoint`. */
  readonly maxIterations?: number | undefined;
}

/** The function that is zero at the answer, and how to get there. */
interface Method {
  readonly residual: VectorFunction;
  readonly find: (start: NDArray, settings: Settings) => Outcome;
}

interface Problem {
  readonly type: Unknown;
  /** The user's function on a vector, with rules for `order` derivatives. `read` checks its result. */
  readonly trace: (order: number, read: (result: unknown) => ReturnType<typeof like>) => VectorFunction;
}

const MOST_ITERATIONS = 2 ** 31 - 1;

function solved(
  caller: string,
  f: TreeFunction,
  x0: unknown,
  options: RootOptions,
  methodFor: (problem: Problem) => Method,
): Converged<unknown> {
  checkFunction(caller, f);
  return staged(caller, () => {
    const type = unknownOf(caller, "x0", x0, (x) => invoke(caller, f, [x]));
    let { precision } = type;
    const trace: Problem["trace"] = (order, read) =>
      onVector(type, order, (x) => {
        const values = read(invoke(caller, f, [x]));
        precision = coarsestOf([...type.leaves, ...values]);
        return values;
      });
    const { residual, find } = methodFor({ type, trace });
    const settings: Settings = {
      caller,
      precision,
      tolerance: checkSetting(
        caller,
        "tolerance",
        options.tolerance ?? (precision === "float32" ? 1e-5 : 1e-10),
        NON_NEGATIVE,
      ),
      maxIterations: Math.min(checkSetting(caller, "maxIterations", options.maxIterations, COUNT), MOST_ITERATIONS),
    };
    const start = ravel(type.values);
    const invert = (x: NDArray, converged: NDArray): VectorFunction =>
      inverseJacobian(caller, residual, x, { precision }, converged).differentiable();
    const outcome = implicitRoot(caller, residual, () => find(start, settings), invert, start);
    return { ...outcome, x: treeOf(type, outcome.x) };
  }) as Converged<unknown>;
}

function optionsOf(caller: string, options: RootOptions | undefined, maxIterations: number): RootOptions {
  const given = checkOptions(caller, options, ["tolerance", "maxIterations"]);
  return { ...given, maxIterations: given.maxIterations ?? maxIterations };
}

/** The equations of a root may form any tree that has as many elements as the unknown. */
const equationsOf = (caller: string, { type, trace }: Problem): VectorFunction =>
  trace(1, (result) => {
    const values = like(caller, "result", undefined, result);
    const [equations, unknowns] = [lengthOf(values), lengthOf(type.leaves)];
    if (equations === unknowns) return values;
    throw new ShapeError(
      `${caller}: the function gives ${equations} equations for ${unknowns} unknowns; a root needs as many of each, ` +
        "and optim.leastSquares fits other systems",
    );
  });

/**
 * An `x` at which `f(x)` is zero, by Newton's method from `x0`. It runs inside transforms, and has the derivatives of a root by
 * whatever `f` closes over. If it does not converge, `x` is NaN.
 * @example grad((p) => optim.root((x) => sub(square(x), p), 1).x)(4); // 0.25
 */
export function root<X, G = unknown>(
  f: (x: Arrays<G, X>) => unknown,
  x0: X,
  options?: RootOptions,
): Converged<Arrays<G, X>>;
export function root(f: TreeFunction, x0: unknown, options?: RootOptions): Converged<unknown> {
  const caller = "optim.root";
  return solved(caller, f, x0, optionsOf(caller, options, 100), (problem) => {
    const residual = equationsOf(caller, problem);
    return { residual, find: (start, settings) => newton(residual, start, settings) };
  });
}

/**
 * The limit of `x0`, `f(x0)`, `f(f(x0))` and so on, differentiated as a root of `f(x) - x`.
 * @example optim.fixedPoint(cos, 1).x; // 0.739
 */
export function fixedPoint<X, G = unknown>(
  f: (x: Arrays<G, X>) => unknown,
  x0: X,
  options?: RootOptions,
): Converged<Arrays<G, X>>;
export function fixedPoint(f: TreeFunction, x0: unknown, options?: RootOptions): Converged<unknown> {
  const caller = "optim.fixedPoint";
  return solved(caller, f, x0, optionsOf(caller, options, 10_000), ({ type, trace }) => {
    const next = trace(1, (result) => like(caller, "result", type, result));
    return {
      residual: (x) => next(x).sub(x),
      find: (start, settings) => successiveApproximation(next, start, settings),
    };
  });
}

/**
 * A local minimiser of a smooth scalar function, by Newton's method in a trust region, differentiated as a root of the
 * gradient. Unlike `minimize`, it runs inside transforms.
 * @example grad((p) => optim.argmin((x) => square(sub(x, mul(3, p))), 0).x)(1); // 3
 */
export function argmin<X, G = unknown>(
  f: (x: Arrays<G, X>) => Operand,
  x0: X,
  options?: RootOptions,
): Converged<Arrays<G, X>>;
export function argmin(f: TreeFunction, x0: unknown, options?: RootOptions): Converged<unknown> {
  const caller = "optim.argmin";
  return solved(caller, f, x0, optionsOf(caller, options, 1000), ({ trace }) => {
    const traced = trace(2, (result) => [valueOf(checkObjective(caller, result))]);
    const objective = (x: NDArray): NDArray => traced(x).reshape([]);
    const residual = (x: NDArray): NDArray => gradientOf(caller, objective, x);
    return { residual, find: (start, settings) => trustRegionNewton(objective, residual, start, settings) };
  });
}

/**
 * `solve(f, x0)`, with the derivatives of a root of `f`. Nothing in `solve` is differentiated, so it may be any loop.
 * @example grad((p) => customRoot((x) => sub(square(x), p), 1, () => sqrt(p)))(4); // 0.25
 */
export function customRoot<X, G = unknown>(
  f: (x: Arrays<G, X>) => unknown,
  x0: X,
  solve: (f: (x: Arrays<G, X>) => Arrays<G, X>, x0: Arrays<G, X>) => unknown,
): Arrays<G, X>;
export function customRoot(f: TreeFunction, x0: unknown, solve: TreeFunction): unknown {
  const caller = "customRoot";
  checkFunction(caller, solve, "solve");
  return solved(caller, f, x0, { maxIterations: 0 }, (problem) => ({
    residual: equationsOf(caller, problem),
    find: () => {
      const { type } = problem;
      const x = ravel(
        like(caller, "the result of solve", type, invoke(caller, solve, [f, rebuild(type, type.values)])),
      );
      return { x, converged: all(isfinite(x)), iterations: counter() };
    },
  })).x;
}
