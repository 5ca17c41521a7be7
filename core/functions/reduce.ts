/** Reductions. */
import { isComplex, isFloat } from "../dtype.js";
import { ShapeError } from "../errors.js";
import type { NDArray } from "../ndarray.js";
import type { Operand } from "../operand.js";
import * as op from "../operations.js";
import { checkFlag, checkOptions } from "../options.js";
import { showShape, sizeOf } from "../shape.js";
import type { Value } from "../trace.js";
import type { Rule } from "../types/dtypes.js";
import type { Reduction } from "../types/reduce.js";
import type { Checked, NoOptions, Options, Result } from "../types/verdict.js";
import { checkAxesOrAll, checkAxis, checkStatic, isAbsent, type Axes } from "./arguments.js";
import { countOf, deviationOf, logSumExpOf, meanOf, varianceOf } from "./moments.js";
import { asFloats, asNumbers, asTerms, checkReal, onValue, viaNumbers } from "./promotion.js";

/** The options of a reduction. */
export interface ReduceOptions {
  /** The axes to reduce: all of them by default. */
  readonly axis?: Axes | null | undefined;
  /** Whether the reduced axes stay, with size 1. */
  readonly keepDims?: boolean | undefined;
}

/** The options of `variance` and `std`. */
export interface SpreadOptions extends ReduceOptions {
  /** The sum of squares is divided by the count less this: 0 by default, and 1 for an unbiased estimate. */
  readonly ddof?: number | undefined;
}

/** The options of a function that works along one axis. */
export interface AxisOptions {
  readonly axis?: number | null | undefined;
}

/** A reduction, whose dtype follows the rule `R`. */
export type Reducing<R extends Rule, Caller extends string, Known = ReduceOptions> = <
  X extends Operand,
  const O extends Partial<Known> = NoOptions,
  G = unknown,
>(
  x: Checked<X, Reduction<G, Caller, R, X, O>>,
  options?: Options<G, Caller, O, Known>,
) => Result<Reduction<G, Caller, R, X, O>>;

type Reducer = (x: Value, axes: readonly number[]) => Value;

export function reduction(caller: string, x: Operand, options: ReduceOptions | undefined, reducer: Reducer): NDArray {
  const { axis, keepDims } = checkOptions(caller, options, ["axis", "keepDims"]);
  const keeps = checkFlag(caller, "keepDims", keepDims);
  return onValue(caller, x, (value) => {
    const axes = checkAxesOrAll(caller, axis, value.shape);
    const reduced = reducer(value, axes);
    return keeps ? op.keepAxes(reduced, value.shape, axes) : reduced;
  });
}

/**
 * The sum. Bools and bytes are summed in 32 bits, and integers wrap.
 * @example sum(array([[1, 2], [3, 4]]), { axis: 0 });
 */
export const sum = ((x: Operand, options?: ReduceOptions) =>
  reduction("sum", x, options, (value, axes) => op.reduce("sum", asTerms(value), axes))) as Reducing<"summing", "sum">;

/** The product. Bools and bytes are multiplied in 32 bits, and integers wrap. */
export const prod = ((x: Operand, options?: ReduceOptions) =>
  reduction("prod", x, options, (value, axes) => op.reduce("prod", asTerms(value), axes))) as Reducing<
  "summing",
  "prod"
>;

/** The arithmetic mean, which is NaN of no elements. Integers and bools give float32. */
export const mean = ((x: Operand, options?: ReduceOptions) =>
  reduction("mean", x, options, (value, axes) => meanOf([asFloats(value)], axes))) as Reducing<"float", "mean">;

export function extremeOf(caller: string, combine: "max" | "min", x: Value, axes: readonly number[]): Value {
  checkReal(caller, x.dtype);
  if (countOf(x.shape, axes) > 0) return viaNumbers(x, (numbers) => op.reduce(combine, numbers, axes));
  throw new ShapeError(`${caller}: axes ${showShape(axes)} of shape ${showShape(x.shape)} hold no element to choose`);
}

/** The greatest element, or NaN if there is one. Ties share the gradient equally. */
export const max = ((x: Operand, options?: ReduceOptions) =>
  reduction("max", x, options, (value, axes) => extremeOf("max", "max", value, axes))) as Reducing<"ordered", "max">;

