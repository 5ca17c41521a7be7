/** Which dtype operands meet in, and what becomes of weak ones. */
import { defaultFloat } from "../default-float.js";
import {
  bytesPerElement,
  complexDTypeOf,
  computeDTypeOf,
  isComplex,
  isHalf,
  isInexact,
  RANGES,
  realDTypeOf,
  TRAITS,
  type AnyDType,
} from "../dtype.js";
import { DTypeError, ShapeError } from "../errors.js";
import { NDArray, VALUE } from "../ndarray.js";
import { checkOperand, FRACTION, valueAs, valueOf, weaknessOf, type Operand } from "../operand.js";
import { broadcast, convert, jointShape, seeded } from "../operations.js";
import { broadcastsTo, sameShape, showShape, type Shape } from "../shape.js";
import type { Value } from "../trace.js";
import { checkSize, needsReal } from "../typing.js";

export const isWeak = (x: Operand): boolean => weaknessOf(x) !== undefined;

export const dtypeOf = (x: Operand): AnyDType =>
  typeof x === "object" ? x[VALUE].dtype : typeof x === "number" ? "float64" : "bool";

const KINDS = ["bool", "integer", "float", "complex"];

/** A higher kind wins, and within a kind more bytes do. */
const heightOf = (dtype: AnyDType): number => 32 * KINDS.indexOf(TRAITS[dtype].kind) + bytesPerElement(dtype);

/** The dtype that arrays of these dtypes meet in, as in JAX. There is at least one. */
export function joinDTypes(caller: string, dtypes: readonly AnyDType[]): AnyDType {
  let joined = dtypes[0];
  if (dtypes.every((dtype) => dtype === joined)) return joined;
  for (const dtype of dtypes) if (heightOf(dtype) > heightOf(joined)) joined = dtype;
  if (isComplex(joined)) return complexDTypeOf(joinDTypes(caller, dtypes.map(realDTypeOf)));
  if (isHalf(joined) && dtypes.some((dtype) => dtype !== joined && isHalf(dtype))) return "float32";
  const [least, most] = RANGES[joined];
  const stray = dtypes.find((dtype) => RANGES[dtype][0] < least || RANGES[dtype][1] > most);
  if (!stray) return joined;
  const pair = [joined, stray].sort().join(" and ");
  throw new DTypeError(`${caller}: ${pair} have no common dtype; convert one of them with astype`);
}

/** Checks the operands and gives the dtype that they meet in, which is `alone` if all are weak. */
export function commonDType(caller: string, operands: readonly Operand[], alone: AnyDType = "float64"): AnyDType {
  const strong: AnyDType[] = [];
  let areIntegers = true;
  for (const x of operands) {
    const weakness = weaknessOf(checkOperand(caller, x));
    if (weakness) areIntegers &&= weakness.isInteger;
    else strong.push(dtypeOf(x));
  }
  if (strong.length === 0) return alone;
  const joined = joinDTypes(caller, strong);
  if (strong.length === operands.length || isInexact(joined)) return joined;
  return areIntegers ? countable(joined) : defaultFloat();
}

/** The dtype in which elements can be counted and ordered: bools become int32. */
const countable = (dtype: AnyDType): AnyDType => (dtype === "bool" ? "int32" : dtype);

/** The dtype in which elements can be divided: integers and bools become the default float. */
export const inexact = (dtype: AnyDType): AnyDType => (isInexact(dtype) ? dtype : defaultFloat());

/** A checked operand's value. */
export const checkedValue = (caller: string, x: Operand): Value => valueOf(checkOperand(caller, x));

/** The operands' values in their common dtype. */
export function promote(caller: string, operands: readonly Operand[], alone?: AnyDType): Value[] {
  const dtype = commonDType(caller, operands, alone);
  return operands.map((x) => valueAs(caller, x, dtype));
}

/** Throws where complex numbers would have to be ordered, rounded or cut down to real ones. */
export function checkReal(caller: string, dtype: AnyDType): void {
  if (isComplex(dtype)) throw new DTypeError(`${caller}: ${needsReal(dtype)}`);
}

/** A value whose elements can be ordered. */
export function asOrdered(caller: string, x: Value): Value {
  checkReal(caller, x.dtype);
  return asNumbers(x);
}

export const asNumbers = (x: Value): Value => convert(x, countable(x.dtype));
/** Bools and bytes are summed and multiplied together in 32 bits. */
export const asTerms = (x: Value): Value => convert(x, isHalf(x.dtype) ? x.dtype : computeDTypeOf(countable(x.dtype)));
export const asFloats = (x: Value): Value => seeded(x, inexact(x.dtype));

/** Runs arithmetic on a value, by way of int32 if it holds bools. */
export const viaNumbers = (x: Value, f: (numbers: Value) => Value): Value => convert(f(asNumbers(x)), x.dtype);

/** The array for a value computed from these operands. From weak ones alone, it is a weak scalar or else a default float. */
export function resultOf(value: Value, operands: readonly Operand[]): NDArray {
  if (value.dtype !== "float64" || !operands.every(isWeak)) return new NDArray(value);
  return value.shape.length === 0 ? new NDArray(value, FRACTION) : new NDArray(seeded(value, defaultFloat()));
}

/** An array function of one operand, given what it does to that operand's value. */
export const onValue = (caller: string, x: Operand, f: (value: Value) => Value): NDArray =>
  resultOf(f(checkedValue(caller, x)), [x]);

/** An operand to be written into an array of `dtype`. Floats may round, and nothing else may be lost. */
export function storedAs(caller: string, x: Operand, dtype: AnyDType): Value {
  const weakness = weaknessOf(checkOperand(caller, x, "the value"));
  const from = dtypeOf(x);
  const fits = isInexact(dtype)
    ? isComplex(dtype) || !isComplex(from)
    : weakness
      ? weakness.isInteger
      : RANGES[from][0] >= RANGES[dtype][0] && RANGES[from][1] <= RANGES[dtype][1];
  if (fits) return valueAs(caller, x, dtype);
  const what = typeof x === "number" ? x : weakness ? "a fraction" : from;
  throw new DTypeError(`${caller}: cannot write ${what} into an array of ${dtype}; convert one of them with astype`);
}

/** Throws, in the caller's name, unless the values broadcast together to an array that can exist. */
export function checkBroadcast(caller: string, values: readonly Value[]): void {
  let seen: Shape | undefined;
  for (const { shape } of values) {
    if (shape.length === 0) continue;
    if (seen && !sameShape(seen, shape)) return checkSize(caller, jointShape(caller, values));
    seen = shape;
  }
}

export function checkedBroadcast(caller: string, x: Value, shape: Shape): Value {
  if (broadcastsTo(x.shape, shape)) return broadcast(x, shape);
  throw new ShapeError(`${caller}: cannot broadcast ${showShape(x.shape)} to ${showShape(shape)}`);
}
