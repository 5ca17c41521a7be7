/** Which dtype operands meet in, and what becomes of weak ones. */
import { isFloat, type DType } from "../dtype.js";
import { DTypeError, ShapeError } from "../errors.js";
import { NDArray, VALUE } from "../ndarray.js";
import { checkOperand, FRACTION, valueAs, valueOf, weaknessOf, type Operand } from "../operand.js";
import { broadcast, convert, jointShape } from "../operations.js";
import { broadcastsTo, sameShape, showShape, type Shape } from "../shape.js";
import type { Value } from "../trace.js";
import { checkSize } from "../typing.js";

/** Two dtypes meet in the higher one. */
const HEIGHT: Readonly<Record<DType, number>> = { bool: 0, int32: 1, uint32: 1, float32: 2, float64: 3 };

export const isWeak = (x: Operand): boolean => weaknessOf(x) !== undefined;

export const dtypeOf = (x: Operand): DType =>
  typeof x === "object" ? x[VALUE].dtype : typeof x === "number" ? "float64" : "bool";

/** The dtype that arrays of these dtypes meet in. There is at least one. */
export function joinDTypes(caller: string, dtypes: readonly DType[]): DType {
  let joined = dtypes[0];
  for (const dtype of dtypes) if (HEIGHT[dtype] > HEIGHT[joined]) joined = dtype;
  if (HEIGHT[joined] === 1 && dtypes.includes(joined === "int32" ? "uint32" : "int32")) {
    throw new DTypeError(`${caller}: int32 and uint32 have no common dtype; convert one of them with astype`);
  }
  return joined;
}

/** Checks the operands and gives the dtype that they meet in, which is `alone` if all are weak. */
export function commonDType(caller: string, operands: readonly Operand[], alone: DType = "float64"): DType {
  const strong: DType[] = [];
  let areIntegers = true;
  for (const x of operands) {
    const weakness = weaknessOf(checkOperand(caller, x));
    if (weakness) areIntegers &&= weakness.isInteger;
    else strong.push(dtypeOf(x));
  }
  if (strong.length === 0) return alone;
  const joined = joinDTypes(caller, strong);
  if (strong.length === operands.length || isFloat(joined)) return joined;
  return areIntegers ? countable(joined) : "float32";
}

/** The dtype in which elements can be counted and ordered: bools become int32. */
const countable = (dtype: DType): DType => (dtype === "bool" ? "int32" : dtype);

/** The dtype in which elements can be divided: integers and bools become float32. */
export const inexact = (dtype: DType): DType => (isFloat(dtype) ? dtype : "float32");

/** A checked operand's value. */
export const checkedValue = (caller: string, x: Operand): Value => valueOf(checkOperand(caller, x));

/** The operands' values in their common dtype. */
export function promote(caller: string, operands: readonly Operand[], alone?: DType): Value[] {
  const dtype = commonDType(caller, operands, alone);
  return operands.map((x) => valueAs(caller, x, dtype));
}

export const asNumbers = (x: Value): Value => convert(x, countable(x.dtype));
export const asFloats = (x: Value): Value => convert(x, inexact(x.dtype));

/** Runs arithmetic on a value, by way of int32 if it holds bools. */
export const viaNumbers = (x: Value, f: (numbers: Value) => Value): Value => convert(f(asNumbers(x)), x.dtype);

/** The array for a value computed from these operands. From weak ones alone, it is a weak scalar or else float32. */
export function resultOf(value: Value, operands: readonly Operand[]): NDArray {
  if (value.dtype !== "float64" || !operands.every(isWeak)) return new NDArray(value);
  return value.shape.length === 0 ? new NDArray(value, FRACTION) : new NDArray(convert(value, "float32"));
}

/** An array function of one operand, given what it does to that operand's value. */
export const onValue = (caller: string, x: Operand, f: (value: Value) => Value): NDArray =>
  resultOf(f(checkedValue(caller, x)), [x]);

/** An operand to be written into an array of `dtype`. Floats may round, and nothing else may be lost. */
export function storedAs(caller: string, x: Operand, dtype: DType): Value {
  const weakness = weaknessOf(checkOperand(caller, x, "the value"));
  const fits = isFloat(dtype) || (weakness ? weakness.isInteger : dtypeOf(x) === dtype || dtypeOf(x) === "bool");
  if (fits) return valueAs(caller, x, dtype);
  const what = typeof x === "number" ? x : weakness ? "a fraction" : dtypeOf(x);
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
