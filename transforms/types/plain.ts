/**
 * A function's result is typed by its annotations, but a plain number that stands for a scalar array stays weak, and an
 * array that stands for a number keeps its dtype. The dtypes that this may change are widened.
 */
import type { FloatDType } from "../../core/dtype.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Pair, Pairs } from "../../core/types/agree.js";
import type { AnyArray, AxesOf, KindOf } from "../../core/types/arguments.js";
import type { Generic, Weak } from "../../core/types/dtypes.js";
import type { Is, Proves } from "../../core/types/proof.js";
import type { Keeping, MapLeaves, Unchanged } from "../../core/types/tree.js";
import type { ArrayOf } from "../../core/types/verdict.js";

/** A plain number stands for a scalar of kind `K`. */
export interface NumberFor<K = unknown> {
  annotated: K;
}

/** A scalar of kind `K` stands for a plain number. */
export interface ForNumber<K = unknown> {
  passed: K;
}

type Strong<K> = K extends "any" | "weak" ? never : NumberFor<K>;

type Swap<G, P> =
  P extends Pair<infer Wanted, infer X>
    ? [X] extends [never]
      ? never
      : [Wanted, X] extends [AnyArray, number | NDArray<[], Weak>]
        ? Strong<KindOf<G, Wanted>>
        : [Wanted, X] extends [number, AnyArray]
          ? ForNumber<KindOf<G, X>>
          : never
    : never;

/** Each way in which one of `Args` stands for one of `Params`. */
export type Swaps<G, Params, Args> = Swap<G, Pairs<G, Params, Args>>;

/** A float scalar may be weak instead. Whatever else has the annotated dtype may have any, unless that is the default. */
type Weakened<K, E, Annotated> = [K, E] extends ["float32", []]
  ? "weak"
  : Annotated extends "float32" | Generic<unknown, FloatDType>
    ? [K, E] extends [Annotated, []]
      ? "weak"
      : never
    : K extends Annotated | (Annotated extends "bool" ? "int32" : never)
      ? "any"
      : never;

/** An array's dtype wins over a weak result, and over any that is lower. */
type Strengthened<K, Passed> = Passed extends "weak"
  ? never
  : K extends "bool" | "float64" | "complex128"
    ? never
    : Passed extends "float32" | "float64"
      ? Passed
      : "any";

/** The other kinds that a result of kind `K` with the entries `E` may have after the swaps `S`. */
type Others<K, E, S> = K extends unknown
  ? S extends NumberFor<infer Annotated>
    ? Weakened<K, E, Annotated>
    : S extends ForNumber<infer Passed>
      ? Strengthened<K, Passed>
      : never
  : never;

type Widened<G, X, S, More = Others<KindOf<G, X>, AxesOf<G, X>, S>> =
  Proves<G, More, KindOf<G, X>> extends true ? X : ArrayOf<AxesOf<G, X>, KindOf<G, X> | More>;

interface Widen<in out S> extends Keeping {
  result: Widened<this["gate"], this["leaf"], S>;
}

/** The result `R`, with every dtype that it may have after the swaps `S`. */
export type Swapped<G, R, S> = Is<S, never> extends true ? R : Unchanged<G, R, MapLeaves<G, R, Widen<S>>>;

interface OrScalar extends Keeping {
  result: Proves<this["gate"], [this["leaf"], number], [number, this["leaf"]]> extends true
    ? number | NDArray<[]>
    : this["leaf"];
}

/** The tree `T`, where a scalar array may stand for each `number`. */
export type OrScalars<G, T> = Unchanged<G, T, MapLeaves<G, T, OrScalar>>;
