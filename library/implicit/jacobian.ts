/** Solves with the Jacobian of a function from a vector to one of the same size, by a method that suits the size. */
import { eye, where, zerosLike } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { TooDenseError } from "../../transforms/sparsity/sets.js";
import {
  jacobianOf,
  linearized,
  traceAt,
  transposedJacobian,
  transposeOf,
  type VectorFunction,
} from "../derivatives.js";
import { minimalResiduals, restartFor } from "../linalg/krylov/gmres.js";
import { restarted, type Operator } from "../linalg/krylov/restart.js";
import { stabilisedBiconjugateGradients } from "../linalg/krylov/short.js";
import { solve } from "../linalg/solve.js";
import { EPSILON } from "../precision.js";
import { jacobianBy } from "../sparse/jacobian.js";
import { tryPlan, type Plan } from "../sparse/plan.js";
import { bandInverse, bandOf, WIDEST_BAND, type Band } from "./band.js";
import { detached } from "./problem.js";
import { inverseOf, type System } from "./theorem.js";

/** Up to the first size a dense matrix is the quickest. Up to the second it is the surest, unless there is a band. */
const [LARGEST_SMALL, LARGEST_DENSE] = [128, 1024];

/** Of the residual of an iterative solve. */
export const LINEAR_TOLERANCE = { float32: 1e-6, float64: 1e-11 } as const;

/** An unpreconditioned Laplacian in two dimensions takes a few times the square root of its size. */
export const iterationsFor = (size: number): number => 1000 + 20 * Math.ceil(Math.sqrt(size));

export interface Accuracy {
  readonly precision: "float32" | "float64";
  readonly tolerance?: number;
}

/** r ↦ J⁻¹ r, which gives NaN or infinity where J is singular. */
export interface Inverse {
  /** For an iteration that is not differentiated. */
  readonly plain: VectorFunction;
  readonly differentiable: () => VectorFunction;
}

const bands = new WeakMap<Plan, Band | undefined>();

function bandedPlan(caller: string, f: VectorFunction, x: NDArray): readonly [Plan, Band] | undefined {
  const plan = tryPlan(caller, traceAt(f, x), { mostEntries: x.size * (2 * WIDEST_BAND + 1) });
  if (plan instanceof TooDenseError) return undefined;
  if (!bands.has(plan)) bands.set(plan, bandOf(plan.pattern));
  const band = bands.get(plan);
  return band && [plan, band];
}

/** BiCGSTAB is quick and GMRES is sure, so the second goes on from wherever the first stops. */
function systemOf(operator: Operator, { precision, tolerance = LINEAR_TOLERANCE[precision] }: Accuracy): System {
  return {
    apply: operator.apply,
    solve: (b) => {
      const limits = { tolerance, maxIterations: iterationsFor(b.size), epsilon: EPSILON[precision] };
      const { x } = restarted(stabilisedBiconjugateGradients, operator, b, zerosLike(b), limits);
      return restarted(minimalResiduals(restartFor(b.size)), operator, b, x, limits);
    },
  };
}

/** Where `isValid` is false the result means nothing, but a right-hand side of zeros still gives zeros. */
export function inverseJacobian(
  caller: string,
  f: VectorFunction,
  x: NDArray,
  accuracy: Accuracy,
  isValid?: NDArray,
): Inverse {
  const banded = x.size > LARGEST_SMALL ? bandedPlan(caller, f, x) : undefined;
  if (!banded && x.size <= LARGEST_DENSE) {
    const jacobian = jacobianOf(caller, f, x);
    const matrix: NDArray = isValid ? where(isValid, jacobian, eye(x.size, { dtype: x.dtype })) : jacobian;
    const plain = (r: NDArray): NDArray => solve(matrix, r);
    return { plain, differentiable: () => plain };
  }
  const precondition: VectorFunction = banded
    ? bandInverse(
        banded[1],
        detached(caller, () => jacobianBy(banded[0], f, x).values),
      )
    : (r) => r;
  const own = systemOf({ apply: linearized(caller, f, x)[1], precondition }, accuracy);
  const transposed = (): System =>
    systemOf({ apply: transposedJacobian(f, x), precondition: transposeOf(precondition, x) }, accuracy);
  return {
    plain: (r) => {
      const outcome = own.solve(r);
      return where(outcome.converged, outcome.x, NaN);
    },
    differentiable: () => inverseOf(caller, own, transposed),
  };
}