/** The least element, or NaN if there is one. Ties share the gradient equally. */
export const min = ((x: Operand, options?: ReduceOptions) =>
  reduction("min", x, options, (value, axes) => extremeOf("min", "min", value, axes))) as Reducing<"ordered", "min">;

const countTrue: Reducer = (flags, axes) => op.reduce("sum", op.convert(flags, "int32"), axes);

/** Whether any element is true, or other than zero. */
export const any = ((x: Operand, options?: ReduceOptions) =>
  reduction("any", x, options, (value, axes) => op.less(0, countTrue(op.convert(value, "bool"), axes)))) as Reducing<
  "test",
  "any"
>;

/** Whether every element is true, or other than zero. */
export const all = ((x: Operand, options?: ReduceOptions) =>
  reduction("all", x, options, (value, axes) => op.equal(countTrue(op.equal(value, 0), axes), 0))) as Reducing<
  "test",
  "all"
>;

/** `log(sum(exp(x)))`, with no overflow on the way. */
export const logsumexp = ((x: Operand, options?: ReduceOptions) =>
  reduction("logsumexp", x, options, (value, axes) => logSumExpOf([asFloats(value)], axes))) as Reducing<
  "float",
  "logsumexp"
>;

/** `join` puts together the spreads of the real and imaginary parts. */
function spread(
  caller: string,
  x: Operand,
  options: SpreadOptions | undefined,
  measure: typeof varianceOf,
  join: "add" | "hypot",
): NDArray {
  const { ddof = 0, ...rest } = checkOptions(caller, options, ["axis", "keepDims", "ddof"]);
  return reduction(caller, x, rest, (value, axes) => {
    const of = (floats: Value): Value => measure([floats], axes, checkStatic(caller, "ddof", ddof));
    return isComplex(value.dtype)
      ? op.apply(join, of(op.realPart(value)), of(op.imagPart(value)))
      : of(asFloats(value));
  });
}

/**
 * The mean squared distance from the mean.
 * @example variance(array([1, 2, 4]), { ddof: 1 });
 */
export const variance = ((x: Operand, options?: SpreadOptions) =>
  spread("variance", x, options, varianceOf, "add")) as Reducing<"floatPart", "variance", SpreadOptions>;

/** The standard deviation: the square root of `variance`. */
export const std = ((x: Operand, options?: SpreadOptions) =>
  spread("std", x, options, deviationOf, "hypot")) as Reducing<"floatPart", "std", SpreadOptions>;

/** An array and one of its axes. With no axis named, that is the flattened array's only one. */
export function alongAxis(caller: string, x: Value, axis: unknown): [Value, number] {
  return isAbsent(axis) ? [op.reshape(x, [sizeOf(x.shape)]), 0] : [x, checkAxis(caller, axis, x.shape)];
}

/** The options of `argmax` and `argmin`. */
export interface PositionOptions extends AxisOptions {
  /** Whether the reduced axes stay, with size 1. */
  readonly keepDims?: boolean | undefined;
}

function position(caller: string, combine: "max" | "min", x: Operand, options: PositionOptions | undefined): NDArray {
  return reduction(caller, x, options, (value) => {
    const [line, axis] = alongAxis(caller, op.stopGradient(asNumbers(value)), options?.axis);
    const { shape, dtype } = line;
    const isBest = op.equal(line, op.keepAxes(extremeOf(caller, combine, line, [axis]), shape, [axis]));
    const isHit = isFloat(dtype) ? op.apply("or", isBest, op.apply("notEqual", line, line)) : isBest;
    const positions = op.iota(shape[axis], shape.length - 1 - axis);
    return op.reduce("min", op.select(isHit, positions, shape[axis] - 1), [axis]);
  });
}

/** The int32 position of the first greatest element, or of the first NaN. With no axis, in the flattened array. */
export const argmax = ((x: Operand, options?: PositionOptions) => position("argmax", "max", x, options)) as Reducing<
  "position",
  "argmax",
  PositionOptions
>;

/** The int32 position of the first least element, or of the first NaN. With no axis, in the flattened array. */
export const argmin = ((x: Operand, options?: PositionOptions) => position("argmin", "min", x, options)) as Reducing<
  "position",
  "argmin",
  PositionOptions
>;
