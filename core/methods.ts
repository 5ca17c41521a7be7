/**
 * The methods of `NDArray` that call array functions. Those functions make arrays, so the class cannot import them:
 * these are mixed into it instead.
 */
import type { AnyDType } from "./dtype.js";
import { checkFunction, refuseExtra } from "./functions/arguments.js";
import { add, div, mul, pow, sub } from "./functions/binary.js";
import { matmul } from "./functions/contract.js";
import { astype } from "./functions/create.js";
import { rowsOf } from "./functions/gather.js";
import { max, mean, min, sum, type ReduceOptions } from "./functions/reduce.js";
import { reshape, transpose, type TransposeOptions } from "./functions/shape.js";
import { slice, type SliceSpec } from "./functions/slice.js";
import { neg } from "./functions/unary.js";
import { NDArray } from "./ndarray.js";
import type { Operand } from "./operand.js";
import type { Shape } from "./shape.js";
import type { Mapped, Paired } from "./types/broadcast.js";
import type { Matmul } from "./types/contract.js";
import type { Astype } from "./types/create.js";
import type { Reshape, Transpose } from "./types/layout.js";
import type { Reversal, RowShape } from "./types/members.js";
import type { Reduction } from "./types/reduce.js";
import type { Slice } from "./types/slice.js";
import type { Checked, NoOptions, Options, Result } from "./types/verdict.js";

class Methods<S, D> {
  /** The array with its axes reversed. */
  get T(): NDArray<Reversal<this, S>, D> {
    return transpose(this as never) as never;
  }

  /** `add(this, other)`. */
  add<A, B extends Operand, G = unknown>(
    this: A,
    other: Checked<B, Paired<G, "add", "same", A, B>>,
  ): Result<Paired<G, "add", "same", A, B>>;
  add(this: NDArray, other: Operand): NDArray {
    return add(this, other);
  }

  /** `sub(this, other)`. */
  sub<A, B extends Operand, G = unknown>(
    this: A,
    other: Checked<B, Paired<G, "sub", "signed", A, B>>,
  ): Result<Paired<G, "sub", "signed", A, B>>;
  sub(this: NDArray, other: Operand): NDArray {
    return sub(this, other);
  }

  /** `mul(this, other)`. */
  mul<A, B extends Operand, G = unknown>(
    this: A,
    other: Checked<B, Paired<G, "mul", "same", A, B>>,
  ): Result<Paired<G, "mul", "same", A, B>>;
  mul(this: NDArray, other: Operand): NDArray {
    return mul(this, other);
  }

  /** `div(this, other)`. */
  div<A, B extends Operand, G = unknown>(
    this: A,
    other: Checked<B, Paired<G, "div", "float", A, B>>,
  ): Result<Paired<G, "div", "float", A, B>>;
  div(this: NDArray, other: Operand): NDArray {
    return div(this, other);
  }

  /** `pow(this, other)`. */
  pow<A, B extends Operand, G = unknown>(
    this: A,
    other: Checked<B, Paired<G, "pow", "counting", A, B>>,
  ): Result<Paired<G, "pow", "counting", A, B>>;
  pow(this: NDArray, other: Operand): NDArray {
    return pow(this, other);
  }

  /** `neg(this)`. */
  neg<X, G = unknown>(this: Checked<X, Mapped<G, "neg", "signed", X>>): Result<Mapped<G, "neg", "signed", X>>;
  neg(this: NDArray): NDArray {
    return neg(this);
  }

  /** `matmul(this, other)`. */
  matmul<A, B extends Operand, G = unknown>(this: A, other: Checked<B, Matmul<G, A, B>>): Result<Matmul<G, A, B>>;
  matmul(this: NDArray, other: Operand): NDArray {
    return matmul(this, other);
  }

