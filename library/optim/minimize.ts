import { conj } from "../../core/index.js";
import { valueOf, wrap, type Operand } from "../../core/operand.js";
import { checkFlag, checkOptions } from "../../core/options.js";
import { mapTrees } from "../../core/tree.js";
import type { Arrays } from "../../core/types/tree.js";
import { checkPair, invoke, type TreeFunction } from "../../transforms/api/boundary.js";
import { forDerivatives } from "../../transforms/custom-rules.js";
import { jacfwd, valueAndGrad } from "../../transforms/index.js";
import { goesForward, traceAt } from "../derivatives.js";
import { fused } from "../fused.js";
import { EPSILON } from "../precision.js";
import { coarsestOf } from "../ravel.js";
import { checkSetting, POSITIVE_COUNT } from "../settings.js";
import { boxOf } from "./box.js";
import { limitedMemoryBfgs } from "./lbfgs.js";
import type { Evaluate } from "./line-search.js";
import { checkObjective } from "./objective.js";
import { Parameters, readVector } from "./parameters.js";
import { checkSolverCall, run, SOLVER_OPTIONS, type Solution, type SolverOptions } from "./run.js";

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

type Objective = (x: unknown) => readonly [value: Operand, aux: unknown];

/** From a tree to `[[value, gradient], aux]`, in reverse mode if the function allows it. */
function withGradient(objective: Objective, parameters: Parameters): (x: unknown) => readonly [unknown, unknown] {
  const ofVector = (x: Operand): Operand => objective(parameters.unravel(wrap(valueOf(x))))[0];
  const vector = { shape: [parameters.size], dtype: parameters.finest };
  if (
    goesForward(
      CALLER,
      traceAt((x) => wrap(valueOf(ofVector(x))), vector),
      false,
    )
  ) {
    const gradient = jacfwd(ofVector) as (x: Operand) => unknown;
    return fused((x: unknown) => {
      const [value, aux] = objective(x);
      return [[value, gradient(parameters.ravel(x))], aux];
    });
  }
  const both = valueAndGrad(objective as never, { hasAux: true }) as (x: unknown) => [ReturnType<Objective>, unknown];
  return fused((x: unknown) => {
    const [[value, aux], gradient] = both(x);
    // The way uphill is the conjugate of a complex gradient.
    return [[value, mapTrees((leaf) => conj(leaf as Operand), gradient)], aux];
  });
}

/**
 * A local minimum of a smooth scalar function of a tree, by L-BFGS. The function and its gradient are compiled once.
 * With `hasAux` the function gives `[value, aux]`, and the result has the `aux` of its `x`.
 * @example const { x } = await optim.minimize((p) => sum(square(sub(p, 3))), zeros([2]), { bounds: [0, 2] }); // [2, 2]
 */
export function minimize<X, Aux, G = unknown>(
  f: (x: Arrays<G, X>) => readonly [Operand, Aux],
  x0: X,
  options: MinimizeOptions<Arrays<G, X>> & { readonly hasAux: true },
): Promise<Solution<Arrays<G, X>> & { readonly aux: Arrays<G, Aux> }>;
export function minimize<X, G = unknown>(
  f: (x: Arrays<G, X>) => Operand,
  x0: X,
  options?: MinimizeOptions<Arrays<G, X>> & { readonly hasAux?: false | undefined },
): Promise<Solution<Arrays<G, X>>>;
export async function minimize(
  f: TreeFunction,
  x0: unknown,
  options?: MinimizeOptions<never> & { readonly hasAux?: boolean | undefined },
): Promise<Solution<unknown>> {
  const given = checkOptions(CALLER, options, [...SOLVER_OPTIONS, "history", "hasAux"]);
  checkSolverCall(CALLER, f, given);
  const history = checkSetting(CALLER, "history", given.history ?? 10, POSITIVE_COUNT);
  const hasAux = checkFlag(CALLER, "hasAux", given.hasAux);
  const parameters = new Parameters(CALLER, "x0", x0);
  const box = await boxOf(CALLER, given.bounds, parameters);
  let precision = parameters.coarsest;
  const objective: Objective = fused((x: unknown) => {
    const result = forDerivatives(1, () => invoke(CALLER, f, [x]));
    const [first, aux] = hasAux ? checkPair(CALLER, "[value, aux], as hasAux is set", result) : [result, null];
    const value = checkObjective(CALLER, first);
    if (coarsestOf([valueOf(value)]) === "float32") precision = "float32";
    return [value, aux];
  });
  const compiled = withGradient(objective, parameters);
  const evaluate: Evaluate = async (x) => {
    const [numbers, aux] = compiled(parameters.treeOf(parameters.round(x)));
    const results = await readVector(numbers);
    return { x, value: results[0], gradient: results.subarray(1), extras: hasAux ? { aux } : {} };
  };
  const start = await evaluate(box.clamp(await readVector(x0)));
  const tolerance = given.tolerance ?? (precision === "float32" ? 1e-6 : 1e-8);
  const solver = limitedMemoryBfgs({ evaluate, box, epsilon: EPSILON[precision], tolerance, history }, start);
  return run(CALLER, solver, parameters, given);
}
