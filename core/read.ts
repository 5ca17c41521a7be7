/** Reading an array's elements into JavaScript. */
import { decoded, ELEMENTS, isComplex, isHalf, type Complex, type AnyDType, type Elements } from "./dtype.js";
import { BackendError, DTypeError, ShapeError, TraceError } from "./errors.js";
import type { Variable } from "./graph.js";
import { range, showShape, showType, sizeOf } from "./shape.js";
import { Tensor } from "./tensor.js";
import { escapeError, isLive, type Value } from "./trace.js";

/** Elements as users get them from an array of one of the usual dtypes. */
export type TypedData = Float32Array | Float64Array | Int32Array | Uint32Array | Uint8Array;

/** An item, or lists of them nested to any depth. */
export type Nested<T> = T | Nested<T>[];

/** One element as users get it. */
export type Item = number | boolean | Complex;

function itemAt(elements: Elements, dtype: AnyDType, i: number): Item {
  if (isComplex(dtype)) return { re: elements[2 * i], im: elements[2 * i + 1] };
  return dtype === "bool" ? elements[i] !== 0 : elements[i];
}

function unreadable(caller: string, variable: Variable, firstCure = ""): TraceError {
  if (!isLive(variable)) return escapeError(caller, variable);
  return new TraceError(
    `${caller}: cannot read a traced ${showType(variable)}, which has no value until the transformed function runs; ` +
      `${firstCure}choose with where or cond instead of a JavaScript branch, or return the value and read it outside`,
  );
}

/** The elements as memory holds them, good only until the next operation. */
export function borrowStored(caller: string, value: Value): Elements {
  if (!(value instanceof Tensor)) throw unreadable(caller, value);
  const elements = value.storage.peek();
  if (elements) return elements;
  throw new BackendError(
    `${caller}: this ${showType(value)} is only on an asynchronous device; ` +
      "use `await x.data()`, or `await x.ready()` first",
  );
}

/** The same, with halves as the numbers that they stand for. */
export const borrow = (caller: string, value: Value): Elements => decoded(borrowStored(caller, value), value.dtype);

/** Resolves once `borrow` works. A function that is being traced could not catch a rejection, so there it throws. */
export function load(caller: string, value: Value): Promise<void> {
  if (value instanceof Tensor) return value.storage.load();
  if (isLive(value)) throw unreadable(caller, value);
  return Promise.reject(escapeError(caller, value));
}

export function copyOf(caller: string, value: Value): Elements {
  if (value.dtype === "bool") return new Uint8Array(borrow(caller, value));
  if (isHalf(value.dtype)) return borrow(caller, value);
  // Empty arrays of every dtype may share one storage.
  const copy = value instanceof Tensor && sizeOf(value.shape) > 0 ? value.storage.copy?.() : undefined;
  return copy ?? new ELEMENTS[value.dtype](borrow(caller, value));
}

export function nestedOf(caller: string, value: Value): Nested<Item> {
  const { shape, dtype } = value;
  const elements = borrow(caller, value);
  let next = 0;
  const build = (axis: number): Nested<Item> => {
    if (axis < shape.length) return range(shape[axis]).map(() => build(axis + 1));
    return itemAt(elements, dtype, next++);
  };
  return build(0);
}

export function itemOf(caller: string, value: Value): Item {
  if (sizeOf(value.shape) !== 1) {
    throw new ShapeError(
      `${caller}: needs exactly one element, but the shape is ${showShape(value.shape)}; use toArray() or data()`,
    );
  }
  return itemAt(borrow(caller, value), value.dtype, 0);
}

/** What `a + b`, `x > 0` and `Math.exp(x)` come to. */
export function refuseAsNumber(value: Value): never {
  const cure = "compute with add, mul, greater and the like, as exp(x) in place of Math.exp(x), ";
  if (!(value instanceof Tensor)) throw unreadable("operator", value, cure);
  throw new DTypeError(
    `operator: a ${showType(value)} array is not a JavaScript number; ` +
      `${cure}read it with item(), or print it with String(x)`,
  );
}
