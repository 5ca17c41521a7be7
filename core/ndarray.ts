/** This module and the array functions import each other, so neither uses the other while it loads. */
import type { DType } from "./dtype.js";
import { IndexError } from "./errors.js";
import { checkFunction, refuseExtra } from "./functions/arguments.js";
import { add, div, mul, pow, sub } from "./functions/binary.js";
import { matmul } from "./functions/contract.js";
import { astype } from "./functions/create.js";
import { rowsOf } from "./functions/gather.js";
import { max, mean, min, sum, type ReduceOptions } from "./functions/reduce.js";
import { reshape, transpose, type TransposeOptions } from "./functions/shape.js";
import { slice, type SliceSpec } from "./functions/slice.js";
import { neg } from "./functions/unary.js";
import type { Operand } from "./operand.js";
import { arrayRepr, arrayText } from "./print.js";
import { copyOf, itemOf, load, nestedOf, refuseAsNumber, type Nested, type TypedData } from "./read.js";
import { sizeOf, type Shape } from "./shape.js";
import type { Value } from "./trace.js";
import type { Mapped, Paired } from "./types/broadcast.js";
import type { Matmul } from "./types/contract.js";
import type { Astype } from "./types/create.js";
import type { Reshape, Transpose } from "./types/layout.js";
import type { DataOf, Frozen, ItemOf, NestedOf, Reversal, RowShape } from "./types/members.js";
import type { Reduction } from "./types/reduce.js";
import type { Slice } from "./types/slice.js";
import type { Checked, NoOptions, Options, Result } from "./types/verdict.js";

/** A check on a plain number, which throws if the number will not do. */
export interface NumberCheck {
  (value: number): void;
  /** Whether even a number that may never be chosen, such as a branch's result, must pass. */
  readonly isStrict?: boolean;
}

/** A plain number, or the checks on one that is not known until the call. */
export type NumberSource = number | NumberCheck[];

/** Marks a float64 scalar that takes the dtype of the arrays beside it. */
export interface Weakness {
  /** Whether it stands for a whole plain number, and so may become an integer. */
  readonly whole: boolean;
  /** Where it stands for a plain number passed to `jit`: the checks to run on that number at each call. */
  readonly checks?: NumberCheck[];
  /** Where it is whole and came out of a branch, a loop or a traced call: the plain numbers that it may be. */
  readonly sources?: readonly NumberSource[];
}

/** @internal */
export const VALUE = Symbol("value");
/** @internal */
export const WEAKNESS = Symbol("weakness");

declare const SIZES: unique symbol;

/**
 * An immutable array with the shape `S` and the dtype `D`. A type argument that is left out means any:
 * `NDArray<[3]>` takes every dtype, and `NDArray` every array.
 */
export class NDArray<S = Shape, D = DType> {
  /** Never set. It has the compiler compare shapes by their sizes alone, whether or not they are `readonly`. */
  declare readonly [SIZES]?: { readonly [Axis in keyof S]: S[Axis] };
  /** @internal */
  readonly [VALUE]: Value;
  /** @internal */
  declare readonly [WEAKNESS]: Weakness | undefined;

  /** @internal */
  constructor(value: Value, weakness?: Weakness) {
    this[VALUE] = value;
    // Absent rather than undefined, which the `toEqual` of vitest and Jest counts as unequal under a symbol.
    if (weakness) this[WEAKNESS] = weakness;
  }

