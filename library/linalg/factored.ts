/** LU factors that a caller keeps, in LAPACK's form. */
import { describeValue, DTypeError, ShapeError } from "../../core/errors.js";
import { isInteger } from "../../core/dtype.js";
import { refuseExtra } from "../../core/functions/arguments.js";
import { all, arange, at, expandDims, less, lessEqual, logicalAnd, where } from "../../core/index.js";
import { NDArray } from "../../core/ndarray.js";
import { sameShape, showShape } from "../../core/shape.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { scan } from "../../transforms/index.js";
import type { LuFactor, Solved } from "../types/linalg.js";
import { batched, batchedSolver, checkMatrices, checkSquare, checkSystem } from "./batch.js";
import type { Pair } from "./blocks.js";
import { lu, solveFactored } from "./lu.js";

const swapped = (x: NDArray, i: NDArray, j: NDArray): NDArray =>
  at(at(x, i).set(at(x, j).get()), j).set(at(x, i).get());

/** The swaps that bring rows into this order. `rows` says which row is in each place, and `places` is its inverse. */
function pivotsOf(order: NDArray): NDArray {
  const step = ([rows, places]: Pair, [i, wanted]: Pair): [Pair, NDArray] => {
    const pivot = at(places, wanted).get();
    return [[swapped(rows, i, pivot), swapped(places, wanted, at(rows, i).get())], pivot];
  };
  const identity = arange(order.size);
  return order.size === 0 ? order : scan(step, [identity, identity], [identity, order])[1];
}

function orderOf(pivots: NDArray): NDArray {
  const identity = arange(pivots.size);
  const step = (rows: NDArray, [i, pivot]: Pair): [NDArray, null] => [swapped(rows, i, pivot), null];
  return pivots.size === 0 ? pivots : scan(step, identity, [identity, pivots])[0];
}

const factorisations = batched((a): Pair => {
  const { packed, order } = lu(a);
  return [packed, pivotsOf(order)];
});

const solutions = batchedSolver((packed, b, column) => {
  const pivots = column.reshape([column.size]).astype("int32");
  const isValid = all(logicalAnd(lessEqual(0, pivots), less(pivots, pivots.size)));
  return solveFactored({ packed, order: orderOf(pivots) }, b).mul(where(isValid, 1, NaN));
});

/**
 * `[lu, pivots]` for `luSolve`, as in SciPy. `lu` holds U, and below it L, whose diagonal is 1. Their product is `a`
 * after each row `i` in turn is swapped with row `pivots[i]`.
 * @example const [lu, pivots] = linalg.luFactor(array([[0, 2], [1, 1]])); // pivots: [1, 1]
 */
export function luFactor<A extends NDArray, G = unknown>(a: Checked<A, LuFactor<G, A>>): Result<LuFactor<G, A>, Pair>;
export function luFactor(a: NDArray): Pair {
  return factorisations(checkSquare("linalg.luFactor", checkMatrices("linalg.luFactor", a, arguments)));
}

/**
 * The `x` for which `a · x = b`, given `luFactor(a)`. A pivot that is out of range gives NaN.
 * @example linalg.luSolve(linalg.luFactor(array([[0, 2], [1, 1]])), array([4, 3])); // [1, 2]
 */
export function luSolve<A extends NDArray, B extends NDArray, G = unknown>(
  factors: readonly [lu: A, pivots: NDArray],
  b: Checked<B, Solved<G, "linalg.luSolve", A, B>>,
): Result<Solved<G, "linalg.luSolve", A, B>>;
export function luSolve(given: readonly [NDArray, NDArray], b: NDArray): NDArray {
  const caller = "linalg.luSolve";
  refuseExtra(caller, arguments, 2);
  if (!Array.isArray(given) || given.length !== 2 || !(given[1] instanceof NDArray)) {
    throw new DTypeError(`${caller}: needs the [lu, pivots] of luFactor, got ${describeValue(given)}`);
  }
  const [[packed, right], pivots] = [checkSystem(caller, given[0], b), given[1]];
  if (!isInteger(pivots.dtype)) throw new DTypeError(`${caller}: the pivots must be integers, got ${pivots.dtype}`);
  if (!sameShape(pivots.shape, checkSquare(caller, packed).shape.slice(0, -1))) {
    throw new ShapeError(
      `${caller}: pivots of shape ${showShape(pivots.shape)} do not fit factors of shape ${showShape(packed.shape)}`,
    );
  }
  return solutions(packed, right, expandDims(pivots, -1));
}
