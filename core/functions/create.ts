/** Arrays from a rule. */
import { once } from "../cache.js";
import { defaultFloat } from "../default-float.js";
import { allocate, convertScalar, isComplex, isInexact, isInteger, RANGES, writerOf, type DType } from "../dtype.js";
import { DTypeError, ShapeError } from "../errors.js";
import { NDArray } from "../ndarray.js";
import { checkOperand, converted, knownNumber, valueAs, valueOf, weakScalar, type Operand } from "../operand.js";
import * as op from "../operations.js";
import { checkOptions, isPlainObject } from "../options.js";
import { asData, withRecipe } from "../provisional.js";
import { repeated, type Shape } from "../shape.js";
import type { Value } from "../trace.js";
import type { Arange, Astype, Eye, Filled, FilledLike, Full, Linspace } from "../types/create.js";
import type { Checked, NoOptions, Options, Result } from "../types/verdict.js";
import { checkSize } from "../typing.js";
import { checkCount, checkDType, checkShape, checkStatic } from "./arguments.js";
import { castValue, hostTensor } from "./array.js";
import { checkedBroadcast, checkReal, commonDType, dtypeOf, inexact, isWeak } from "./promotion.js";

/** The options of a function that makes an array. */
export interface DTypeOptions {
  readonly dtype?: DType | undefined;
}

export function dtypeOption(
  caller: string,
  options: DTypeOptions | undefined,
  otherwise: DType = defaultFloat(),
): DType {
  const { dtype = otherwise } = checkOptions(caller, options, ["dtype"]);
  return checkDType(caller, dtype);
}

export const filled = (
  caller: string,
  shape: Shape | number,
  options: DTypeOptions | undefined,
  value: number,
): NDArray => new NDArray(op.full({ shape: checkShape(caller, shape), dtype: dtypeOption(caller, options) }, value));

/**
 * An array of zeros, float32 by default.
 * @example zeros([2, 3], { dtype: "int32" });
 */
export function zeros<const S extends Shape | number, const O extends DTypeOptions = NoOptions, G = unknown>(
  shape: Checked<S, Filled<G, "zeros", S, O>>,
  options?: Options<G, "zeros", O, DTypeOptions>,
): Result<Filled<G, "zeros", S, O>>;
export function zeros(shape: Shape | number, options?: DTypeOptions): NDArray {
  return filled("zeros", shape, options, 0);
}

/** An array of ones, float32 by default. */
export function ones<const S extends Shape | number, const O extends DTypeOptions = NoOptions, G = unknown>(
  shape: Checked<S, Filled<G, "ones", S, O>>,
  options?: Options<G, "ones", O, DTypeOptions>,
): Result<Filled<G, "ones", S, O>>;
export function ones(shape: Shape | number, options?: DTypeOptions): NDArray {
  return filled("ones", shape, options, 1);
}

/**
 * `value`, broadcast to a shape. A plain number gives float32 by default, and anything else its own dtype.
 * @example full([2, 2], 0.5);
 */
export function full<
  const S extends Shape | number,
  V extends Operand,
  const O extends DTypeOptions = NoOptions,
  G = unknown,
>(
  shape: S,
  value: Checked<V, Full<G, S, V, O>>,
  options?: Options<G, "full", O, DTypeOptions>,
): Result<Full<G, S, V, O>>;
export function full(shape: Shape | number, value: Operand, options?: DTypeOptions): NDArray {
  const extents = checkShape("full", shape);
  const dtype = dtypeOption("full", options, commonDType("full", [value], defaultFloat()));
  const fill = (options?.dtype === undefined ? valueAs : castValue)("full", value, dtype);
  return new NDArray(checkedBroadcast("full", fill, extents));
}

function filledLike(caller: string, x: Operand, options: DTypeOptions | undefined, value: number): NDArray {
  const dtype = dtypeOption(caller, options, dtypeOf(checkOperand(caller, x)));
  if (isWeak(x) && options?.dtype === undefined) return weakScalar(value);
  return new NDArray(op.full({ shape: typeof x === "object" ? x.shape : [], dtype }, value));
}

