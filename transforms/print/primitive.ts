/** The operations that printed source needs and that have no everyday name. */
import { STORED } from "../../core/dtype.js";
import { DTypeError, ShapeError } from "../../core/errors.js";
import { checkShape, checkStatic, checkInteger, listOf } from "../../core/functions/arguments.js";
import { elementwise } from "../../core/functions/elementwise.js";
import { checkedValue, storedAs } from "../../core/functions/promotion.js";
import type { NDArray } from "../../core/ndarray.js";
import { checkOperand, FRACTION, knownNumber, weakScalar, wrap, type Operand } from "../../core/operand.js";
import * as op from "../../core/operations.js";
import { checkOptions } from "../../core/options.js";
import { showType, type Shape } from "../../core/shape.js";

/**
 * `a * b`, except that the product is 0 where either is exactly 0, even if the other is NaN or infinite.
 * Derivatives multiply a tangent by a slope with it.
 * @example primitive.absorb(array([0, 2]), array([Infinity, 3])); // [0, 6]
 */
export function absorb(a: Operand, b: Operand): NDArray {
  return elementwise("primitive.absorb", "absorb", [a, b]);
}

/**
 * A float64 scalar as a weak one, which takes the dtype of the arrays beside it as a plain number does.
 * @example mul(primitive.weak(2), ones([3])).dtype; // "float32"
 */
export function weak(x: Operand): NDArray {
  const known = knownNumber(checkOperand("primitive.weak", x));
  if (known !== undefined) return weakScalar(known);
  const value = checkedValue("primitive.weak", x);
  if (value.shape.length === 0 && value.dtype === "float64") return wrap(value, FRACTION);
  throw new DTypeError(`primitive.weak: needs a float64 scalar, got ${showType(value)}`);
}

/**
 * `at(x, ...indices).get()`, reading `fill` where an index is out of range.
 * @example primitive.gather(array([5, 6]), [arange(3)], 0); // [5, 6, 0]
 */
export function gather(x: Operand, indices: readonly Operand[], fill: number): NDArray {
  const caller = "primitive.gather";
  const value = checkedValue(caller, x);
  const positions = listOf(indices).map((index) => storedAs(caller, index, "int32"));
  const outside = STORED[value.dtype](checkStatic(caller, "fill", fill));
  return wrap(op.gather(value, positions, { inBounds: false, unique: false }, outside));
}

/** Where `primitive.pad` puts an array: element `i` of axis `a` goes to `starts[a] + i * steps[a]`. */
export interface Placement {
  /** The shape of the result. */
  readonly shape: Shape;
  /** Where the first element goes, on each axis. */
  readonly starts: readonly number[];
  /** How far apart the elements go, on each axis. A negative step goes backward. */
  readonly steps: readonly number[];
}

/**
 * The inverse of a strided `slice`: `x` spread over a larger array that holds `fill` elsewhere.
 * @example primitive.pad(array([1, 2]), 0, { shape: [5], starts: [1], steps: [2] }); // [0, 1, 0, 2, 0]
 */
export function pad(x: Operand, fill: Operand, placement: Placement): NDArray {
  const caller = "primitive.pad";
  const value = checkedValue(caller, x);
  const given = checkOptions(caller, placement, ["shape", "starts", "steps"]);
  const [starts, steps] = (["starts", "steps"] as const).map((name) =>
    listOf(given[name]).map((number) => checkInteger(caller, `each of ${name}`, number)),
  );
  const rank = value.shape.length;
  if (starts.length !== rank || steps.length !== rank || steps.includes(0)) {
    throw new ShapeError(`${caller}: ${showType(value)} needs one start, and one step other than 0, for each axis`);
  }
  const filler = storedAs(caller, fill, value.dtype);
  return wrap(op.pad(value, filler, { starts, steps }, checkShape(caller, given.shape)));
}
