/** Reading the type of a user's function. */
import type { NDArray } from "../../core/ndarray.js";
import type { Magnitude, Subtract } from "../../core/types/arithmetic.js";
import type { Option } from "../../core/types/arguments.js";
import type { Bounded, Concrete, Proves, Sealed } from "../../core/types/proof.js";
import type { Accepted, Arrays, Tree } from "../../core/types/tree.js";
import type { Blamed, Checked, Fault } from "../../core/types/verdict.js";

/** Accepts every function. As a constraint, it makes each parameter that has no annotation an `NDArray`. */
export type Traceable = ((...args: NDArray[]) => Tree) | CallableFunction;

/** A function that a transform calls. Its annotations may be narrower than `Args`, since the run time checks them. */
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

type Loosened<G, F, Args, R, Loose = (...args: Arguments<G, Args>) => Arrays<G, R>> =
  Proves<G, R, Arrays<G, R>> extends false
    ? Loose
    : Proves<G, Accepted<G, Args>, Args> extends true
      ? F
      : Proves<G, (...args: AsList<G, Args>) => R, F> extends true
        ? Loose
        : F & Loose;

/** `F` itself, generic or not, except that it takes plain numbers for scalars and gives arrays for them. */
export type Retyped<G, F> = Sealed<
  Concrete<G, F, null> extends null ? F : Loosened<G, F, ParametersOf<G, F>, ResultOf<G, F>>,
  G
>;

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
