/** Where users' arrays and plain numbers meet values. */
import { isClone } from "./clone.js";
import { isInexact, RANGES, type AnyDType } from "./dtype.js";
import { describeValue, DTypeError } from "./errors.js";
import { Variable } from "./graph.js";
import { NDArray, VALUE, WEAKNESS } from "./ndarray.js";
import { convert, literal, seeded } from "./operations.js";
import { isDouble, unrounded } from "./provisional.js";
import { scalarTensor, Tensor } from "./tensor.js";
import { escapeError, isLive, type Value } from "./trace.js";
import { checkSources, FRACTION, INTEGER, type NumberCheck, type NumberSource, type Weakness } from "./weakness.js";

export { FRACTION };

/** Whatever is accepted where an array is. */
export type Operand = NDArray | number | boolean;

export const isOperand = (x: unknown): x is Operand =>
  x instanceof NDArray || typeof x === "number" || typeof x === "boolean";

/** Throws unless `x` is a number, a boolean, or an array that has not escaped its trace. `what` names it. */
export function checkOperand(caller: string, x: unknown, what = "an argument"): Operand {
  if (x instanceof NDArray && x[VALUE] instanceof Variable && !isLive(x[VALUE])) throw escapeError(caller, x[VALUE]);
  if (isOperand(x)) return x;
  const cure = Array.isArray(x) || ArrayBuffer.isView(x) || isClone(x) ? "; make one with array(...)" : "";
  throw new DTypeError(`${caller}: ${what} should be an array or a number, but is ${describeValue(x)}${cure}`);
}

/** Only a scalar can be weak. */
export const wrap = (value: Value, weakness?: Weakness): NDArray =>
  new NDArray(value, value.shape.length === 0 ? weakness : undefined);

export const weakScalar = (value: number): NDArray => new NDArray(scalarTensor(value, "float64"), FRACTION);

export function weaknessOf(x: Operand): Weakness | undefined {
  if (typeof x === "number") return Number.isInteger(x) ? INTEGER : FRACTION;
  return typeof x === "boolean" ? undefined : x[WEAKNESS];
}

/** The number that a plain or weak operand stands for, unless it is traced or still on a device. */
export function knownNumber(x: Operand): number | undefined {
  if (typeof x !== "object") return typeof x === "number" ? x : undefined;
  return x[WEAKNESS] && x[VALUE] instanceof Tensor ? x[VALUE].storage.peek()?.[0] : undefined;
}

/** The plain numbers that an operand may be. */
export function sourcesOf(x: Operand): readonly NumberSource[] {
  const [known, weakness] = [knownNumber(x), weaknessOf(x)];
  if (known !== undefined) return [known];
  return weakness?.parameter ? [weakness.parameter] : (weakness?.sources ?? []);
}

/** Runs a check on a weak operand's number: now, or at each call of the `jit` function that it was passed to. */
export function checkNumber(x: Operand, check: NumberCheck): void {
  const known = knownNumber(x);
  if (known !== undefined) check(known);
  else if (check.isStrict || weaknessOf(x)?.parameter) checkSources(sourcesOf(x), check);
}

/** An operand as it is: a plain number gives a float64. */
export function valueOf(x: Operand): Value {
  if (typeof x === "object") return x[VALUE];
  return typeof x === "number" ? literal(x, "float64") : literal(Number(x), "bool");
}

/** The check that a number is a value of a dtype other than a float. */
export function fitCheck(caller: string, dtype: AnyDType): NumberCheck {
  const check = (value: number): void => {
    if (Number.isInteger(value) && value >= RANGES[dtype][0] && value <= RANGES[dtype][1]) return;
    throw new DTypeError(`${caller}: ${value} does not fit ${dtype}; convert the array with astype first`);
  };
  check.isStrict = true;
  return check;
}

/** An array's value in another dtype. A provisional one that is widened was never rounded. */
export const converted = (value: Value, dtype: AnyDType): Value =>
  convert(isDouble(dtype) ? unrounded(value) : value, dtype);

/** An operand in the dtype that it is promoted to. A weak one must fit it exactly, unless it is a float dtype. */
export function valueAs(caller: string, x: Operand, dtype: AnyDType): Value {
  if (!weaknessOf(x)) {
    const value = valueOf(x);
    return isInexact(value.dtype) ? converted(value, dtype) : seeded(value, dtype);
  }
  if (!isInexact(dtype)) checkNumber(x, fitCheck(caller, dtype));
  return seeded(knownNumber(x) ?? valueOf(x), dtype);
}
