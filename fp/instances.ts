/** Instances of fp-ts type classes. Comparing and showing read the arrays as `item()` does. */
import type { Eq as EqClass } from "fp-ts/lib/Eq.js";
import type { Monoid } from "fp-ts/lib/Monoid.js";
import type { Show as ShowClass } from "fp-ts/lib/Show.js";
import { isComplex } from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import { checkStatic } from "../core/functions/arguments.js";
import { add, mul } from "../core/functions/binary.js";
import type { Tolerance } from "../core/functions/compare.js";
import { filled, type DTypeOptions } from "../core/functions/create.js";
import { checkedValue } from "../core/functions/promotion.js";
import type { NDArray } from "../core/ndarray.js";
import { checkOptions } from "../core/options.js";
import { borrow, copyOf } from "../core/read.js";
import { sameShape, type Shape } from "../core/shape.js";
import type { Filled } from "../core/types/create.js";
import type { Checked, NoOptions, Options, Result } from "../core/types/verdict.js";

/** Whether the arrays have one shape, and each pair of elements is the same, or else passes `isNear`. */
function matches(caller: string, a: NDArray, b: NDArray, isNear: (x: number, y: number) => boolean): boolean {
  const [first, second] = [a, b].map((x) => checkedValue(caller, x));
  if (!sameShape(first.shape, second.shape) || isComplex(first.dtype) !== isComplex(second.dtype)) return false;
  const [left, right] = [copyOf(caller, first), borrow(caller, second)];
  return left.every((x, i) => Object.is(x, right[i]) || isNear(x, right[i]));
}

/**
 * Equal shapes, dtypes and elements. NaN equals NaN, so that every array equals itself, and -0 equals 0.
 * @example Eq.equals(array([1, NaN]), array([1, NaN])); // true
 */
export const Eq: EqClass<NDArray> = {
  equals: (a, b) => matches("Eq", a, b, (x, y) => x === y) && a.dtype === b.dtype,
};

/**
 * Equal shapes, and elements with `|a - b| <= atol + rtol * max(|a|, |b|)`, whatever the dtypes. It is reflexive and
 * symmetric. Like any tolerance it is not transitive.
 * @example getApproxEq({ rtol: 1e-3 }).equals(array([1]), array([1.0001])); // true
 */
export function getApproxEq(options?: Tolerance): EqClass<NDArray> {
  const given = checkOptions("getApproxEq", options, ["rtol", "atol"]);
  const rtol = checkStatic("getApproxEq", "rtol", given.rtol ?? 1e-5);
  const atol = checkStatic("getApproxEq", "atol", given.atol ?? 1e-8);
  if (!(rtol >= 0 && atol >= 0)) {
    throw new DTypeError(`getApproxEq: rtol and atol must be 0 or more, got ${rtol} and ${atol}`);
  }
  const isNear = (x: number, y: number): boolean =>
    Number.isFinite(x - y) && Math.abs(x - y) <= atol + rtol * Math.max(Math.abs(x), Math.abs(y));
  return { equals: (a, b) => matches("getApproxEq", a, b, isNear) };
}

/**
 * The elements as NumPy prints them.
 * @example Show.show(array([1, 2]));
 */
export const Show: ShowClass<NDArray> = { show: (x) => x.toString() };

/** Gives a monoid on the arrays of one shape and dtype. */
type MonoidFor<Caller extends string> = <const S extends Shape, const O extends DTypeOptions = NoOptions, G = unknown>(
  shape: Checked<S, Filled<G, Caller, S, O>>,
  options?: Options<G, Caller, O, DTypeOptions>,
) => Monoid<Result<Filled<G, Caller, S, O>>>;

const monoidFor =
  (caller: string, operation: (a: NDArray, b: NDArray) => NDArray, identity: number) =>
  (shape: Shape, options?: DTypeOptions): Monoid<NDArray> => ({
    concat: (a, b) => operation(a, b),
    empty: filled(caller, shape, options, identity),
  });

/**
 * Addition of arrays of this shape, which are float32 by default. On floats it is associative up to rounding.
 * @example getSumMonoid([2]).concat(array([1, 2]), array([3, 4])); // [4, 6]
 */
export const getSumMonoid = monoidFor("getSumMonoid", add, 0) as MonoidFor<"getSumMonoid">;

/**
 * Elementwise multiplication of arrays of this shape, which are float32 by default.
 * @example getProductMonoid([2], { dtype: "int32" }).empty; // [1, 1]
 */
export const getProductMonoid = monoidFor("getProductMonoid", mul, 1) as MonoidFor<"getProductMonoid">;
