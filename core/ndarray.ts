/** This module and the array functions import each other, so neither uses the other while it loads. */
import type { DType } from "./dtype.js";
import { checkFunction, refuseExtra } from "./functions/arguments.js";
import { add, div, mul, pow, sub } from "./functions/binary.js";
import { matmul } from "./functions/contract.js";
import { astype } from "./functions/create.js";
import { rowsOf } from "./functions/gather.js";
import { max, mean, min, sum, type ReduceOptions } from "./functions/reduce.js";
import { reshape, transpose } from "./functions/shape.js";
import { slice, type SliceSpec } from "./functions/slice.js";
import { neg } from "./functions/unary.js";
import type { Operand } from "./operand.js";
import { arrayRepr, arrayText } from "./print.js";
import { copyOf, itemOf, load, nestedOf, refuseAsNumber, type Nested, type TypedData } from "./read.js";
import { sizeOf, type Shape } from "./shape.js";
import type { Value } from "./trace.js";

/** A check on a plain number, which throws if the number will not do. */
export type NumberCheck = (value: number) => void;

/** Marks a float64 scalar that takes the dtype of the arrays beside it. */
export interface Weakness {
  /** Whether it stands for a whole plain number, and so may become an integer. */
  readonly whole: boolean;
  /** Where it stands for a plain number passed to `jit`: the checks to run on that number at each call. */
  readonly checks?: NumberCheck[];
}

/** @internal */
export const VALUE = Symbol("value");
/** @internal */
export const WEAKNESS = Symbol("weakness");

/** An immutable array with a shape and a dtype. */
export class NDArray<S = Shape, D = DType> {
  /** @internal */
  readonly [VALUE]: Value;
  /** @internal */
  readonly [WEAKNESS]: Weakness | undefined;

  /** @internal */
  constructor(value: Value, weakness?: Weakness) {
    this[VALUE] = value;
    this[WEAKNESS] = weakness;
  }

  /** The size of each axis. */
  get shape(): S {
    return Object.freeze(this[VALUE].shape) as S;
  }

  /** The type of the elements. */
  get dtype(): D {
    return this[VALUE].dtype as D;
  }

  /** The number of axes. */
  get ndim(): number {
    return this[VALUE].shape.length;
  }

  /** The number of elements. */
  get size(): number {
    return sizeOf(this[VALUE].shape);
  }

  /** The array with its axes reversed. */
  get T(): NDArray {
    return transpose(this as NDArray);
  }

  /** A copy of the elements in row-major order, on every backend. Bools come as a `Uint8Array`. */
  data(): Promise<TypedData> {
    return load("data", this[VALUE]).then(() => copyOf("data", this[VALUE]));
  }

  /** Resolves to this array once `dataSync`, `toArray` and `item` can read it. */
  ready(): Promise<this> {
    return load("ready", this[VALUE]).then(() => this);
  }

  /** What `data` resolves to. Throws while the value is only on an asynchronous device. */
  dataSync(): TypedData {
    return copyOf("dataSync", this[VALUE]);
  }

  /** The elements as nested lists. Throws while the value is only on an asynchronous device. */
  toArray(): Nested<number | boolean> {
    return nestedOf("toArray", this[VALUE]);
  }

  /** The only element. Throws while the value is only on an asynchronous device. */
  item(): number | boolean {
    return itemOf("item", this[VALUE]);
  }

  /** `add(this, other)`. */
  add(other: Operand): NDArray {
    return add(this as NDArray, other);
  }

  /** `sub(this, other)`. */
  sub(other: Operand): NDArray {
    return sub(this as NDArray, other);
  }

  /** `mul(this, other)`. */
  mul(other: Operand): NDArray {
    return mul(this as NDArray, other);
  }

  /** `div(this, other)`. */
  div(other: Operand): NDArray {
    return div(this as NDArray, other);
  }

  /** `pow(this, other)`. */
  pow(other: Operand): NDArray {
    return pow(this as NDArray, other);
  }

  /** `neg(this)`. */
  neg(): NDArray {
    return neg(this as NDArray);
  }

  /** `matmul(this, other)`. */
  matmul(other: NDArray): NDArray {
    return matmul(this as NDArray, other);
  }

  /** `sum(this, options)`. */
  sum(options?: ReduceOptions): NDArray {
    return sum(this as NDArray, options);
  }

  /** `mean(this, options)`. */
  mean(options?: ReduceOptions): NDArray {
    return mean(this as NDArray, options);
  }

  /** `max(this, options)`. */
  max(options?: ReduceOptions): NDArray {
    return max(this as NDArray, options);
  }

  /** `min(this, options)`. */
  min(options?: ReduceOptions): NDArray {
    return min(this as NDArray, options);
  }

  /** `reshape(this, shape)`. */
  reshape(shape: Shape | number): NDArray {
    refuseExtra("reshape", arguments, 1);
    return reshape(this as NDArray, shape);
  }

  /** `transpose(this, options)`. */
  transpose(options?: { readonly axes?: readonly number[] }): NDArray {
    return transpose(this as NDArray, options);
  }

  /** `slice(this, ...specs)`. */
  slice(...specs: readonly SliceSpec[]): NDArray {
    return slice(this as NDArray, ...specs);
  }

  /** `astype(this, dtype)`. */
  astype(dtype: DType): NDArray {
    return astype(this as NDArray, dtype);
  }

  /**
   * Passes the array through each function in turn.
   * @example array([1, 2]).pipe(exp, sum, log);
   */
  pipe(...steps: readonly ((x: NDArray) => NDArray)[]): NDArray {
    return steps.reduce((x, step) => checkFunction("pipe", "each step", step)(x), this as NDArray);
  }

  /**
   * The subarrays along the first axis.
   * @example const [first, second] = array([[1, 2], [3, 4]]);
   */
  [Symbol.iterator](): IterableIterator<NDArray> {
    return rowsOf(this as NDArray);
  }

  /** The elements as NumPy prints them, abridged if there are over 1,000. */
  toString(): string {
    return arrayText(this[VALUE]);
  }

  /** What `JSON.stringify` writes: the nested lists of `toArray`. */
  toJSON(): Nested<number | boolean> {
    return nestedOf("toJSON", this[VALUE]);
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return arrayRepr(this[VALUE]);
  }

  /** @internal */
  [Symbol.toPrimitive](hint: string): string {
    return hint === "string" ? this.toString() : refuseAsNumber(this[VALUE]);
  }
}
