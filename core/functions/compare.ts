/** Equality within a tolerance. */
import { isFloat, STORED, type DType } from "../dtype.js";
import { NDArray, VALUE } from "../ndarray.js";
import { valueAs, type Operand } from "../operand.js";
import * as op from "../operations.js";
import { checkOptions } from "../options.js";
import { borrow } from "../read.js";
import { padRank, sizeOf, stridesOf, type Shape } from "../shape.js";
import { scalarTensor } from "../tensor.js";
import type { Value } from "../trace.js";
import type { Paired } from "../types/broadcast.js";
import type { Checked, Result } from "../types/verdict.js";
import { checkSize } from "../typing.js";
import { checkStatic } from "./arguments.js";
import { formula } from "./formula.js";
import { checkBroadcast, commonDType, storedAs } from "./promotion.js";

/** `a` is close to `b` where `|a - b| <= atol + rtol * |b|`. */
export interface Tolerance {
  /** 1e-5 by default. */
  readonly rtol?: number | undefined;
  /** 1e-8 by default. */
  readonly atol?: number | undefined;
}

/** The tolerances, and the dtype to compare in: integers are exact only in float64. */
function settings(
  caller: string,
  operands: readonly Operand[],
  options: Tolerance | undefined,
): { dtype: DType; rtol: number; atol: number } {
  const { rtol = 1e-5, atol = 1e-8 } = checkOptions(caller, options, ["rtol", "atol"]);
  const common = commonDType(caller, operands);
  return { dtype: isFloat(common) ? common : "float64", rtol, atol };
}

const closeness = /* @__PURE__ */ formula(([x, y, relative, absolute]) => {
  // Where the difference overflows, half of it does not.
  const unit = op.select(op.less(op.apply("abs", op.sub(x, y)), Infinity), 1, op.literal(0.5, x.dtype));
  const [gap, size] = [op.sub(op.mul(x, unit), op.mul(y, unit)), op.mul(y, unit)].map((each) => op.apply("abs", each));
  const within = op.lessEqual(gap, op.add(op.mul(absolute, unit), op.mul(relative, size)));
  return op.apply("or", op.equal(x, y), op.apply("and", within, op.less(gap, Infinity)));
});

/**
 * Whether `|a - b| <= atol + rtol * |b|` for each pair. An infinity is close only to itself, and NaN to nothing.
 * @example isclose(array([1, 2]), array([1.000001, 2.1]));
 */
export function isclose<A extends Operand, B extends Operand, G = unknown>(
  a: A,
  b: Checked<B, Paired<G, "isclose", "test", A, B>>,
  options?: Tolerance,
): Result<Paired<G, "isclose", "test", A, B>>;
export function isclose(a: Operand, b: Operand, options?: Tolerance): NDArray {
  const { dtype, rtol, atol } = settings("isclose", [a, b], options);
  const [x, y] = [a, b].map((operand) => valueAs("isclose", operand, dtype));
  const [relative, absolute] = [rtol, atol].map((tolerance) => storedAs("isclose", tolerance, dtype));
  checkBroadcast("isclose", [x, y, relative, absolute]);
  return new NDArray(closeness([x, y, relative, absolute]));
}

const heldValue = (x: Operand): Value => (typeof x === "object" ? x[VALUE] : scalarTensor(Number(x), "float64"));

/** Reads element `i` of `x` as if it were broadcast to `shape`. */
function broadcastReader(x: Value, shape: Shape): (i: number) => number {
  const elements = borrow("allclose", x).slice();
  if (elements.length === sizeOf(shape)) return (i) => elements[i];
  const own = padRank(x.shape, shape.length);
  const [strides, ownStrides] = [stridesOf(shape), stridesOf(own)];
  return (i) =>
    elements[own.reduce((sum, extent, axis) => sum + (Math.floor(i / strides[axis]) % extent) * ownStrides[axis], 0)];
}

/**
 * Whether `isclose` holds everywhere, as a JavaScript boolean. It reads both arguments as `item()` does.
 * @example allclose(sqrt(array([4, 9])), array([2, 3]));
 */
export function allclose<A extends Operand, B extends Operand, G = unknown>(
  a: A,
  b: Checked<B, Paired<G, "allclose", "test", A, B>>,
  options?: Tolerance,
): boolean;
export function allclose(a: Operand, b: Operand, options?: Tolerance): boolean {
  const { dtype, rtol, atol } = settings("allclose", [a, b], options);
  const stored = STORED[dtype];
  const [relative, absolute] = [checkStatic("allclose", "rtol", rtol), checkStatic("allclose", "atol", atol)].map(
    stored,
  );
  const values = [a, b].map(heldValue);
  const shape = op.jointShape("allclose", values);
  checkSize("allclose", shape);
  const [left, right] = values.map((value) => broadcastReader(value, shape));
  for (let i = 0, size = sizeOf(shape); i < size; i++) {
    const [x, y] = [stored(left(i)), stored(right(i))];
    const unit = Number.isFinite(stored(x - y)) ? 1 : 0.5;
    const gap = stored(Math.abs(x * unit - y * unit));
    const allowed = stored(absolute * unit + stored(relative * Math.abs(y * unit)));
    if (x !== y && !(gap < Infinity && gap <= allowed)) return false;
  }
  return true;
}