/** Zeros with the shape of `x`, and by default its dtype. */
export function zerosLike<X extends Operand, const O extends DTypeOptions = NoOptions, G = unknown>(
  x: X,
  options?: Options<G, "zerosLike", O, DTypeOptions>,
): Result<FilledLike<G, X, O>>;
export function zerosLike(x: Operand, options?: DTypeOptions): NDArray {
  return filledLike("zerosLike", x, options, 0);
}

/** Ones with the shape of `x`, and by default its dtype. */
export function onesLike<X extends Operand, const O extends DTypeOptions = NoOptions, G = unknown>(
  x: X,
  options?: Options<G, "onesLike", O, DTypeOptions>,
): Result<FilledLike<G, X, O>>;
export function onesLike(x: Operand, options?: DTypeOptions): NDArray {
  return filledLike("onesLike", x, options, 1);
}

/** A vector whose elements are worked out in double precision, and rounded once. */
function tabulated(count: number, dtype: DType, element: (i: number) => number): Value {
  const elements = allocate(dtype, count);
  const write = writerOf(elements, dtype);
  for (let i = 0; i < count; i++) write(i, convertScalar(element(i), "float64", dtype));
  return hostTensor([count], dtype, elements);
}

/** The same, provisional unless the user named its dtype. */
function table(
  count: number,
  dtype: DType,
  options: DTypeOptions | undefined,
  element: (i: number) => number,
): NDArray {
  const value = tabulated(count, dtype, element);
  const recipe = { inFloat64: once(() => tabulated(count, "float64", element)), depth: 0, bytes: 0 };
  return new NDArray(options?.dtype ? value : withRecipe(value, recipe));
}

const fits = (value: number, dtype: DType): boolean => value >= RANGES[dtype][0] && value <= RANGES[dtype][1];

/** The options of `arange`. */
export interface RangeOptions extends DTypeOptions {
  /** 1 by default. It may be negative. */
  readonly step?: number | undefined;
}

/**
 * The numbers from `start` (or 0) up to but not including `stop`: int32 if all three are whole, and else float32.
 * @example arange(5);
 * @example arange(1, 0, { step: -0.25 });
 */
export function arange<Stop extends number, const O extends RangeOptions = NoOptions, G = unknown>(
  stop: Checked<Stop, Arange<G, 0, Stop, O>>,
  options?: Options<G, "arange", O, RangeOptions>,
): Result<Arange<G, 0, Stop, O>>;
export function arange<
  Start extends number,
  Stop extends number,
  const O extends RangeOptions = NoOptions,
  G = unknown,
>(
  start: Start,
  stop: Checked<Stop, Arange<G, Start, Stop, O>>,
  options?: Options<G, "arange", O, RangeOptions>,
): Result<Arange<G, Start, Stop, O>>;
export function arange(first: number, second?: number | RangeOptions, third?: RangeOptions): NDArray {
  const fromZero = third === undefined && (second === undefined || isPlainObject(second));
  const options = checkOptions("arange", fromZero ? (second as RangeOptions | undefined) : third, ["step", "dtype"]);
  const start = checkStatic("arange", "start", fromZero ? 0 : first);
  const stop = checkStatic("arange", "stop", fromZero ? first : second);
  const step = checkStatic("arange", "step", options.step ?? 1);
  if (step === 0 || ![start, stop, step].every(Number.isFinite)) {
    throw new ShapeError(
      `arange: cannot count from ${start} to ${stop} by ${step}; use finite numbers, and a step other than 0`,
    );
  }
  const count = Math.max(0, Math.ceil((stop - start) / step));
  checkSize("arange", [count]);

  const isWhole = Number.isInteger(start) && Number.isInteger(step);
  const dtype = checkDType("arange", options.dtype ?? (isWhole && Number.isInteger(stop) ? "int32" : defaultFloat()));
  const ends = count === 0 ? [] : [start, start + (count - 1) * step];
  if (!isInexact(dtype) && !(isWhole && ends.every((end) => fits(end, dtype)))) {
    throw new DTypeError(
      `arange: the numbers from ${start} to ${stop} by ${step} do not fit ${dtype}; use a float dtype`,
    );
  }
  if (!isWhole || !ends.every((end) => fits(end, "int32"))) {
    return table(count, dtype, options, (i) => start + i * step);
  }
  const scaled = step === 1 ? op.iota(count) : op.mul(op.iota(count), step);
  const integers = start === 0 ? scaled : op.add(scaled, start);
  return new NDArray(options.dtype ? op.convert(integers, dtype) : op.seeded(integers, dtype));
}

