/** Equality within a tolerance. */
import { computeDTypeOf, isInexact, partsIn, realDTypeOf, STORED, type AnyDType } from "../dtype.js";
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
): { dtype: AnyDType; rtol: number; atol: number } {
  const { rtol = 1e-5, atol = 1e-8 } = checkOptions(caller, options, ["rtol", "atol"]);
  const common = commonDType(caller, operands);
  return { dtype: isInexact(common) ? computeDTypeOf(common) : "float64", rtol, atol };
}

const closeness = /* @__PURE__ */ formula(([x, y, relative, absolute]) => {
  // Where the difference overflows, half of it does not.
  const unit = op.select(op.less(op.magnitude(op.sub(x, y)), Infinity), 1, op.literal(0.5, relative.dtype));
  const [p, q] = [x, y].map((each) => op.mul(each, op.convert(unit, x.dtype)));
  const [gap, size] = [op.sub(p, q), q].map(op.magnitude);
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
  const [relative, absolute] = [rtol, atol].map((tolerance) => storedAs("isclose", tolerance, realDTypeOf(dtype)));
  checkBroadcast("isclose", [x, y, relative, absolute]);
  return new NDArray(closeness([x, y, relative, absolute]));
}

const heldValue = (x: Operand): Value => (typeof x === "object" ? x[VALUE] : scalarTensor(Number(x), "float64"));

/** Reads the real or imaginary part of element `i` of `x`, as if it were broadcast to `shape`. */
function broadcastReader(x: Value, shape: Shape): (i: number, part: 0 | 1) => number {
  const [elements, parts] = [borrow("allclose", x).slice(), partsIn(x.dtype)];
  const read = (i: number, part: number): number => (part < parts ? elements[i * parts + part] : 0);
  if (sizeOf(x.shape) === sizeOf(shape)) return read;
  const own = padRank(x.shape, shape.length);
  const [strides, ownStrides] = [stridesOf(shape), stridesOf(own)];
  const sourceOf = (i: number): number =>
    own.reduce((sum, extent, axis) => sum + (Math.floor(i / strides[axis]) % extent) * ownStrides[axis], 0);
  return (i, part) => read(sourceOf(i), part);
}

const modulus = (re: number, im: number): number => (im === 0 ? Math.abs(re) : Math.hypot(re, im));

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
    const [x, y, u, v] = [stored(left(i, 0)), stored(right(i, 0)), stored(left(i, 1)), stored(right(i, 1))];
    const unit = Number.isFinite(stored(modulus(x - y, u - v))) ? 1 : 0.5;
    const gap = stored(modulus(x * unit - y * unit, u * unit - v * unit));
    const allowed = stored(absolute * unit + stored(relative * modulus(y * unit, v * unit)));
    if ((x !== y || u !== v) && !(gap < Infinity && gap <= allowed)) return false;
  }
  return true;
}
