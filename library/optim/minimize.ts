import { checkOperand, valueOf, type Operand } from "../../core/operand.js";
import { checkOptions } from "../../core/options.js";
import { showType } from "../../core/shape.js";
import { ShapeError, DTypeError } from "../../core/errors.js";
import { isFloat } from "../../core/dtype.js";
import { conj } from "../../core/index.js";
import { mapTrees } from "../../core/tree.js";
import { invoke, type TreeFunction } from "../../transforms/api/boundary.js";
import { valueAndGrad } from "../../transforms/index.js";
import { fused } from "../fused.js";
import { EPSILON } from "../precision.js";
import { checkSetting, POSITIVE_COUNT } from "../settings.js";
import type { Arrays } from "../../core/types/tree.js";
import { limitedMemoryBfgs } from "./lbfgs.js";
import type { Evaluate } from "./line-search.js";
import { Layout, readVector } from "./parameters.js";
import { checkSolverCall, run, SOLVER_OPTIONS } from "./run.js";
import type { Solution, SolverOptions } from "./run.js";

const CALLER = "optim.minimize";

/** The options of `minimize`. */
export interface MinimizeOptions<X> extends SolverOptions<X> {
  /**
   * It has converged once no entry of the gradient exceeds this, nor this share of the first gradient's largest entry.
   * By default it is 1e-6 in float32 and 1e-8 in float64.
   */
  readonly tolerance?: number | undefined;
  /** How many past steps shape the next: 10 by default. */
  readonly history?: number | undefined;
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
  // The way uphill is the conjugate of a complex gradient.
  const compiled = fused((x: unknown) =>
    mapTrees((leaf) => conj(leaf as Operand), valueAndGrad(objective)(x as never)),
  );
  const evaluate: Evaluate = async (x) => {
    const results = await readVector(compiled(layout.treeOf(layout.round(x))));
    return { x, value: results[0], gradient: results.subarray(1) };
  };
  const start = await evaluate(await readVector(x0));
  const tolerance = given.tolerance ?? (precision === "float32" ? 1e-6 : 1e-8);
  return run(CALLER, limitedMemoryBfgs(evaluate, start, EPSILON[precision], tolerance, history), layout, given);
}
