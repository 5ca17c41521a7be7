/**
 * The secular equation 1 + Σ z[j]² / (pole[j] - λ) = 0, whose roots are the eigenvalues of diag(pole) + z zᵀ. It is solved
 * in float64, for all the roots at once, on a problem scaled to about 1.
 *
 * LAPACK first deflates the poles that coincide or have no weight, which makes the sizes depend on the data. Here they
 * are moved apart, and given weight, by far less than rounding would, so that one root lies strictly after each pole.
 */
import { abs, any, arange, argsort, at, equal, less, lessEqual, logicalAnd, logicalNot } from "../../core/index.js";
import { maximum, minimum, ones, prod, roll, sqrt, square, where, zeros } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { whileLoop } from "../../transforms/index.js";
import { EPSILON } from "../precision.js";
import { asColumn } from "./blocks.js";
import { inversePermutation } from "./lu.js";

/** The least gap between values, and the least weight. Its tenth power, which the iteration meets, is still a float. */
export const GRAIN = 2 ** -100;
/** A root this near its pole was moved by `GRAIN` alone. */
const UNMOVED = 2 ** -170;
/** The iteration converges cubically, so a relative step this small leaves an error below rounding. */
const LAST_STEP = 2 ** -18;
/** Four or five are usual. */
const MOST_ITERATIONS = 100;

/** The number `value + rank · GRAIN`, kept in two parts so that differences keep their relative accuracy. */
export type Spaced = Readonly<Record<"value" | "rank", NDArray>>;

/** The pole that goes with `a` less the pole that goes with `b`. */
export type Gap = (a: Spaced, b: Spaced) => NDArray;

export const difference: Gap = (a, b) => a.value.sub(b.value).add(a.rank.sub(b.rank).mul(GRAIN));

const mapped = ({ value, rank }: Spaced, f: (x: NDArray) => NDArray): Spaced => ({ value: f(value), rank: f(rank) });

export interface Roots {
  /** Root `i`, in rising order, is the pole of `origins[i]` plus `offsets[i]`. */
  readonly origins: NDArray;
  readonly offsets: NDArray;
  /** The values as they were spaced, in their given order. */
  readonly values: NDArray;
  /** Row `i` is the eigenvector z / (λ - pole) of root `i`. */
  readonly vectors: NDArray;
}

/**
 * Solves g(x) = sign + Σ weight[j] / (poles[i, j] - x) = 0 in each row, where 0 and `width` are neighbouring poles and
 * the root is in the first half between them. Gragg's iteration takes the root of c - a / x + b / (width - x), fitted
 * to g and two derivatives, and falls to the root, so a g below its rounding error ends it.
 * All the terms of `a` and `b` are positive.
 */
function iterate(poles: NDArray, weights: NDArray, sign: NDArray, width: NDArray): NDArray {
  type State = [iterations: NDArray, x: NDArray, isActive: NDArray];
  const total = (terms: NDArray): NDArray => terms.mul(weights).sum({ axis: 1, keepDims: true });
  const advance = ([iterations, x, isActive]: State): State => {
    const [r, rest] = [x.div(poles.sub(x)), width.sub(x)];
    const g = sign.add(total(r).div(x));
    const noise = total(abs(r)).div(x).add(1).mul(EPSILON.float64);
    const a = total(square(r).mul(maximum(x.sub(rest.mul(r)), 0))).div(width);
    const b = total(square(r).mul(r.add(1)))
      .mul(square(rest.div(x)))
      .mul(rest.div(width));
    const [withoutNear, far] = [g.add(a.div(x)), b.div(rest)];
    // The quadratic is (withoutNear - far) x² - linear x + a width.
    const linear = withoutNear.mul(width).add(a).sub(far.mul(x));
    const radical = sqrt(square(linear.sub(a.mul(2))).add(a.mul(b).mul(4)));
    const root = where(
      less(0, linear),
      a.mul(width).mul(2).div(linear.add(radical)),
      linear.sub(radical).div(withoutNear.sub(far).mul(2)),
    );
    const moves = logicalAnd(isActive, less(noise, g));
    const next = where(moves, minimum(root, width.mul(0.5)), x);
    return [iterations.add(1), next, less(x.mul(LAST_STEP), abs(next.sub(x)))];
  };
  const [, x, isActive] = whileLoop(
    ([iterations, , flags]: State) => logicalAnd(less(iterations, MOST_ITERATIONS), any(flags)),
    advance,
    [zeros([], { dtype: "int32" }), width.mul(0.5), ones(width.shape, { dtype: "bool" })],
  );
  return where(logicalNot(isActive), x, NaN);
}

/** The roots for the poles that `gap` makes of `values`, which may come in any order. Ties keep that order. */
export function secularRoots(gap: Gap, values: NDArray, z: NDArray): Roots {
  const [order, ranks] = [argsort(values), arange(values.size).astype("float64")];
  const given: Spaced = { value: values, rank: inversePermutation(order).astype("float64") };
  const lower = mapped({ value: at(values, order).get(), rank: ranks }, asColumn);
  const upper: Spaced = { value: roll(lower.value, -1, { axis: 0 }), rank: lower.rank.add(1) };
  const [weights, isLast] = [square(maximum(abs(z), GRAIN)), equal(upper.rank, values.size)];
  // The last root is within the total weight of its pole.
  const width = where(isLast, weights.sum().mul(2), gap(upper, lower));

  // Each root is measured from the nearer of its two poles, which keeps its distance from every pole accurate.
  const atMiddle = weights.div(gap(given, lower).sub(width.mul(0.5))).sum({ axis: 1, keepDims: true });
  const isUpper = logicalAnd(less(atMiddle, -1), logicalNot(isLast));
  const origin: Spaced = { value: where(isUpper, upper.value, lower.value), rank: lower.rank.add(isUpper) };
  const sign = where(isUpper, -1, 1).astype("float64");
  const offsets = iterate(gap(given, origin).mul(sign), weights, sign, width).mul(sign);
  const distances = gap(given, origin).sub(offsets);

  // Löwner's formula gives the z whose roots these are exactly, and so orthogonal vectors (Gu and Eisenstat, 1994).
  const paired = where(lessEqual(given.rank, lower.rank), gap(given, upper), gap(given, lower));
  const sizes = sqrt(prod(distances.div(where(isLast, -1, paired)), { axis: 0 }));
  return {
    origins: origin.value.reshape([-1]),
    offsets: where(less(abs(offsets), UNMOVED), 0, offsets).reshape([-1]),
    values: values.add(given.rank.mul(GRAIN)),
    vectors: where(less(z, 0), sizes, sizes.neg()).div(distances),
  };
}
