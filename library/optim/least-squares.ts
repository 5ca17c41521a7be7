import { array, ShapeError } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { checkOptions } from "../../core/options.js";
import type { Arrays } from "../../core/types/tree.js";
import { invoke, valuesOf, type TreeFunction } from "../../transforms/api/boundary.js";
import { forDerivatives } from "../../transforms/custom-rules.js";
import { TooDenseError } from "../../transforms/sparsity/sets.js";
import { jacobianOf, traceAt, type VectorFunction } from "../derivatives.js";
import { fused } from "../fused.js";
import { EPSILON } from "../precision.js";
import { coarsestOf, flattenFloats, ravel } from "../ravel.js";
import { jacobianBy } from "../sparse/jacobian.js";
import { tryPlan } from "../sparse/plan.js";
import { columnBandOf } from "./banded-step.js";
import { boxOf } from "./box.js";
import { denseLinearisation } from "./dense-model.js";
import { levenbergMarquardt, type Point, type Problem } from "./levenberg-marquardt.js";
import { softener, type Loss } from "./losses.js";
import { Parameters, readVector } from "./parameters.js";
import { checkSolverCall, run, SOLVER_OPTIONS, type Solution, type SolverOptions } from "./run.js";
import { sparseLinearisation } from "./sparse-model.js";
import { dot } from "./vectors.js";

const CALLER = "optim.leastSquares";

/** The options of `leastSquares`. */
export interface LeastSquaresOptions<X> extends SolverOptions<X> {
  /**
   * It has converged once the cosine between the residuals and the span of the Jacobian is at most this, and a
   * full step would change the parameters by at most its square root, relatively. By default it is 1e-5 in float32 and 1e-10 in float64.
   */
  readonly tolerance?: number | undefined;
  /** What large residuals count for: `"linear"`, the default, or the ever more forgiving `"huber"`, `"softL1"`, `"cauchy"` and `"arctan"`. */
  readonly loss?: Loss | undefined;
  /** The size of residual at which a robust loss sets in: 1 by default. */
  readonly fScale?: number | undefined;
}

/** A problem is large once it has this many parameters, and factoring its dense Jacobian takes this many multiplications. */
const [FEWEST_SPARSE_PARAMETERS, MOST_DENSE_WORK] = [100, 2 ** 28];
/** A Jacobian with more than this share of its entries is taken as dense. */
const GREATEST_DENSITY = 1 / 8;

function lineariser(
  f: VectorFunction,
  { x: { length: n }, residuals }: Point,
  vectorOf: (x: Float64Array) => NDArray,
  epsilon: number,
): Problem["linearise"] {
  const m = residuals.size;
  const isLarge = n >= FEWEST_SPARSE_PARAMETERS && m * n * Math.min(m, n) > MOST_DENSE_WORK;
  const plan =
    isLarge && tryPlan(CALLER, traceAt(f, vectorOf(new Float64Array(n))), { mostEntries: m * n * GREATEST_DENSITY });
  if (!plan || plan instanceof TooDenseError) {
    const jacobian = fused((x: NDArray) => jacobianOf(CALLER, f, x));
    return async (point) => denseLinearisation(jacobian(vectorOf(point.x)), point.residuals, epsilon);
  }
  const band = columnBandOf(plan.pattern);
  const entries = fused((x: NDArray) => jacobianBy(plan, f, x).values);
  return async (point) =>
    sparseLinearisation(
      plan.pattern,
      band,
      await readVector(entries(vectorOf(point.x))),
      await readVector(point.residuals),
      epsilon,
    );
}

/**
 * A local minimum of half the sum of squares of `residuals(x)`, by Levenberg-Marquardt. Both `x` and the residuals may
 * be trees. The function and its Jacobian are compiled once, and the Jacobian of a large problem is kept sparse.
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
  const given = checkOptions(CALLER, options, [...SOLVER_OPTIONS, "loss", "fScale"]);
  checkSolverCall(CALLER, residuals, given);
  const soften = softener(CALLER, given.loss, given.fScale);
  const parameters = new Parameters(CALLER, "x0", x0);
  const box = await boxOf(CALLER, given.bounds, parameters);
  let precision = parameters.coarsest;
  const flatResiduals = fused((x: NDArray): NDArray => {
    const result = forDerivatives(1, () => invoke(CALLER, residuals, [parameters.unravel(x)]));
    const flat = flattenFloats(CALLER, "the residuals", result);
    if (flat.leaves.length === 0)
      throw new ShapeError(`${CALLER}: the function returned no residuals; is a return missing?`);
    if (coarsestOf(flat.leaves) === "float32") precision = "float32";
    return soften(ravel(valuesOf(flat)));
  });
  const vectorOf = (x: Float64Array): NDArray => array(x, { dtype: parameters.finest });
  const evaluate = async (x: Float64Array): Promise<Point> => {
    const result = flatResiduals(vectorOf(parameters.round(x)));
    const elements = await readVector(result);
    return { x, value: dot(elements, elements) / 2, residuals: result };
  };
  const start = await evaluate(box.clamp(await readVector(x0)));
  const [epsilon, tolerance] = [EPSILON[precision], given.tolerance ?? (precision === "float32" ? 1e-5 : 1e-10)];
  const linearise = lineariser(flatResiduals, start, vectorOf, epsilon);
  return run(CALLER, levenbergMarquardt({ evaluate, linearise, box, epsilon, tolerance }, start), parameters, given);
}
