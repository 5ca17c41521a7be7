/** Iterative solvers of `a · x = b`, which need only products with `a`. */
import { complexDTypeOf, isComplex } from "../../core/dtype.js";
import { describeValue, DTypeError, ShapeError } from "../../core/errors.js";
import { refuseExtra } from "../../core/functions/arguments.js";
import { zerosLike } from "../../core/index.js";
import { NDArray } from "../../core/ndarray.js";
import { valueOf, wrap } from "../../core/operand.js";
import { checkOptions } from "../../core/options.js";
import { sameShape, showShape, totalSize } from "../../core/shape.js";
import type { Arrays } from "../../core/types/tree.js";
import { invoke, staged, type TreeFunction } from "../../transforms/api/boundary.js";
import { transposeOf, type VectorFunction } from "../derivatives.js";
import { inexactOf } from "../fused.js";
import { like, onVector, treeOf, unknownOf, type Unknown } from "../implicit/problem.js";
import { linearSolution, type System } from "../implicit/theorem.js";
import { EPSILON } from "../precision.js";
import { finestOf, ravel, unravel } from "../ravel.js";
import { checkSetting, COUNT, NON_NEGATIVE, POSITIVE_COUNT } from "../settings.js";
import { checkSparse, isSparse, matmul, type SparseMatrix } from "../sparse/matrix.js";
import type { Converged } from "../types/solvers.js";
import { minimalResiduals, restartFor } from "./krylov/gmres.js";
import { restarted, type Cycle, type Operator } from "./krylov/restart.js";
import { conjugateGradients } from "./krylov/short.js";

/** A square matrix, dense or sparse, that acts on the elements of a tree, or a linear function of that tree. */
export type LinearOperator<X> = NDArray | SparseMatrix | ((x: X) => unknown);

/** The options of `cg`. */
export interface CgOptions<X> {
  /** The first guess, a tree like `b`: zeros by default. */
  readonly x0?: X | undefined;
  /** Of the residual's length, relative to that of `b`. By default it is 1e-5 in float32 and 1e-10 in float64. */
  readonly tolerance?: number | undefined;
  /** The most products with `a`: by default, 10 times the number of unknowns. */
  readonly maxIterations?: number | undefined;
  /** An approximation to the inverse of `a`. */
  readonly preconditioner?: LinearOperator<X> | undefined;
}

/** The options of `gmres`. */
export interface GmresOptions<X> extends CgOptions<X> {
  /** The most basis vectors to keep: 30, or more for a system of under 4,000 unknowns. */
  readonly restart?: number | undefined;
}

const OPTIONS = ["x0", "tolerance", "maxIterations", "preconditioner"] as const;
const MOST_ITERATIONS = 2 ** 31 - 1;

/** A matrix as a function of a vector of this size. */
function multiplier(caller: string, name: string, a: unknown, size: number): VectorFunction {
  if (!(a instanceof NDArray) && !isSparse(a))
    throw new DTypeError(
      `${caller}: ${name} should be a matrix, a sparse matrix or a function, but is ${describeValue(a)}`,
    );
  if (!sameShape(a.shape, [size, size]))
    throw new ShapeError(
      `${caller}: ${name} has shape ${showShape(a.shape)}, but b has ${size} elements; use vmap for a batch of systems`,
    );
  return (x) => (a instanceof NDArray ? a.matmul(x) : matmul(checkSparse(caller, a), x)).astype(x.dtype);
}

function operatorOf(caller: string, name: string, a: unknown, type: Unknown): VectorFunction {
  if (typeof a === "function")
    return onVector(type, 1, (x) =>
      like(caller, `the result of ${name}`, type, invoke(caller, a as TreeFunction, [x])),
    );
  const size = totalSize(type.leaves);
  const multiply = multiplier(caller, name, a, size);
  const entries = isSparse(a) ? a.values : (a as NDArray);
  const complexLeaves = type.leaves.filter(({ dtype }) => isComplex(dtype)).length;
  if (complexLeaves < type.leaves.length && (complexLeaves > 0 || isComplex(entries.dtype)))
    throw new DTypeError(`${caller}: b has real arrays in a complex system; convert them with astype`);
  const dtype = complexLeaves > 0 ? complexDTypeOf(finestOf(type.leaves)) : finestOf(type.leaves);
  return (x) => ravel([valueOf(multiply(wrap(unravel([{ shape: [size], dtype }], x)[0])))]);
}

