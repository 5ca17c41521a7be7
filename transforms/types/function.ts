/** Reading the type of a user's function. */
import type { NDArray } from "../../core/ndarray.js";
import type { Magnitude, Subtract } from "../../core/types/arithmetic.js";
import type { Option } from "../../core/types/arguments.js";
import type { Bounded, Concrete, Once, Proves, Sealed, When } from "../../core/types/proof.js";
import type { Accepted, Arrays, Fitting, Leaf, Tree } from "../../core/types/tree.js";
import type { Blamed, Checked, Fault } from "../../core/types/verdict.js";
import type { OrScalars, Swapped, Swaps } from "./plain.js";

/** Accepts every function. As a constraint, it makes each parameter that has no annotation an `NDArray`. */
export type Traceable = ((...args: NDArray[]) => Tree) | CallableFunction;

/**
 * A function that a transform calls. Its annotations may be narrower than `Args`, as for a plain number that takes on a
 * dtype. Nothing checks them at run time, so a signature whose result rests on them must refuse those that do not fit.
 */
export type Callback<Args extends readonly unknown[], R> = { call(...args: Args): R }["call"];

/** `T`, in a form that a rest parameter can have. */
export type AsList<G, T> = Bounded<G, Sealed<T, G>, readonly unknown[]>;

/** The parameters of `F`, with any type parameters at their constraints. */
export type ParametersOf<G, F> = Sealed<
  Concrete<G, F, unknown> extends (...args: infer Args) => unknown ? Args : unknown[],
  G
>;

export type ResultOf<G, F> = Sealed<Concrete<G, F, unknown> extends (...args: infer _) => infer R ? R : unknown, G>;

/** The arguments that a transformed function takes for the parameters `Args`. */
export type Arguments<G, Args> = AsList<G, Accepted<G, Args>>;

/** `Parameter`, or the sentence of each of the `Faults` in the name of `Caller`. */
export type Unless<Caller extends string, Faults, Parameter> = Checked<
  Parameter,
  [Faults] extends [never] ? null : Blamed<Caller, Faults>
>;

/** Those of the `Arguments` that leave the type of the result as it is. */
export type FittingArguments<G, Args> = AsList<G, Fitting<G, Args>>;

/** `F` where it says more than its `Args` and `R` do, as a generic function does. */
type Beyond<G, F, Args, R> =
  Proves<G, [R, (...args: AsList<G, Args>) => R], [Arrays<G, R>, F]> extends true
    ? unknown
    : Proves<G, R, Arrays<G, R>> extends true
      ? F
      : unknown;

/**
 * What `jit` and its like give for a function of `Params` with the result `R`, where a number and a scalar array may
 * stand for each other. A call that does so has a wider dtype wherever that may change it.
 */
export interface Staged<in out Params, in out R> {
  (...args: FittingArguments<Once<Params>, Params>): R;
  <Args extends Arguments<Once<Params>, OrScalars<Once<Params>, Params>>>(
    ...args: Args
  ): Sealed<Swapped<Args, R, Swaps<Args, Params, Args>>, Args>;
  // A call takes the first signature that fits, and another transform reads the last.
  (...args: FittingArguments<Once<Params>, Params>): R;
}

/** A second signature would hide a generic one from `flow` and `jacrev`, so it gets none for a `number` alone. */
type Widest<G, Args, Rest> = Arguments<G, unknown extends Rest ? OrScalars<G, Args> : Args>;

type Loosened<G, F, Args, R, Rest = Beyond<G, F, Args, R>> =
  Proves<G, Widest<G, Args, Rest>, Fitting<G, Args>> extends false
    ? Rest & Staged<Args, Arrays<G, R>>
    : Proves<G, [Fitting<G, Args>, R], [Args, Arrays<G, R>]> extends true
      ? F
      : Rest & ((...args: FittingArguments<G, Args>) => Arrays<G, R>);

/** `F` itself, generic or not, except that numbers and scalar arrays may stand for each other, and it gives arrays. */
export type Retyped<G, F> = Sealed<
  Concrete<G, F, null> extends null ? F : Loosened<G, F, ParametersOf<G, F>, ResultOf<G, F>>,
  G
>;

/**
 * The result `V` of a function of `Params`. If it is `Like` one leaf, it is known to be an array before `G` opens, so
 * that `flow` can pass it on. It is looked up because the next function would infer nothing from a conditional type.
 */
export type Passable<G, Params, Like, V> =
  Proves<Once<Params>, Concrete<Once<Params>, Like, null>, Leaf> extends true
    ? Record<"value", Bounded<G, V, NDArray>>[When<G, "value">]
    : V;

/** The `argnums` option. */
export type ArgnumsOf<G, O> = Sealed<OrFirst<Concrete<G, Option<G, O, "argnums">, number>>, G>;
type OrFirst<Argnums> = Argnums extends undefined ? 0 : Argnums;

type Place<Args extends readonly unknown[], N> =
  Magnitude<N> extends infer Back extends number ? Subtract<Args["length"], Back> : N;

type Argument<Args extends readonly unknown[], N> = Args[Place<Args, N> & number];

/** The argument at `Argnums`, or the list of those at a list. */
export type Selected<Args extends readonly unknown[], Argnums> = Args extends unknown
  ? Argnums extends readonly unknown[]
    ? { -readonly [I in keyof Argnums]: Argument<Args, Argnums[I]> }
    : Argument<Args, Argnums>
  : never;

type Stray<Args extends readonly unknown[], N> = N extends number
  ? number extends N | Args["length"]
    ? never
    : `${Magnitude<N> extends infer Back extends number ? Subtract<Back, 1> : N}` extends keyof Args
      ? never
      : Fault<`argnums names argument ${N} but the call has only ${Required<Args>["length"]}`>
  : never;

/** The faults of `Argnums` that name no parameter. */
export type StrayArgnums<G, Args, Argnums> =
  Concrete<G, Args, unknown[]> extends infer List extends readonly unknown[]
    ? Stray<List, Argnums extends readonly unknown[] ? Argnums[number] : Argnums>
    : never;

/** The parameters `Args`, where a scalar array may stand for a `number` in those at `Argnums`, which are traced. */
export type Differentiated<G, Args, Argnums> = Args extends readonly unknown[]
  ? {
      [I in keyof Args]: I extends `${Places<Args, Argnums> & number}` ? OrScalars<G, Args[I]> : Args[I];
    }
  : Args;

type Places<Args extends readonly unknown[], Argnums> = Argnums extends readonly (infer N)[]
  ? N extends unknown
    ? Place<Args, N>
    : never
  : Place<Args, Argnums>;
