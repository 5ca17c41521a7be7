import { TRAITS } from "../../core/dtype.js";
import { toPairs } from "../../core/pairs.js";
import { array, concatenate, ShapeError, zeros } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { valueOf, wrap } from "../../core/operand.js";
import { checkOptions } from "../../core/options.js";
import { invoke, type TreeFunction } from "../../transforms/api/boundary.js";
import { jacfwd } from "../../transforms/index.js";
import { fused } from "../fused.js";
import { EPSILON } from "../precision.js";
import type { Arrays } from "../../core/types/tree.js";
import { flattenFloats, Layout, readVector } from "./parameters.js";
import { checkSolverCall, converged, failed, run, SOLVER_OPTIONS } from "./run.js";
import type { Ending, Iterate, Solution, Solver, SolverOptions } from "./run.js";
import { judgeStall } from "./stall.js";
import { modelOf, stepWithin, type Model } from "./trust-region.js";
import { dot, lengthOf, plusScaled } from "./vectors.js";

const CALLER = "optim.leastSquares";

/** The options of `leastSquares`. */
export interface LeastSquaresOptions<X> extends SolverOptions<X> {
  /**
   * It has converged once the cosine between the residuals and the span of the Jacobian is at most this, and a
   * full step would change the parameters by at most its square root, relatively. By default it is 1e-5 in float32 and 1e-10 in float64.
   */
  readonly tolerance?: number | undefined;
}

interface Point extends Iterate {
  readonly residuals: NDArray;
}

interface Problem {
  readonly evaluate: (x: Float64Array) => Promise<Point>;
  readonly jacobianAt: (x: Float64Array) => NDArray;
  readonly epsilon: number;
  readonly tolerance: number;
}

/** A step is taken if the objective falls by this share of the prediction. */
const SUFFICIENT_DECREASE = 1e-4;
/** The model is trusted further if it falls by this share. */
const GOOD_AGREEMENT = 0.75;

function levenbergMarquardt({ evaluate, jacobianAt, epsilon, tolerance }: Problem, start: Point): Solver {
  let current = start;
  let model: Model | undefined;
  let radius: number | undefined;
  let leap: Point | undefined;
  let [leastValue, leastReach] = [Infinity, Infinity];

  const residualLength = (): number => Math.sqrt(2 * current.value);
  const scaledSize = ({ scales }: Model): number => lengthOf(scales.map((scale, i) => scale * current.x[i]));
  /** Rounding each parameter changes the residuals by about epsilon times its scaled size. */
  const noiseIn = (local: Model): number => 4 * epsilon * residualLength() * (residualLength() + scaledSize(local));

  /** A full step along the doubtful directions too, if the objective bears out what they promise. */
  async function leapFrom(local: Model): Promise<Point | undefined> {
    if (!local.whole) return undefined;
    const { move, predicted } = stepWithin(local.whole, Infinity);
    if (predicted <= noiseIn(local)) return undefined;
    const next = await evaluate(plusScaled(current.x, 1, move));
    return current.value - next.value > GOOD_AGREEMENT * predicted ? next : undefined;
  }

  async function assess(): Promise<Ending | undefined> {
    if (current.value === 0 || current.x.length === 0) return converged("there is nothing left to fit");
    model = await modelOf(
      jacobianAt(current.x),
      current.residuals,
      model?.scales ?? new Float64Array(current.x.length),
      epsilon,
    );
    if (!model) return failed("the Jacobian is not finite at x");
    // Once a full step promises less than the noise, steps go on for as long as they improve anything.
    const reach = lengthOf(model.parts);
    const isOrthogonal = reach <= Math.min(tolerance * residualLength(), Math.sqrt(tolerance) * scaledSize(model));
    const isSettled = reach ** 2 / 2 <= noiseIn(model) && reach >= leastReach && current.value >= leastValue;
    [leastValue, leastReach] = [Math.min(leastValue, current.value), Math.min(leastReach, reach)];
    if (!isOrthogonal && !isSettled) return undefined;
    if (!model.isStale) {
      if ((leap = await leapFrom(model))) return undefined;
      return converged(
        isOrthogonal ? "the residuals are orthogonal to the Jacobian" : "the objective is flat to within its rounding",
      );
    }
    [model, radius] = [undefined, undefined];
    return assess();
  }

  const gradientAt = async (x: Float64Array): Promise<Float64Array> =>
    readVector((await evaluate(x)).residuals.matmul(jacobianAt(x)));

  async function step(): Promise<Ending | undefined> {
    if (leap) {
      [current, leap] = [leap, undefined];
      return undefined;
    }
    const local = model!;
    const isPolishing = dot(local.parts, local.parts) / 2 <= noiseIn(local);
    // A first step that is too short to change the objective would look like a stall.
    radius ??= Math.max(scaledSize(local) || residualLength(), Math.cbrt(epsilon) * residualLength());
    for (;;) {
      const { move, length, predicted } = stepWithin(local, radius);
      const next = await evaluate(plusScaled(current.x, 1, move));
      const fall = current.value - next.value;
      const agreement = isPolishing && fall >= -noiseIn(local) ? 1 : fall / predicted;
      radius = agreement > GOOD_AGREEMENT ? Math.max(radius, 2 * length) : agreement > 0.25 ? radius : length / 4;
      if (agreement > SUFFICIENT_DECREASE) {
        current = next;
        return undefined;
      }
      const isMeasurable = predicted > epsilon * current.value;
      if (!isMeasurable) return judgeStall(gradientAt, current.x, start.x, epsilon);
    }
  }

  return { current: () => current, assess, step };
}

