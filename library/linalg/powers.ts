/** Powers and the exponential of a matrix. */
import { isComplex, isFloat } from "../../core/dtype.js";
import { DTypeError } from "../../core/errors.js";
import { checkRank, checkInteger, refuseExtra } from "../../core/functions/arguments.js";
import { asNumbers, checkedValue } from "../../core/functions/promotion.js";
import { abs, broadcastTo, ceil, diag, diagonal, eye, less, lessEqual, log2, maximum, ones } from "../../core/index.js";
import { pow, where, zerosLike } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { wrap } from "../../core/operand.js";
import { range } from "../../core/shape.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { stopGradient, whileLoop } from "../../transforms/index.js";
import { inexactOf, specialised } from "../fused.js";
import { floatDTypeOf } from "../precision.js";
import type { MatrixPower, SameSquare } from "../types/linalg.js";
import { batched, checkMatrices, checkSquare } from "./batch.js";
import { asColumn, type Pair } from "./blocks.js";
import { inverses } from "./solve.js";

const identityLike = (a: NDArray): NDArray => eye(a.shape[a.ndim - 1], { dtype: a.dtype });

function bySquaring(n: number, a: NDArray): NDArray {
  if (n < 2) return n === 1 ? a : broadcastTo(identityLike(a), a.shape);
  const root = bySquaring(Math.floor(n / 2), a);
  return n % 2 === 0 ? root.matmul(root) : root.matmul(root).matmul(a);
}

const power = specialised((n: number, a: NDArray) => bySquaring(Math.abs(n), n < 0 ? inverses(a) : a));

/**
 * The product of `n` copies of `a`, or for a negative `n` of its inverse, by repeated squaring. Integers stay integers.
 * @example linalg.matrixPower(array([[1, 1], [1, 0]]), 10); // [[89, 55], [55, 34]]
 */
export function matrixPower<A extends NDArray, G = unknown>(
  a: Checked<A, MatrixPower<G, A>>,
  n: number,
): Result<MatrixPower<G, A>>;
export function matrixPower(a: NDArray, n: number): NDArray {
  const caller = "linalg.matrixPower";
  refuseExtra(caller, arguments, 2);
  const [base, count] = [wrap(asNumbers(checkedValue(caller, a))), checkInteger(caller, "n", n)];
  checkRank(caller, base.shape, 2);
  if (count < 0 && !isFloat(base.dtype) && !isComplex(base.dtype)) {
    throw new DTypeError(`${caller}: the power ${count} needs floats, got ${a.dtype}; convert with astype`);
  }
  return power(count, checkSquare(caller, base));
}

/** The terms of the series are taken four at a time. So many fours leave less than rounding at a norm of 1. */
const TERM_GROUPS = { float32: 3, float64: 5 };
/** A matrix whose norm is beyond 2 to this gives NaN. */
const MOST_SQUARINGS = 64;

const factorial = (n: number): number => (n < 2 ? 1 : n * factorial(n - 1));

/** exp(A) - I by Taylor's series, as a polynomial in A⁴ (Paterson and Stockmeyer). */
function series(a: NDArray): NDArray {
  const square = a.matmul(a);
  const powers = [a, square, square.matmul(a), square.matmul(square)];
  const group = (k: number): NDArray =>
    powers.map((x, i): NDArray => x.mul(1 / factorial(4 * k + i + 1))).reduce((total, term) => total.add(term));
  return range(TERM_GROUPS[floatDTypeOf(a)])
    .map(group)
    .reduceRight((later, terms) => terms.add(powers[3].matmul(later)));
}

/**
 * The square of diag(units) + rest, in the same form. Each unit is 1 while its diagonal entry is over a half, and then 0.
 * So a slow mode is not rounded against 1 while a fast one sets the scale, and one that decays keeps its digits.
 */
function squared([units, rest]: Pair): Pair {
  const next = rest.matmul(rest).add(rest.mul(units.add(asColumn(units))));
  const dropped = where(less(abs(diagonal(next).add(1)), 0.5), units, 0);
  return [units.sub(dropped), next.add(diag(dropped))];
}

/** exp(A) = exp(A / 2ˢ) squared s times. */
const exponentials = batched((a) => {
  if (a.size === 0) return a;
  const norm = abs(stopGradient(a)).sum({ axis: 0 }).max();
  const squarings = maximum(ceil(log2(norm)), 0);
  const start: Pair = [ones([a.shape[0]], { dtype: a.dtype }), series(a.mul(pow(0.5, squarings)))];
  type State = [done: NDArray, x: Pair];
  const [, [units, rest]] = whileLoop(
    ([done]: State) => less(done, squarings),
    ([done, x]: State): State => [done.add(1), squared(x)],
    [zerosLike(squarings), start],
    { maxSteps: MOST_SQUARINGS },
  );
  return rest.add(diag(units)).mul(where(lessEqual(squarings, MOST_SQUARINGS), 1, NaN));
});

/**
 * The matrix exponential, so that `expm(a) · y` solves `y' = a · y` over one unit of time.
 * @example linalg.expm(array([[0, 1], [0, 0]])); // [[1, 1], [0, 1]]
 */
export function expm<A extends NDArray, G = unknown>(
  a: Checked<A, SameSquare<G, "linalg.expm", A>>,
): Result<SameSquare<G, "linalg.expm", A>>;
export function expm(a: NDArray): NDArray {
  return exponentials(checkSquare("linalg.expm", checkMatrices("linalg.expm", a, arguments, inexactOf)));
}
