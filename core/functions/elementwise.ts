/** The path from a user's operands to an elementwise primitive. */
import { defaultFloat } from "../default-float.js";
import { isFloat, type AnyDType } from "../dtype.js";
import { DTypeError } from "../errors.js";
import { NDArray } from "../ndarray.js";
import { checkNumber, checkOperand, fitCheck, FRACTION, knownNumber, valueAs, weaknessOf } from "../operand.js";
import type { Operand } from "../operand.js";
import { apply, convert } from "../operations.js";
import { accepts, resultDType, scalarFunction, type ScalarFunction } from "../scalar.js";
import { scalarTensor } from "../tensor.js";
import { checkBroadcast, checkReal, commonDType, dtypeOf, isWeak } from "./promotion.js";

/** Arithmetic that keeps bools as bools. */
const ON_BOOLS: Partial<Record<ScalarFunction, ScalarFunction>> = {
  add: "or",
  maximum: "or",
  mul: "and",
  minimum: "and",
};

const REFUSING_BOOLS: readonly ScalarFunction[] = ["neg", "sign", "sub"];

/** The dtype in which `fn` runs on operands that meet in one that it does not accept. */
function widened(caller: string, fn: ScalarFunction, dtype: AnyDType, operands: readonly Operand[]): AnyDType {
  checkReal(caller, dtype);
  if (!accepts(fn, "int32")) return defaultFloat();
  if (dtype === "bool" && REFUSING_BOOLS.includes(fn)) {
    throw new DTypeError(`${caller}: does not take bool; use logicalNot or notEqual, or convert with astype`);
  }
  if (!isFloat(dtype) || operands.every((x) => weaknessOf(x)?.isInteger)) return "int32";
  const kinds = operands.map((x) => (typeof x === "number" ? x : dtypeOf(x)));
  throw new DTypeError(`${caller}: needs integers or bools, got ${kinds.join(" and ")}; convert with astype`);
}

/** Among weak numbers alone the result is weak too, unless it is a bool. Known numbers need no backend and no node. */
function amongWeak(caller: string, fn: ScalarFunction, dtype: AnyDType, operands: readonly Operand[]): NDArray {
  const isTest = resultDType(fn, dtype) === "bool";
  const [result, weakness] = isTest ? (["bool", undefined] as const) : (["float64", FRACTION] as const);
  const numbers = operands.map(knownNumber);
  if (!numbers.every((number) => number !== undefined)) {
    return new NDArray(convert(apply(fn, ...operands.map((x) => valueAs(caller, x, dtype))), result), weakness);
  }
  if (!isFloat(dtype)) for (const x of operands) checkNumber(x, fitCheck(caller, dtype));
  return new NDArray(scalarTensor(scalarFunction(fn, dtype)(...numbers), result), weakness);
}

/** Promotes and broadcasts the operands, and applies `fn` to them, last first if `swapped`. */
export function elementwise(
  caller: string,
  fn: ScalarFunction,
  operands: readonly Operand[],
  swapped = false,
): NDArray {
  const common = commonDType(caller, operands);
  const meant = common === "bool" ? (ON_BOOLS[fn] ?? fn) : fn;
  const dtype = accepts(meant, common) ? common : widened(caller, meant, common, operands);
  if (operands.every(isWeak)) return amongWeak(caller, meant, dtype, swapped ? operands.toReversed() : operands);
  const values = operands.map((x) => valueAs(caller, x, dtype));
  checkBroadcast(caller, values);
  return new NDArray(apply(meant, ...(swapped ? values.reverse() : values)));
}

/** Whether each element is other than zero. */
export const truthOf = (caller: string, x: Operand): Operand =>
  dtypeOf(checkOperand(caller, x)) === "bool" ? x : elementwise(caller, "notEqual", [x, 0]);
