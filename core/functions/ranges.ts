/** Evenly spaced numbers. */
import { once } from "../cache.js";
import { defaultFloat } from "../default-float.js";
import {
  allocate,
  computeDTypeOf,
  convertScalar,
  isInexact,
  isInteger,
  RANGES,
  writerOf,
  type AnyDType,
} from "../dtype.js";
import { DTypeError, ShapeError } from "../errors.js";
import { NDArray } from "../ndarray.js";
import { knownNumber, valueAs, type Operand } from "../operand.js";
import * as op from "../operations.js";
import { checkOptions, isPlainObject } from "../options.js";
import { asData, withRecipe } from "../provisional.js";
import { scalarFunction } from "../scalar.js";
import { repeated } from "../shape.js";
import type { Value } from "../trace.js";
import type { Arange, Linspace } from "../types/create.js";
import type { Checked, NoOptions, Options, Result } from "../types/verdict.js";
import { checkSize } from "../typing.js";
import { checkCount, checkDType, checkStatic } from "./arguments.js";
import { hostTensor } from "./array.js";
import { dtypeOption, type DTypeOptions } from "./create.js";
import { commonDType, inexact, isWeak } from "./promotion.js";

/** A vector whose elements are worked out in double precision, and rounded once. */
function tabulated(count: number, dtype: AnyDType, element: (i: number) => number): Value {
  const elements = allocate(dtype, count);
  const write = writerOf(elements, dtype);
  for (let i = 0; i < count; i++) write(i, convertScalar(element(i), "float64", dtype));
  return hostTensor([count], dtype, elements);
}

/** The same, provisional unless the user named its dtype. */
function table(
  count: number,
  dtype: AnyDType,
  options: DTypeOptions | undefined,
  element: (i: number) => number,
): NDArray {
  const value = tabulated(count, dtype, element);
  const recipe = { inFloat64: once(() => tabulated(count, "float64", element)), depth: 0, bytes: 0 };
  return new NDArray(options?.dtype ? value : withRecipe(value, recipe));
}

const fits = (value: number, dtype: AnyDType): boolean => value >= RANGES[dtype][0] && value <= RANGES[dtype][1];

/** The options of `arange`. */
export interface RangeOptions extends DTypeOptions {
  /** 1 by default. It may be negative. */
  readonly step?: number | undefined;
}

/**
 * The numbers from `start` (or 0) up to but not including `stop`: int32 if all three are integers, and else float32.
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

  const isIntegral = Number.isInteger(start) && Number.isInteger(step);
  const dtype = checkDType(
    "arange",
    options.dtype ?? (isIntegral && Number.isInteger(stop) ? "int32" : defaultFloat()),
  );
  const ends = count === 0 ? [] : [start, start + (count - 1) * step];
  if (!isInexact(dtype) && !(isIntegral && ends.every((end) => fits(end, dtype)))) {
    throw new DTypeError(
      `arange: the numbers from ${start} to ${stop} by ${step} do not fit ${dtype}; use a float dtype`,
    );
  }
  if (!isIntegral || !ends.every((end) => fits(end, "int32"))) {
    return table(count, dtype, options, (i) => start + i * step);
  }
  const scaled = step === 1 ? op.iota(count) : op.mul(op.iota(count), step);
  const integers = start === 0 ? scaled : op.add(scaled, start);
  return new NDArray(options.dtype ? op.convert(integers, dtype) : op.seeded(integers, dtype));
}

/** Evenly spaced numbers, or a `base` to those powers. */
function spaced(
  caller: string,
  start: Operand,
  stop: Operand,
  n: number,
  options?: DTypeOptions,
  base?: number,
): NDArray {
  const dtype = dtypeOption(caller, options, inexact(commonDType(caller, [start, stop], defaultFloat())));
  const count = checkCount(caller, "n", n);
  checkSize(caller, [count]);
  const intervals = Math.max(count - 1, 1);
  const [from, to] = [knownNumber(start), knownNumber(stop)];
  if (from !== undefined && to !== undefined) {
    const unit = Number.isFinite(to - from) ? 1 : 2;
    const step = (to / unit - from / unit) / intervals;
    const point = (i: number): number => (i === intervals ? to : unit * (from / unit + i * step));
    const pow = scalarFunction("pow", "float64");
    const element = base === undefined ? point : (i: number) => pow(base, point(i));
    return table(count, dtype, options, isInteger(dtype) ? (i) => Math.floor(element(i)) : element);
  }
  const working = isInexact(dtype) && !(isWeak(start) && isWeak(stop)) ? computeDTypeOf(dtype) : "float64";
  const [a, b] = [start, stop].map((end) => valueAs(caller, end, working));
  const shape = op.jointShape(caller, [a, b]);
  checkSize(caller, [count, ...shape]);
  const i = op.reshape(op.iota(count), [count, ...repeated(shape.length, 1)]);
  // Where the span overflows, half of it does not.
  const unit = op.select(op.less(op.magnitude(op.sub(b, a)), Infinity), 1, op.literal(2, working));
  const step = op.div(op.sub(op.div(b, unit), op.div(a, unit)), intervals);
  const inner = op.mul(unit, op.add(op.div(a, unit), op.mul(op.convert(i, working), step)));
  const line = op.select(op.equal(i, intervals), b, inner);
  const points = base === undefined ? line : op.apply("pow", base, line);
  if (!options?.dtype) return new NDArray(op.seeded(points, dtype));
  return new NDArray(asData(op.convert(isInteger(dtype) ? op.apply("floor", points) : points, dtype)));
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
  return spaced("linspace", start, stop, n, options);
}

/** The options of `logspace`. */
export interface LogspaceOptions extends DTypeOptions {
  /** 10 by default. */
  readonly base?: number | undefined;
}

/**
 * `n` numbers from `base ^ start` to `base ^ stop`, both included, whose exponents are evenly spaced.
 * @example logspace(-2, 1, 4); // [0.01, 0.1, 1, 10]
 */
export function logspace<
  Start extends Operand,
  Stop extends Operand,
  N extends number,
  const O extends LogspaceOptions = NoOptions,
  G = unknown,
>(
  start: Start,
  stop: Stop,
  n: Checked<N, Linspace<G, Start, Stop, N, O, "logspace">>,
  options?: Options<G, "logspace", O, LogspaceOptions>,
): Result<Linspace<G, Start, Stop, N, O, "logspace">>;
export function logspace(start: Operand, stop: Operand, n: number, options?: LogspaceOptions): NDArray {
  const { base = 10, dtype } = checkOptions("logspace", options, ["base", "dtype"]);
  return spaced("logspace", start, stop, n, { dtype }, checkStatic("logspace", "base", base));
}
