/**
 * From a shape rule to a signature. A rule gives a verdict: the type of the result, or a `Fault`. One parameter is
 * `Checked` against it, and the return type is its `Result`.
 */
import type { AnyDType } from "../dtype.js";
import type { NDArray } from "../ndarray.js";
import type { Shape } from "../shape.js";
import type { IsBare, ShapeOf } from "./axes.js";
import type { DTypeFor } from "./dtypes.js";
import type { Concrete, Sealed } from "./proof.js";

/** Why a call cannot succeed, in the words that its run-time error starts with. */
export interface Fault<Reason = string> {
  fault: Reason;
}

/** Against a union of sentences, the compiler would complain about the items of a list instead of printing them. */
type OneOf<Sentences> = (Sentences extends unknown ? (take: () => Sentences) => void : never) extends (
  take: infer All,
) => void
  ? All extends () => infer Last
    ? Last & string
    : never
  : never;

/** The first item of a tuple that is not `never`. */
export type FirstOf<List> = List extends readonly [infer First, ...infer Rest]
  ? [First] extends [never]
    ? FirstOf<Rest>
    : First
  : never;

/** A union of verdicts stands for a call that may go several ways, and is refused only if all of them fail. */
export type Checked<Parameter, V> = Refusing<Parameter, Sealed<V>>;
type Refusing<Parameter, V> = [V] extends [Fault<infer Reason extends string>] ? OneOf<Reason> : Parameter;

/** The box keeps any alias out of what an editor shows. */
type Plain<S, D> = { shape: S; dtype: D } extends { shape: infer Own; dtype: infer Type } ? NDArray<Own, Type> : never;

type Unmatched = NDArray<unknown, unknown>;
type ShapeIn<V> = V extends NDArray<infer S extends Shape, unknown> | Unmatched ? S : never;
type DTypeIn<V> = V extends NDArray<unknown, infer D extends AnyDType> | Unmatched ? D : never;

/**
 * A refused call gives the widest result, so that one mistake is reported once. An array is an `NDArray` even while
 * its verdict is unresolved, so that `flow` can pass it from one generic function to the next.
 */
export type Result<V, Widest = NDArray> = Outcome<Sealed<V>, Widest>;
type Outcome<V, Widest> = NDArray extends Widest
  ? Plain<[V] extends [Fault] ? Shape : ShapeIn<V>, [V] extends [Fault] ? AnyDType : DTypeIn<V>>
  : [V] extends [Fault]
    ? Widest
    : Exclude<V, Fault>;

/** The faults of `V` in the name of `Caller`. */
export type Blamed<Caller extends string, V> =
  V extends Fault<infer Reason extends string> ? Fault<`${Caller}: ${Reason}`> : V;

/** `First` if it is certain to fail, else `Then`. */
export type After<First, Then> = [First] extends [never] ? Then : [First] extends [Fault] ? First : Then;

/** The shape for a union of lists of entries, which is bare if any of them is. */
export type Joined<E> = true extends IsBare<E> ? Shape : ShapeOf<E>;

/** The array with these entries and this kind of element, once both are resolved. */
export type ArrayOf<E, K> = [E, K] extends [unknown, unknown] ? Plain<Joined<E>, DTypeFor<K, E>> : never;

/** The verdict on a call of `Caller`, from those on its entries and its kind of element. */
export type Verdict<Caller extends string, E, K> = [K] extends [Fault]
  ? Blamed<Caller, K>
  : [E] extends [Fault]
    ? Blamed<Caller, E>
    : ArrayOf<Exclude<E, Fault>, Exclude<K, Fault>>;

/** The options of a call that gives none. */
export type NoOptions = Record<never, never>;

type Excess<O, Known> = O extends object ? (string extends keyof O ? never : Exclude<keyof O, keyof Known>) : never;

/** The trailing options `O`, refused if they name one that `Known` lacks. Inference alone would let that through. */
export type Options<G, Caller extends string, O, Known> = Checked<
  O,
  Unknowns<Caller, Excess<Concrete<G, O, Known>, Known>>
>;
type Unknowns<Caller extends string, Names> = [Names] extends [never]
  ? null
  : Fault<`${Caller}: unknown option "${Names & string}"`>;