  /** `sum(this, options)`. */
  sum<X, const O extends ReduceOptions = NoOptions, G = unknown>(
    this: X,
    options?: Checked<Options<G, "sum", O, ReduceOptions>, Reduction<G, "sum", "summing", X, O>>,
  ): Result<Reduction<G, "sum", "summing", X, O>>;
  sum(this: NDArray, options?: ReduceOptions): NDArray {
    return sum(this, options);
  }

  /** `mean(this, options)`. */
  mean<X, const O extends ReduceOptions = NoOptions, G = unknown>(
    this: X,
    options?: Checked<Options<G, "mean", O, ReduceOptions>, Reduction<G, "mean", "float", X, O>>,
  ): Result<Reduction<G, "mean", "float", X, O>>;
  mean(this: NDArray, options?: ReduceOptions): NDArray {
    return mean(this, options);
  }

  /** `max(this, options)`. */
  max<X, const O extends ReduceOptions = NoOptions, G = unknown>(
    this: X,
    options?: Checked<Options<G, "max", O, ReduceOptions>, Reduction<G, "max", "ordered", X, O>>,
  ): Result<Reduction<G, "max", "ordered", X, O>>;
  max(this: NDArray, options?: ReduceOptions): NDArray {
    return max(this, options);
  }

  /** `min(this, options)`. */
  min<X, const O extends ReduceOptions = NoOptions, G = unknown>(
    this: X,
    options?: Checked<Options<G, "min", O, ReduceOptions>, Reduction<G, "min", "ordered", X, O>>,
  ): Result<Reduction<G, "min", "ordered", X, O>>;
  min(this: NDArray, options?: ReduceOptions): NDArray {
    return min(this, options);
  }

  /** `reshape(this, shape)`. */
  reshape<X, const To extends Shape | number, G = unknown>(
    this: X,
    shape: Checked<To, Reshape<G, X, To>>,
  ): Result<Reshape<G, X, To>>;
  reshape(this: NDArray, shape: Shape | number): NDArray {
    refuseExtra("reshape", arguments, 1);
    return reshape(this, shape);
  }

  /** `transpose(this, options)`. */
  transpose<X, const O extends TransposeOptions = NoOptions, G = unknown>(
    this: X,
    options?: Checked<Options<G, "transpose", O, TransposeOptions>, Transpose<G, X, O>>,
  ): Result<Transpose<G, X, O>>;
  transpose(this: NDArray, options?: TransposeOptions): NDArray {
    return transpose(this, options);
  }

  /** `slice(this, ...specs)`. */
  slice<X, const Specs extends readonly SliceSpec[], G = unknown>(
    this: Checked<X, Slice<G, X, Specs>>,
    ...specs: Specs
  ): Result<Slice<G, X, Specs>>;
  slice(this: NDArray, ...specs: readonly SliceSpec[]): NDArray {
    return slice(this, ...specs);
  }

  /** `astype(this, dtype)`. */
  astype<X, To extends AnyDType, G = unknown>(this: X, dtype: To): Result<Astype<G, X, To>>;
  astype(this: NDArray, dtype: AnyDType): NDArray {
    return astype(this, dtype);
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
  pipe(this: NDArray, ...steps: readonly ((x: NDArray) => NDArray)[]): NDArray {
    return steps.reduce((x, step) => checkFunction("pipe", "each step", step)(x), this);
  }

  /**
   * The subarrays along the first axis.
   * @example const [first, second] = array([[1, 2], [3, 4]]);
   */
  get [Symbol.iterator](): () => IterableIterator<NDArray<RowShape<this, S>, D>> {
    const x = this as unknown as NDArray;
    // A scalar is not iterable at all, so that tools which descend into iterables stop there.
    return (x.ndim === 0 ? undefined : () => rowsOf(x)) as never;
  }
}

declare module "./ndarray.js" {
  interface NDArray<S, D> extends Methods<S, D> {}
}

const { constructor: _, ...methods } = Object.getOwnPropertyDescriptors(Methods.prototype);
Object.defineProperties(NDArray.prototype, methods);
