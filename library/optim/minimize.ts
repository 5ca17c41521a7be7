import { checkOperand, valueOf, type Operand } from "../../core/operand.js";
import { checkOptions } from "../../core/options.js";
import { showType } from "../../core/shape.js";
import { ShapeError, DTypeError } from "../../core/errors.js";
import { isFloat } from "../../core/dtype.js";
import { invoke, type TreeFunction } from "../../transforms/api/boundary.js";
import { valueAndGrad } from "../../transforms/index.js";
import { fused } from "../fused.js";
import { EPSILON } from "../precision.js";
import { checkSetting, POSITIVE_COUNT } from "../settings.js";
import type { Arrays } from "../../core/types/tree.js";
import { searchLine, type Evaluate, type Point } from "./line-search.js";
import { Layout, readVector } from "./parameters.js";
import { checkSolverCall, converged, failed, run, SOLVER_OPTIONS } from "./run.js";
import type { Ending, Solution, Solver, SolverOptions } from "./run.js";
import { judgeStall } from "./stall.js";
import { addScaled, dot, largest, plusScaled, scaled } from "./vectors.js";

const CALLER = "optim.minimize";

/** After this many steps that lower neither the objective nor the gradient, only rounding is left. */
const MOST_IDLE_STEPS = 20;

/** The options of `minimize`. */
export interface MinimizeOptions<X> extends SolverOptions<X> {
  /**
   * It has converged once no entry of the gradient exceeds this, nor this share of the first gradient's largest entry.
   * By default it is 1e-5 in float32 and 1e-8 in float64.
   */
  readonly tolerance?: number | undefined;
  /** How many past steps shape the next: 10 by default. */
  readonly history?: number | undefined;
}

/** A step, the change in the gradient over it, and their product. */
interface Secant {
  readonly step: Float64Array;
  readonly change: Float64Array;
  readonly curvature: number;
}

/** The two-loop recursion: minus the gradient, times the inverse Hessian that the secants imply. */
function directionFrom(gradient: Float64Array, secants: readonly Secant[]): Float64Array {
  const latest = secants.at(-1);
  if (!latest) return scaled(-1 / largest(gradient), gradient);
  const rest = gradient.slice();
  const weights = secants.toReversed().map(({ step, change, curvature }) => {
    const weight = dot(step, rest) / curvature;
    addScaled(rest, -weight, change);
    return weight;
  });
  const direction = scaled(-latest.curvature / dot(latest.change, latest.change), rest);
  for (const { step, change, curvature } of secants)
    addScaled(direction, -weights.pop()! - dot(change, direction) / curvature, step);
  return direction;
}

function limitedMemoryBfgs(
  evaluate: Evaluate,
  start: Point,
  epsilon: number,
  tolerance: number,
  history: number,
): Solver {
  const flatEnough = tolerance * Math.min(1, largest(start.gradient));
  let [current, secants]: [Point, Secant[]] = [start, []];
  let [leastValue, leastSlope, idleSteps] = [Infinity, Infinity, 0];

  async function gradientAt(x: Float64Array): Promise<Float64Array> {
    const { value, gradient } = await evaluate(x);
    return Number.isFinite(value) ? gradient : gradient.fill(NaN);
  }

  const stall = (): Promise<Ending> => judgeStall(gradientAt, current.x, start.x, epsilon);

  async function step(): Promise<Ending | undefined> {
    const direction = directionFrom(current.gradient, secants);
    const next = await searchLine(evaluate, current, direction, epsilon ** (2 / 3) * Math.abs(current.value));
    if (!next && secants.length === 0) return stall();
    if (!next) {
      secants = [];
      return step();
    }
    const [moved, change] = [plusScaled(next.x, -1, current.x), plusScaled(next.gradient, -1, current.gradient)];
    const curvature = dot(moved, change);
    if (curvature > 0) secants = [...secants, { step: moved, change, curvature }].slice(-history);
    current = next;
    return undefined;
  }

  async function assess(): Promise<Ending | undefined> {
    const slope = largest(current.gradient);
    if (!Number.isFinite(slope)) return failed("the gradient is not finite at x");
    if (slope <= flatEnough) return converged("the gradient is within the tolerance");
    idleSteps = current.value < leastValue || slope < leastSlope ? 0 : idleSteps + 1;
    [leastValue, leastSlope] = [Math.min(leastValue, current.value), Math.min(leastSlope, slope)];
    return idleSteps < MOST_IDLE_STEPS ? undefined : stall();
  }

  return { current: () => current, assess, step };
}

function checkObjective(result: unknown): Operand {
  const objective = checkOperand(CALLER, result, "the function's result");
  const { shape, dtype } = valueOf(objective);
  if (shape.length === 0 && isFloat(dtype)) return objective;
  const message = `${CALLER}: the function should return a float scalar, but returned ${showType({ shape, dtype })}`;
  throw shape.length === 0 ? new DTypeError(message) : new ShapeError(`${message}; sum it, or use leastSquares`);
}

/**
 * A local minimum of a smooth scalar function of a tree, by L-BFGS. The function and its gradient are compiled once.
 * @example const { x } = await optim.minimize((p) => sum(square(sub(p, 3))), zeros([2])); // [3, 3]
 */
export function minimize<X, G = unknown>(
  f: (x: Arrays<G, X>) => Operand,
  x0: X,
  options?: MinimizeOptions<Arrays<G, X>>,
): Promise<Solution<Arrays<G, X>>>;
export async function minimize(
  f: TreeFunction,
  x0: unknown,
  options?: MinimizeOptions<never>,
): Promise<Solution<unknown>> {
  const given = checkOptions(CALLER, options, [...SOLVER_OPTIONS, "history"]);
  checkSolverCall(CALLER, f, given);
  const history = checkSetting(CALLER, "history", given.history ?? 10, POSITIVE_COUNT);
  const layout = new Layout(CALLER, "x0", x0);
  let precision = layout.coarsest;
  const objective = (x: unknown): Operand => {
    const value = checkObjective(invoke(CALLER, f, [x]));
    if (valueOf(value).dtype === "float32") precision = "float32";
    return value;
  };
  const compiled = fused(valueAndGrad(objective) as (x: unknown) => unknown);
  const evaluate: Evaluate = async (x) => {
    const results = await readVector(compiled(layout.treeOf(layout.round(x))));
    return { x, value: results[0], gradient: results.subarray(1) };
  };
  const start = await evaluate(await readVector(x0));
  const tolerance = given.tolerance ?? (precision === "float32" ? 1e-5 : 1e-8);
  return run(CALLER, limitedMemoryBfgs(evaluate, start, EPSILON[precision], tolerance, history), layout, given);
}