/**
 * A local minimum of half the sum of squares of `residuals(x)`, by Levenberg-Marquardt. Both `x` and the residuals may
 * be trees. The function and its Jacobian are compiled once.
 * @example
 * const t = array([0, 1, 2]);
 * const { x } = await optim.leastSquares(({ rate }) => sub(exp(mul(rate, t)), array([1, 2, 4])), { rate: 0 }); // log 2
 */
export function leastSquares<X, G = unknown>(
  residuals: (x: Arrays<G, X>) => unknown,
  x0: X,
  options?: LeastSquaresOptions<Arrays<G, X>>,
): Promise<Solution<Arrays<G, X>>>;
export async function leastSquares(
  residuals: TreeFunction,
  x0: unknown,
  options?: LeastSquaresOptions<never>,
): Promise<Solution<unknown>> {
  const given = checkOptions(CALLER, options, SOLVER_OPTIONS);
  checkSolverCall(CALLER, residuals, given);
  const layout = new Layout(CALLER, "x0", x0);
  let precision = layout.coarsest;
  const flatResiduals = fused((x: NDArray): NDArray => {
    const { operands, leaves } = flattenFloats(CALLER, "the residuals", invoke(CALLER, residuals, [layout.unravel(x)]));
    if (leaves.length === 0)
      throw new ShapeError(`${CALLER}: the function returned no residuals; is a return missing?`);
    if (leaves.some(({ dtype }) => TRAITS[dtype].compute === "float32")) precision = "float32";
    return concatenate([zeros([0]), ...operands.map((part) => wrap(toPairs(valueOf(part))).reshape([-1]))]);
  });
  const jacobian = fused(jacfwd(flatResiduals) as typeof flatResiduals);
  const vectorOf = (x: Float64Array): NDArray => array(x, { dtype: layout.finest });
  const evaluate = async (x: Float64Array): Promise<Point> => {
    const result = flatResiduals(vectorOf(layout.round(x)));
    const elements = await readVector(result);
    return { x, value: dot(elements, elements) / 2, residuals: result };
  };
  const start = await evaluate(await readVector(x0));
  const tolerance = given.tolerance ?? (precision === "float32" ? 1e-5 : 1e-10);
  const problem: Problem = {
    evaluate,
    jacobianAt: (x) => jacobian(vectorOf(x)),
    epsilon: EPSILON[precision],
    tolerance,
  };
  return run(CALLER, levenbergMarquardt(problem, start), layout, given);
}
