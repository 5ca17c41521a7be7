/** Jacobians and Hessians that find their own sparsity. */
import { arange, concatenate, equal, zeros } from "../../core/index.js";
import { isComplex } from "../../core/dtype.js";
import { DTypeError, ShapeError } from "../../core/errors.js";
import { allNodes } from "../../core/graph.js";
import type { NDArray } from "../../core/ndarray.js";
import { valueOf, wrap } from "../../core/operand.js";
import { gather } from "../../core/operations.js";
import { checkOptions } from "../../core/options.js";
import { showType } from "../../core/shape.js";
import { inline } from "../../core/trace.js";
import type { Tree } from "../../core/types/tree.js";
import type { NoOptions, Options } from "../../core/types/verdict.js";
import { checkArgnums, differentiated, type Argnums } from "../../transforms/api/arguments.js";
import { checkFunction, staged, traceTrees, type Traced, type TreeFunction } from "../../transforms/api/boundary.js";
import { forDerivatives, hasRule } from "../../transforms/custom-rules.js";
import { jvp, vjp, vmap } from "../../transforms/index.js";
import { derivedFrom } from "../../transforms/print/lineage.js";
import type { JacobianFault } from "../../transforms/types/derivative.js";
import type { FittingArguments, Unless } from "../../transforms/types/function.js";
import { gradientOf, traceAt, type VectorFunction } from "../derivatives.js";
import { flattenFloats, ravel, unravel } from "../ravel.js";
import { sparseMatrix, type SparseMatrix } from "./matrix.js";
import { planFor, shapeOf, type Directions, type Plan } from "./plan.js";

/** The options of `sparse.jacobian` and `sparse.hessian`. */
export interface SparseOptions {
  /** Which argument to differentiate by, or a list of them, whose columns then lie end to end. The first, by default. */
  readonly argnums?: Argnums;
}

/** Directions are batched until their largest array has about this many elements, which keeps it in cache. */
const ELEMENTS_PER_CHUNK = 2 ** 16;

/** A derivative along each direction, end to end. `widest` is the size of the largest array that one of them needs. */
function along(
  { colours, count }: Directions,
  { dtype }: NDArray,
  widest: number,
  derivative: VectorFunction,
): NDArray {
  const direction = (colour: NDArray): NDArray => derivative(equal(colours, colour).astype(dtype));
  return vmap(direction, { chunkSize: Math.ceil(ELEMENTS_PER_CHUNK / widest) })(arange(count)).reshape([-1]);
}

/** The Jacobian of `f` at `x`, by a plan that was made for it. */
export function jacobianBy(plan: Plan, f: VectorFunction, x: NDArray): SparseMatrix {
  const { rows, columns, forward, reverse, places, widest } = plan;
  const y = f(x);
  const results = [
    ...(forward.count > 0 ? [along(forward, x, widest, (tangent) => jvp(f, [x], [tangent])[1])] : []),
    ...(reverse.count > 0
      ? [along(reverse, y, widest, (cotangent) => vjp(f, [x])[1](cotangent)[0]).astype(y.dtype)]
      : []),
  ];
  const values =
    results.length === 0
      ? zeros([0], { dtype: y.dtype })
      : wrap(gather(valueOf(concatenate(results)), [valueOf(places)], { inBounds: true, unique: false }));
  return sparseMatrix({ rows, columns, values }, shapeOf(plan), forward.count + reverse.count);
}

type Derive = (f: VectorFunction, x: NDArray, traced: Traced) => SparseMatrix;

function sparseDerivative(
  caller: string,
  f: TreeFunction,
  options: SparseOptions | undefined,
  order: 1 | 2,
  derive: Derive,
): TreeFunction {
  checkFunction(caller, f);
  const { argnums = 0 } = checkOptions(caller, options, ["argnums"]);
  checkArgnums(caller, "argnums", argnums);
  return derivedFrom(caller, f, (...args: unknown[]) => {
    const by = differentiated(caller, args, argnums);
    const traced = traceTrees(caller, by.leaves, (inputs) => {
      const result = forDerivatives(order - 1, () => by.call(f, inputs));
      flattenFloats(caller, "result", result);
      return result;
    });
    if ([...by.leaves, ...traced.result.leaves].some(({ dtype }) => isComplex(dtype)))
      throw new DTypeError(`${caller}: needs real arguments and results; pass the real and imaginary parts as arrays`);
    const flat = (x: NDArray): NDArray => ravel(inline(traced.graph, [...traced.captured, ...unravel(by.leaves, x)]));
    return staged(caller, () => derive(flat, ravel(by.values), traced));
  });
}

/**
 * The Jacobian as a sparse matrix, with a row for each element of the result and a column for each element of the argument,
 * in the order of `tree.leaves`. The pattern is found from the graph, and holds for every value of the argument.
 * @example sparse.jacobian((x) => sub(slice(x, [1, null]), slice(x, [0, -1])))(ones([1000])).passes; // 2
 */
export function jacobian<
  Args extends readonly unknown[] = NDArray[],
  R extends Tree = Tree,
  const O extends SparseOptions = NoOptions,
  G = unknown,
>(
  this: Unless<"sparse.jacobian", JacobianFault<G, Args, R, O>, unknown>,
  f: (...args: Args) => R,
  options?: Options<G, "sparse.jacobian", O, SparseOptions>,
): (...args: FittingArguments<G, Args>) => SparseMatrix;
export function jacobian(f: TreeFunction, options?: SparseOptions): TreeFunction {
  const caller = "sparse.jacobian";
  return sparseDerivative(caller, f, options, 1, (flat, x) => jacobianBy(planFor(caller, traceAt(flat, x)), flat, x));
}

/**
 * The Hessian of a scalar function as a sparse matrix, with both triangles.
 * @example sparse.hessian((x) => sum(exp(x)))(zeros([1000])).values.size; // 1000
 */
export function hessian<
  Args extends readonly unknown[] = NDArray[],
  R extends Tree = Tree,
  const O extends SparseOptions = NoOptions,
  G = unknown,
>(
  this: Unless<"sparse.hessian", JacobianFault<G, Args, R, O>, unknown>,
  f: (...args: Args) => R,
  options?: Options<G, "sparse.hessian", O, SparseOptions>,
): (...args: FittingArguments<G, Args>) => SparseMatrix;
export function hessian(f: TreeFunction, options?: SparseOptions): TreeFunction {
  const caller = "sparse.hessian";
  return sparseDerivative(caller, f, options, 2, (flat, x, { graph, result }) => {
    if (result.def.kind !== "leaf" || result.leaves[0].shape.length > 0) {
      const found = result.def.kind === "leaf" ? showType(result.leaves[0]) : "a tree";
      throw new ShapeError(`${caller}: the function should return a scalar, but returned ${found}; reduce it with sum`);
    }
    const gradient = (at: NDArray): NDArray => gradientOf(caller, (each) => flat(each).reshape([]), at);
    // A rule of the user's need not be the derivative of anything, so what it gives need not be symmetric.
    const isSymmetric = !allNodes(graph).some(({ op }) => hasRule(op) && !op.identity);
    return jacobianBy(planFor(caller, traceAt(gradient, x), { isSymmetric }), gradient, x);
  });
}
