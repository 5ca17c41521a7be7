/** JavaScript turns a list or an object beside an operator into text, and then NaN: a constant, whose gradient is zero. */
import { DTypeError, NDArray, type sparse } from "cotangent";

/** An object that has no value of its own for an operator to use, as a `Date` has. */
const isCollection = (x: unknown): x is object =>
  typeof x === "object" &&
  x !== null &&
  !ArrayBuffer.isView(x) &&
  !(Symbol.toPrimitive in x) &&
  (x.valueOf === undefined || x.valueOf === Object.prototype.valueOf);

export function isSparse(value: unknown): value is sparse.SparseMatrix {
  const { shape, rows, columns } = Object(value) as Partial<sparse.SparseMatrix>;
  return Array.isArray(shape) && [rows, columns].every((part) => part instanceof NDArray && part.ndim === 1);
}

/** No getter is run. */
const partsOf = (x: object): Iterable<unknown> =>
  x instanceof Map || x instanceof Set
    ? x.values()
    : Object.values(Object.getOwnPropertyDescriptors(x)).map(({ value }) => value);

function holdsArrays(root: object): boolean {
  const reached = new Set([root]);
  for (const collection of reached) {
    for (const part of partsOf(collection)) {
      if (part instanceof NDArray) return true;
      if (isCollection(part)) reached.add(part);
    }
  }
  return false;
}

/** `x`, as an operand of `operator`, unless it holds arrays. */
export function checked<T>(operator: string, x: T): T {
  if (!isCollection(x) || !holdsArrays(x)) return x;
  const [what, cure] = Array.isArray(x)
    ? ["a list", "pass array([...]) in its place, join its items with stack, or work on each with tree.map"]
    : ["an object", "name one of its fields, or work on each with tree.map"];
  throw new DTypeError(`operator ${operator}: the operand is not an array, but ${what} that holds arrays; ${cure}`);
}
