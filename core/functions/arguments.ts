/** Checks on the arguments that shape a computation: sizes, axes and dtypes. */
import { DTYPES, type AnyDType } from "../dtype.js";
import { describeValue, DTypeError, ShapeError, TraceError } from "../errors.js";
import { Variable } from "../graph.js";
import { NDArray, VALUE } from "../ndarray.js";
import { checkOperand, knownNumber } from "../operand.js";
import { range, showShape, showType, sizeOf, type Shape } from "../shape.js";
import { checkSize } from "../typing.js";

/** One axis or several. Negative ones count from the end. */
export type Axes = number | readonly number[];

export const isList = (x: unknown): x is readonly unknown[] => Array.isArray(x);

/** A copy of a list, without holes, or a list of the one item. */
export const listOf = <T>(items: T | readonly T[]): T[] => (isList(items) ? [...items] : [items]);

/** A number that is needed before anything runs. `what` names it in messages. */
export function checkStatic(caller: string, what: string, x: unknown): number {
  if (typeof x === "number") return x;
  if (!(x instanceof NDArray)) throw new DTypeError(`${caller}: ${what} must be a number, got ${describeValue(x)}`);
  const known = knownNumber(checkOperand(caller, x));
  if (known !== undefined) return known;
  if (x[VALUE] instanceof Variable) {
    throw new TraceError(
      `${caller}: ${what} must be known while tracing, but is a traced ${showType(x[VALUE])}; ` +
        "close over a plain number, or list the argument in jit's staticArgnums",
    );
  }
  throw new DTypeError(`${caller}: ${what} must be a plain number, got a ${showType(x[VALUE])}; read it with item()`);
}

export function checkInteger(caller: string, what: string, x: unknown): number {
  const number = checkStatic(caller, what, x);
  if (Number.isInteger(number)) return number + 0; // Turns -0 into 0.
  throw new ShapeError(`${caller}: ${what} must be a whole number, got ${number}`);
}

export function checkCount(caller: string, what: string, x: unknown): number {
  const count = checkInteger(caller, what, x);
  if (count >= 0) return count;
  throw new ShapeError(`${caller}: ${what} must be 0 or more, got ${count}`);
}

/** A copy of a user's shape. One number stands for a vector's. */
export function checkShape(caller: string, shape: unknown): Shape {
  const extents = listOf(shape).map((extent) => checkCount(caller, "each size in a shape", extent));
  checkSize(caller, extents.includes(0) ? [Math.max(...extents)] : extents);
  return extents;
}

/** A user's shape for the elements of an array of shape `from`, with its `-1` worked out. */
export function checkReshape(caller: string, from: Shape, shape: unknown): Shape {
  const wanted = listOf(shape).map((extent) => checkInteger(caller, "each size in a shape", extent));
  const given = wanted.filter((extent) => extent !== -1);
  const refuse = (reason: string): never => {
    throw new ShapeError(`${caller}: cannot reshape ${showShape(from)} to ${showShape(wanted)}; ${reason}`);
  };
  if (given.length < wanted.length - 1) refuse("only one size may be -1");
  if (given.some((extent) => extent < 0)) refuse("sizes must be 0 or more, or -1");
  const [size, known] = [sizeOf(from), sizeOf(given)];
  if (given.length === wanted.length)
    return size === known ? wanted : refuse(`they hold ${size} and ${known} elements`);
  if (size % known !== 0) refuse(`${size} elements do not divide by ${known}`);
  return wanted.map((extent) => (extent === -1 ? size / known : extent));
}

/** An axis of `shape`, counted from the front. With `added`, an axis of a result that has that many more. */
export function checkAxis(caller: string, axis: unknown, shape: Shape, added = 0): number {
  const [position, rank] = [checkInteger(caller, "an axis", axis), shape.length + added];
  if (position >= -rank && position < rank) return position < 0 ? position + rank : position;
  const cure = rank === 0 ? "a scalar has no axes" : `use ${-rank} to ${rank - 1}`;
  throw new ShapeError(`${caller}: axis ${position} is out of range for shape ${showShape(shape)}; ${cure}`);
}

/** Distinct axes, in the order given. */
export function checkAxes(caller: string, axes: unknown, shape: Shape, added = 0): number[] {
  const positions = listOf(axes).map((axis) => checkAxis(caller, axis, shape, added));
  const twice = positions.find((axis, i) => positions.indexOf(axis) !== i);
  if (twice === undefined) return positions;
  throw new ShapeError(`${caller}: axis ${twice} is named twice for shape ${showShape(shape)}; name each axis once`);
}

export const isAbsent = (x: unknown): x is null | undefined => x === undefined || x === null;

/** The axes of an `axis` option in rising order: all of them if it is left out. */
export const checkAxesOrAll = (caller: string, axes: unknown, shape: Shape): number[] =>
  isAbsent(axes) ? range(shape.length) : checkAxes(caller, axes, shape).sort((a, b) => a - b);

export function checkRank(caller: string, shape: Shape, least: number): void {
  if (shape.length >= least) return;
  throw new ShapeError(
    `${caller}: needs at least ${least} ${least === 1 ? "axis" : "axes"}, got shape ${showShape(shape)}`,
  );
}

/** The length of what must be a vector. `what` names it. */
export function checkVector(caller: string, what: string, shape: Shape): number {
  if (shape.length === 1) return shape[0];
  throw new ShapeError(`${caller}: ${what} must be a vector, got shape ${showShape(shape)}`);
}

export function checkChoice<const T>(caller: string, name: string, given: unknown, choices: readonly T[]): T {
  const choice = choices.find((each) => each === given);
  if (choice !== undefined) return choice;
  const listed = choices.map((each) => (typeof each === "string" ? `"${each}"` : String(each))).join(", ");
  throw new DTypeError(`${caller}: ${name} must be one of ${listed}, got ${describeValue(given)}`);
}

export function checkDType(caller: string, dtype: unknown): AnyDType {
  const known = DTYPES.find((name) => name === dtype);
  if (known) return known;
  throw new DTypeError(`${caller}: ${describeValue(dtype)} is no dtype; use one of ${DTYPES.join(", ")}`);
}

/**
 * For a function whose namesake in NumPy or JAX takes more: one more argument would be ignored, and the result wrong.
 * Two more are let through, as a list's `map` passes those.
 */
export function refuseExtra(caller: string, given: IArguments, count: number): void {
  if (given.length !== count + 1 || given[count] === undefined) return;
  const takes = count === 1 ? "1 argument" : `${count} arguments`;
  throw new DTypeError(`${caller}: takes ${takes} and no options, but also got ${describeValue(given[count])}`);
}

export function checkFunction<F>(caller: string, what: string, f: F): F {
  if (typeof f === "function") return f;
  throw new DTypeError(`${caller}: ${what} must be a function, got ${describeValue(f)}`);
}