/**
 * `n` evenly spaced numbers from `start` to `stop`, both included. Ends that are arrays give a new first axis.
 * @example linspace(0, 1, 5);
 */
export function linspace<
  Start extends Operand,
  Stop extends Operand,
  N extends number,
  const O extends DTypeOptions = NoOptions,
  G = unknown,
>(
  start: Start,
  stop: Stop,
  n: Checked<N, Linspace<G, Start, Stop, N, O>>,
  options?: Options<G, "linspace", O, DTypeOptions>,
): Result<Linspace<G, Start, Stop, N, O>>;
export function linspace(start: Operand, stop: Operand, n: number, options?: DTypeOptions): NDArray {
  const dtype = dtypeOption("linspace", options, inexact(commonDType("linspace", [start, stop], defaultFloat())));
  const count = checkCount("linspace", "n", n);
  checkSize("linspace", [count]);
  const intervals = Math.max(count - 1, 1);
  const [from, to] = [knownNumber(start), knownNumber(stop)];
  if (from !== undefined && to !== undefined) {
    const unit = Number.isFinite(to - from) ? 1 : 2;
    const step = (to / unit - from / unit) / intervals;
    const point = (i: number): number => (i === intervals ? to : unit * (from / unit + i * step));
    return table(count, dtype, options, isInteger(dtype) ? (i) => Math.floor(point(i)) : point);
  }
  const working = isInexact(dtype) && !(isWeak(start) && isWeak(stop)) ? dtype : "float64";
  const [a, b] = [start, stop].map((end) => valueAs("linspace", end, working));
  const shape = op.jointShape("linspace", [a, b]);
  checkSize("linspace", [count, ...shape]);
  const i = op.reshape(op.iota(count), [count, ...repeated(shape.length, 1)]);
  // Where the span overflows, half of it does not.
  const unit = op.select(op.less(op.magnitude(op.sub(b, a)), Infinity), 1, op.literal(2, working));
  const step = op.div(op.sub(op.div(b, unit), op.div(a, unit)), intervals);
  const inner = op.mul(unit, op.add(op.div(a, unit), op.mul(op.convert(i, working), step)));
  const points = op.select(op.equal(i, intervals), b, inner);
  if (!options?.dtype) return new NDArray(op.seeded(points, dtype));
  return new NDArray(asData(op.convert(isInteger(dtype) ? op.apply("floor", points) : points, dtype)));
}

/** The `n` by `n` identity matrix, float32 by default. */
export function eye<N extends number, const O extends DTypeOptions = NoOptions, G = unknown>(
  n: Checked<N, Eye<G, N, O>>,
  options?: Options<G, "eye", O, DTypeOptions>,
): Result<Eye<G, N, O>>;
export function eye(n: number, options?: DTypeOptions): NDArray {
  const [size] = checkShape("eye", [n, n]);
  return new NDArray(op.convert(op.equal(op.iota(size, 1), op.iota(size)), dtypeOption("eye", options)));
}

/**
 * The elements in another dtype. A float loses its fraction and stops at an integer dtype's ends, and NaN gives 0.
 * @example astype(array([1.9, -1.9]), "int32");
 */
export function astype<X extends Operand, D extends DType, G = unknown>(x: X, dtype: D): Result<Astype<G, X, D>>;
export function astype(x: Operand, dtype: DType): NDArray {
  const known = knownNumber(checkOperand("astype", x));
  const to = checkDType("astype", dtype);
  if (!isComplex(to) && to !== "bool") checkReal("astype", dtypeOf(x));
  return new NDArray(
    known === undefined ? asData(converted(valueOf(x), to)) : op.literal(convertScalar(known, "float64", to), to),
  );
}