function solveBy(
  caller: string,
  cycleFor: (size: number) => Cycle,
  a: unknown,
  b: unknown,
  options: CgOptions<unknown>,
): unknown {
  return staged(caller, () => {
    const entries: unknown = isSparse(a) ? a.values : a;
    const promoted = entries instanceof NDArray && b instanceof NDArray ? inexactOf(caller, entries, b)[1] : b;
    const type = unknownOf(caller, "b", promoted, (x) =>
      typeof a === "function" ? invoke(caller, a as TreeFunction, [x]) : x,
    );
    const right = ravel(type.values);
    const {
      x0,
      preconditioner,
      tolerance = type.precision === "float32" ? 1e-5 : 1e-10,
      maxIterations = 10 * right.size,
    } = options;
    const limits = {
      tolerance: checkSetting(caller, "tolerance", tolerance, NON_NEGATIVE),
      maxIterations: Math.min(checkSetting(caller, "maxIterations", maxIterations, COUNT), MOST_ITERATIONS),
      epsilon: EPSILON[type.precision],
    };
    const operator: Operator = {
      apply: operatorOf(caller, "a", a, type),
      precondition:
        preconditioner === undefined ? (x) => x : operatorOf(caller, "preconditioner", preconditioner, type),
    };
    const cycle = cycleFor(right.size);
    const systemOf = (own: Operator): System => ({
      apply: own.apply,
      solve: (r) => restarted(cycle, own, r, zerosLike(r), limits),
    });
    // Conjugate gradients may converge on a matrix that is not quite symmetric, so only the preconditioner is taken to be.
    const transposed = (): System =>
      systemOf({
        apply: transposeOf(operator.apply, right),
        precondition: cycle === conjugateGradients ? operator.precondition : transposeOf(operator.precondition, right),
      });
    const start = x0 === undefined ? zerosLike(right) : ravel(like(caller, "x0", type, x0));
    const outcome = linearSolution(caller, systemOf(operator), transposed, right, (r) =>
      restarted(cycle, operator, r, start, limits),
    );
    return { ...outcome, x: treeOf(type, outcome.x) };
  });
}

/**
 * The `x` for which `a · x = b`, by conjugate gradients, where `a` is symmetric (or Hermitian) and definite. Its derivatives, by `b` and by
 * whatever `a` holds, take one more solve. If it does not converge, or meets signs that `a` is indefinite, `x` is NaN.
 * @example linalg.cg((x) => mul(x, array([2, 4])), array([1, 1])).x; // [0.5, 0.25]
 */
export function cg<B, G = unknown>(
  a: LinearOperator<Arrays<G, NoInfer<B>>>,
  b: B,
  options?: CgOptions<Arrays<G, NoInfer<B>>>,
): Converged<Arrays<G, B>>;
export function cg(a: unknown, b: unknown, options?: CgOptions<unknown>): unknown {
  refuseExtra("linalg.cg", arguments, 3);
  return solveBy("linalg.cg", () => conjugateGradients, a, b, checkOptions("linalg.cg", options, OPTIONS));
}

/**
 * As `cg`, for any `a` that has an inverse, by restarted GMRES.
 * @example linalg.gmres(array([[0, 2], [1, 1]]), array([4, 3])).x; // [1, 2]
 */
export function gmres<B, G = unknown>(
  a: LinearOperator<Arrays<G, NoInfer<B>>>,
  b: B,
  options?: GmresOptions<Arrays<G, NoInfer<B>>>,
): Converged<Arrays<G, B>>;
export function gmres(a: unknown, b: unknown, options?: GmresOptions<unknown>): unknown {
  const caller = "linalg.gmres";
  refuseExtra(caller, arguments, 3);
  const { restart, ...given } = checkOptions(caller, options, [...OPTIONS, "restart"]);
  if (restart !== undefined) checkSetting(caller, "restart", restart, POSITIVE_COUNT);
  return solveBy(caller, (size) => minimalResiduals(restart ?? restartFor(size)), a, b, given);
}