  /** The size of each axis. */
  get shape(): Frozen<this, S> {
    return Object.freeze(this[VALUE].shape) as never;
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
  get T(): NDArray<Reversal<this, S>, D> {
    return transpose(this as NDArray) as never;
  }

  /** A copy of the elements in row-major order, on every backend. Bools come as a `Uint8Array`. */
  data<X, G = unknown>(this: X): Promise<DataOf<G, X>>;
  data(): Promise<TypedData> {
    return load("data", this[VALUE]).then(() => copyOf("data", this[VALUE]));
  }

  /** Resolves to this array once `dataSync`, `toArray` and `item` can read it. */
  ready(): Promise<this> {
    return load("ready", this[VALUE]).then(() => this);
  }

  /** What `data` resolves to. Throws while the value is only on an asynchronous device. */
  dataSync<X, G = unknown>(this: X): DataOf<G, X>;
  dataSync(): TypedData {
    return copyOf("dataSync", this[VALUE]);
  }

  /** The elements as nested lists. Throws while the value is only on an asynchronous device. */
  toArray<X, G = unknown>(this: X): NestedOf<G, X>;
  toArray(): Nested<number | boolean> {
    return nestedOf("toArray", this[VALUE]);
  }

  /** The only element. Throws while the value is only on an asynchronous device. */
  item<X, G = unknown>(this: Checked<X, ItemOf<G, X>>): Result<ItemOf<G, X>, number>;
  item(): number | boolean {
    return itemOf("item", this[VALUE]);
  }

  /** `add(this, other)`. */
  add<A, B extends Operand, G = unknown>(
    this: A,
    other: Checked<B, Paired<G, "add", "same", A, B>>,
  ): Result<Paired<G, "add", "same", A, B>>;
  add(other: Operand): NDArray {
    return add(this as NDArray, other);
  }

  /** `sub(this, other)`. */
  sub<A, B extends Operand, G = unknown>(
    this: A,
    other: Checked<B, Paired<G, "sub", "signed", A, B>>,
  ): Result<Paired<G, "sub", "signed", A, B>>;
  sub(other: Operand): NDArray {
    return sub(this as NDArray, other);
  }

  /** `mul(this, other)`. */
  mul<A, B extends Operand, G = unknown>(
    this: A,
    other: Checked<B, Paired<G, "mul", "same", A, B>>,
  ): Result<Paired<G, "mul", "same", A, B>>;
  mul(other: Operand): NDArray {
    return mul(this as NDArray, other);
  }

  /** `div(this, other)`. */
  div<A, B extends Operand, G = unknown>(
    this: A,
    other: Checked<B, Paired<G, "div", "float", A, B>>,
  ): Result<Paired<G, "div", "float", A, B>>;
  div(other: Operand): NDArray {
    return div(this as NDArray, other);
  }

  /** `pow(this, other)`. */
  pow<A, B extends Operand, G = unknown>(
    this: A,
    other: Checked<B, Paired<G, "pow", "counting", A, B>>,
  ): Result<Paired<G, "pow", "counting", A, B>>;
  pow(other: Operand): NDArray {
    return pow(this as NDArray, other);
  }

  /** `neg(this)`. */
  neg<X, G = unknown>(this: Checked<X, Mapped<G, "neg", "signed", X>>): Result<Mapped<G, "neg", "signed", X>>;
  neg(): NDArray {
    return neg(this as NDArray);
  }

  /** `matmul(this, other)`. */
  matmul<A, B extends Operand, G = unknown>(this: A, other: Checked<B, Matmul<G, A, B>>): Result<Matmul<G, A, B>>;
  matmul(other: Operand): NDArray {
    return matmul(this as NDArray, other);
  }

  /** `sum(this, options)`. */
  sum<X, const O extends ReduceOptions = NoOptions, G = unknown>(
    this: X,
    options?: Checked<Options<G, "sum", O, ReduceOptions>, Reduction<G, "sum", "counting", X, O>>,
  ): Result<Reduction<G, "sum", "counting", X, O>>;
  sum(options?: ReduceOptions): NDArray {
    return sum(this as NDArray, options);
  }

  /** `mean(this, options)`. */
  mean<X, const O extends ReduceOptions = NoOptions, G = unknown>(
    this: X,
    options?: Checked<Options<G, "mean", O, ReduceOptions>, Reduction<G, "mean", "float", X, O>>,
  ): Result<Reduction<G, "mean", "float", X, O>>;
  mean(options?: ReduceOptions): NDArray {
    return mean(this as NDArray, options);
  }

  /** `max(this, options)`. */
  max<X, const O extends ReduceOptions = NoOptions, G = unknown>(
    this: X,
    options?: Checked<Options<G, "max", O, ReduceOptions>, Reduction<G, "max", "same", X, O>>,
  ): Result<Reduction<G, "max", "same", X, O>>;
  max(options?: ReduceOptions): NDArray {
    return max(this as NDArray, options);
  }

  /** `min(this, options)`. */
  min<X, const O extends ReduceOptions = NoOptions, G = unknown>(
    this: X,
    options?: Checked<Options<G, "min", O, ReduceOptions>, Reduction<G, "min", "same", X, O>>,
  ): Result<Reduction<G, "min", "same", X, O>>;
  min(options?: ReduceOptions): NDArray {
    return min(this as NDArray, options);
  }

  /** `reshape(this, shape)`. */
  reshape<X, const To extends Shape | number, G = unknown>(
    this: X,
    shape: Checked<To, Reshape<G, X, To>>,
  ): Result<Reshape<G, X, To>>;
  reshape(shape: Shape | number): NDArray {
    refuseExtra("reshape", arguments, 1);
    return reshape(this as NDArray, shape);
  }

  /** `transpose(this, options)`. */
  transpose<X, const O extends TransposeOptions = NoOptions, G = unknown>(
    this: X,
    options?: Checked<Options<G, "transpose", O, TransposeOptions>, Transpose<G, X, O>>,
  ): Result<Transpose<G, X, O>>;
  transpose(options?: TransposeOptions): NDArray {
    return transpose(this as NDArray, options);
  }

  /** `slice(this, ...specs)`. */
  slice<X, const Specs extends readonly SliceSpec[], G = unknown>(
    this: Checked<X, Slice<G, X, Specs>>,
    ...specs: Specs
  ): Result<Slice<G, X, Specs>>;
  slice(...specs: readonly SliceSpec[]): NDArray {
    return slice(this as NDArray, ...specs);
  }

  /** `astype(this, dtype)`. */
  astype<X, To extends DType, G = unknown>(this: X, dtype: To): Result<Astype<G, X, To>>;
  astype(dtype: DType): NDArray {
    return astype(this as NDArray, dtype);
  }

  /**
   * Passes the array through each function in turn.
   * @example array([1, 2]).pipe(exp, sum, log);
   */
  pipe<A>(this: A): A;
  pipe<A, B>(this: A, f1: (x: A) => B): B;
  pipe<A, B, C>(this: A, f1: (x: A) => B, f2: (x: B) => C): C;
  pipe<A, B, C, E>(this: A, f1: (x: A) => B, f2: (x: B) => C, f3: (x: C) => E): E;
  pipe<A, B, C, E, F>(this: A, f1: (x: A) => B, f2: (x: B) => C, f3: (x: C) => E, f4: (x: E) => F): F;
  pipe<A, B, C, E, F, H>(
    this: A,
    f1: (x: A) => B,
    f2: (x: B) => C,
    f3: (x: C) => E,
    f4: (x: E) => F,
    f5: (x: F) => H,
  ): H;
  pipe<A, B, C, E, F, H, I>(
    this: A,
    f1: (x: A) => B,
    f2: (x: B) => C,
    f3: (x: C) => E,
    f4: (x: E) => F,
    f5: (x: F) => H,
    f6: (x: H) => I,
  ): I;
  pipe<A, B, C, E, F, H, I, J>(
    this: A,
    f1: (x: A) => B,
    f2: (x: B) => C,
    f3: (x: C) => E,
    f4: (x: E) => F,
    f5: (x: F) => H,
    f6: (x: H) => I,
    f7: (x: I) => J,
  ): J;
  pipe<A, B, C, E, F, H, I, J, K>(
    this: A,
    f1: (x: A) => B,
    f2: (x: B) => C,
    f3: (x: C) => E,
    f4: (x: E) => F,
    f5: (x: F) => H,
    f6: (x: H) => I,
    f7: (x: I) => J,
    f8: (x: J) => K,
  ): K;
  pipe(...steps: readonly ((x: NDArray) => NDArray)[]): NDArray;
  pipe(...steps: readonly ((x: NDArray) => NDArray)[]): NDArray {
    return steps.reduce((x, step) => checkFunction("pipe", "each step", step)(x), this as NDArray);
  }

  /**
   * The subarrays along the first axis.
   * @example const [first, second] = array([[1, 2], [3, 4]]);
   */
  get [Symbol.iterator](): () => IterableIterator<NDArray<RowShape<this, S>, D>> {
    // A scalar is not iterable at all, so that tools which descend into iterables stop there.
    return (this.ndim === 0 ? undefined : () => rowsOf(this as NDArray)) as never;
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

  static {
    // Otherwise `x[0]` is undefined, and arithmetic on it a constant NaN whose gradient is silently zero.
    for (let index = -1; index < 10; index++) {
      const get = (): never => {
        throw new IndexError(`x[${index}]: brackets do not index an array; use slice(x, ${index}) or at(x, i).get()`);
      };
      Object.defineProperty(this.prototype, index, { get });
    }
  }
}
