/** Arrays from a rule. */
import { defaultFloat } from "../default-float.js";
import { convertScalar, isComplex, type AnyDType } from "../dtype.js";
import { NDArray } from "../ndarray.js";
import { checkOperand, converted, knownNumber, valueAs, valueOf, weakScalar, type Operand } from "../operand.js";
import * as op from "../operations.js";
import { checkOptions } from "../options.js";
import { asData, isProvisional } from "../provisional.js";
import type { Shape } from "../shape.js";
import type { Value } from "../trace.js";
import type { Astype, Eye, Filled, FilledLike, Full, FullLike } from "../types/create.js";
import type { Checked, NoOptions, Options, Result } from "../types/verdict.js";
import { checkDType, checkShape, checkInteger } from "./arguments.js";
import { castValue } from "./array.js";
import { onDiagonal } from "./matrix.js";
import { checkedBroadcast, checkReal, commonDType, dtypeOf, isWeak, resultOf } from "./promotion.js";

/** The options of a function that makes an array. */
export interface DTypeOptions {
  readonly dtype?: AnyDType | undefined;
}

export function dtypeOption(
  caller: string,
  options: DTypeOptions | undefined,
  otherwise: AnyDType = defaultFloat(),
): AnyDType {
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

const followsProvisional = (x: Operand, options: DTypeOptions | undefined): boolean =>
  options?.dtype === undefined && typeof x === "object" && isProvisional(valueOf(x));

/** A mask as numbers, which are provisional unless a dtype is named. */
export const indicator = (caller: string, mask: Value, options: DTypeOptions | undefined): NDArray =>
  new NDArray((options?.dtype === undefined ? op.seeded : op.convert)(mask, dtypeOption(caller, options)));

function filledLike(caller: string, x: Operand, options: DTypeOptions | undefined, value: number): NDArray {
  const dtype = dtypeOption(caller, options, dtypeOf(checkOperand(caller, x)));
  if (isWeak(x) && options?.dtype === undefined) return weakScalar(value);
  const fill = followsProvisional(x, options) ? op.seeded(value, dtype) : op.literal(value, dtype);
  return new NDArray(op.broadcast(fill, typeof x === "object" ? x.shape : []));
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

/**
 * `value`, broadcast to the shape of `x`, and by default in its dtype.
 * @example fullLike(zeros([2, 2]), 7);
 */
export function fullLike<X extends Operand, V extends Operand, const O extends DTypeOptions = NoOptions, G = unknown>(
  x: X,
  value: Checked<V, FullLike<G, X, V, O>>,
  options?: Options<G, "fullLike", O, DTypeOptions>,
): Result<FullLike<G, X, V, O>>;
export function fullLike(x: Operand, value: Operand, options?: DTypeOptions): NDArray {
  const dtype = dtypeOption("fullLike", options, dtypeOf(checkOperand("fullLike", x)));
  const given = checkOperand("fullLike", value, "the value");
  const fill = (followsProvisional(x, options) && isWeak(given) ? valueAs : castValue)("fullLike", given, dtype);
  const result = checkedBroadcast("fullLike", fill, typeof x === "object" ? x.shape : []);
  return options?.dtype === undefined ? resultOf(result, [x]) : new NDArray(result);
}

/** The options of `eye`. */
export interface EyeOptions extends DTypeOptions {
  /** How many columns there are: as many as rows by default. */
  readonly columns?: number | undefined;
  /** Which diagonal holds the ones: 0, the default, is the main one, and positive ones lie above it. */
  readonly k?: number | undefined;
}

/**
 * The `n` by `n` identity matrix, float32 by default.
 * @example eye(2, { columns: 3, k: 1 }); // [[0, 1, 0], [0, 0, 1]]
 */
export function eye<N extends number, const O extends EyeOptions = NoOptions, G = unknown>(
  n: Checked<N, Eye<G, N, O>>,
  options?: Options<G, "eye", O, EyeOptions>,
): Result<Eye<G, N, O>>;
export function eye(n: number, options?: EyeOptions): NDArray {
  const { columns = n, k = 0, dtype } = checkOptions("eye", options, ["columns", "k", "dtype"]);
  const shape = checkShape("eye", [n, columns]);
  return indicator("eye", onDiagonal(shape[0], shape[1], checkInteger("eye", "k", k)), { dtype });
}

/**
 * The elements in another dtype. A float loses its fraction and stops at an integer dtype's ends, and NaN gives 0.
 * @example astype(array([1.9, -1.9]), "int32");
 */
export function astype<X extends Operand, D extends AnyDType, G = unknown>(x: X, dtype: D): Result<Astype<G, X, D>>;
export function astype(x: Operand, dtype: AnyDType): NDArray {
  const known = knownNumber(checkOperand("astype", x));
  const to = checkDType("astype", dtype);
  if (!isComplex(to) && to !== "bool") checkReal("astype", dtypeOf(x));
  return new NDArray(
    known === undefined ? asData(converted(valueOf(x), to)) : op.literal(convertScalar(known, "float64", to), to),
  );
}
