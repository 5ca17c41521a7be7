/** The type of `vmap`. */
import type { AnyDType } from "../../core/dtype.js";
import type { NDArray } from "../../core/ndarray.js";
import type { ShowType, Top } from "../../core/types/agree.js";
import type { Less, Magnitude, Subtract } from "../../core/types/arithmetic.js";
import type { AxesOf, KindOf, Option } from "../../core/types/arguments.js";
import type { IsBare, Literal, Open, Sym, Unknown } from "../../core/types/axes.js";
import type { Generic, Kind } from "../../core/types/dtypes.js";
import type { Grown } from "../../core/types/layout.js";
import type { Copies } from "../../core/types/positions.js";
import type { Concrete, Is, IsUnion, Once, Proves, Sealed } from "../../core/types/proof.js";
import type { Accepted, Arrays, Keeping, LeafRule, Leaves, MapLeaves } from "../../core/types/tree.js";
import type { ArrayOf, Fault } from "../../core/types/verdict.js";
import type { AsList, ParametersOf, Passable, ResultOf } from "./function.js";
import type { ForNumber, Swapped } from "./plain.js";

declare const LEVEL: unique symbol;

/**
 * The constraint on a batch size, which every number meets. Reading a generic function's type puts each type parameter
 * at its constraint, so this is how an outer `vmap` finds the batch axes of the inner ones, and makes them generic again.
 */
export type Batch<Level> = number & { readonly [LEVEL]?: Level };

type RenamedSize<G, N, Sizes> = typeof LEVEL extends keyof Concrete<G, N, number>
  ? N extends Batch<infer Level extends keyof Sizes>
    ? Sizes[Level]
    : number
  : N;

type RenamedShape<G, S, Sizes> = { [I in keyof S]: RenamedSize<G, S[I], Sizes> };

type RenamedLeaf<G, X, Sizes> =
  X extends NDArray<infer S, infer D>
    ? Concrete<G, S, null> extends readonly [unknown, ...unknown[]]
      ? NDArray<RenamedShape<G, S, Sizes>, D>
      : X
    : X;

interface Rename<Sizes> extends Keeping {
  result: Concrete<this["gate"], this["leaf"], null> extends null
    ? this["leaf"]
    : RenamedLeaf<this["gate"], this["leaf"], Sizes>;
}

type Renamed<G, T, Sizes> = MapLeaves<G, T, Rename<Sizes>>;

/** What was a plain number for one example has the dtype of the batch that it came from, which is not known. */
export type BatchKind<K, Plain = "any"> = K extends "weak" | "plainInteger" ? Plain : K;

/** The side of the parameters, where a batch of kind `K` stands for each plain number. The other side is `"result"`. */
interface Parameter<K = unknown> {
  plain: K;
}

type PlainOn<Side> = Side extends Parameter<infer K> ? K : "any";

type Lifted<G, X, Axis, N, Side, E = Grown<AxesOf<G, X>, [Axis], N>> = [E] extends [Fault]
  ? Fault<`a batch of ${ShowType<G, X>} has no axis ${Axis & number}`>
  : ArrayOf<
      Exclude<E, Fault>,
      Proves<G, number, X> extends true ? PlainOn<Side> : BatchKind<KindOf<G, X>, PlainOn<Side>>
    >;

/** A bare parameter takes any array, but the batch size is still read from one that has a shape. */
type Telling<G, X, Axis, N> =
  true extends IsBare<AxesOf<G, X>>
    ? number extends Axis
      ? never
      : ArrayOf<Holding<Axis, N>, BatchKind<KindOf<G, X>>>
    : never;

/** The entries of any shape that has `N` at `Axis`. */
type Holding<Axis, N> =
  Magnitude<Axis> extends infer Back extends number
    ? [Open, N, ...Copies<Subtract<Back, 1>, number>]
    : [...Copies<Axis, number>, N, Open];

/** Adds the entry `N` at `Axis` of each leaf. */
export interface Lift<in out Axis, in out N, in out Side = "result"> extends LeafRule {
  result:
    | Lifted<this["gate"], this["leaf"], Axis, N, Side>
    | (Side extends Parameter ? Telling<this["gate"], this["leaf"], Axis, N> : never);
}

type Shared<G, T, Side> = Side extends Parameter ? Accepted<G, T> : Arrays<G, T>;

type Covered<G, T, Axes, N, Side> = T extends readonly unknown[]
  ? Axes extends readonly unknown[]
    ? [Axes["length"] & T["length"]] extends [never]
      ? Misfit<Axes, T, Side>
      : { [I in keyof T]: Batched<G, T[I], Axes[I extends keyof Axes ? I : number], N, Side> }
    : Misfit<Axes, T, Side>
  : [Top<T>, Top<Axes>] extends ["an object", "an object"]
    ? { [K in keyof T]: K extends keyof Axes ? Batched<G, T[K], Axes[K], N, Side> : Uncovered<K, Side> }
    : Top<T> extends null
      ? T
      : Misfit<Axes, T, Side>;

type Name<Side> = Side extends Parameter ? "inAxes" : "outAxes";
type Misfit<Axes, T, Side> =
  Fault<`${Name<Side>} is ${Top<Axes> & string}, but what it describes is ${Top<T> & string}`>;
type Uncovered<K, Side> = Fault<`${Name<Side>} has no entry for the key "${K & string}"`>;

type BatchedBy<G, T, Axes, N, Side> = Axes extends null
  ? Shared<G, T, Side>
  : Axes extends number
    ? MapLeaves<G, T, Lift<Literal<G, Axes>, N, Side>>
    : Covered<G, Concrete<G, T, unknown>, Axes, N, Side>;

/** The tree `T` with the entry `N` at the axes that `Axes` gives, whose own leaves may each cover a subtree. */
type Batched<G, T, Axes, N, Side> = BatchedBy<G, T, Concrete<G, Axes, number | null>, N, Side>;

type Differing<A, All> = A extends number
  ? All extends number
    ? Is<Less<Literal<A, A>, Literal<A, All>>, true> extends true
      ? `vmap: batch sizes ${A} and ${All} differ`
      : never
    : never
  : never;

/** Unequal literals are inferred as their union, which no argument would fail to match. */
type OneSize<G, N, Known = Concrete<G, N, number>> = true extends IsUnion<Known> ? Differing<Known, Known> : never;
type Agreeing<Sentence> = [Sentence] extends [never] ? unknown : Sentence;

/**
 * What `vmap` gives: a function of `Params`, with the result `R`, over a batch of `N` at the axes `In` and `Out`.
 * `N1` to `N3` are the batch sizes of any `vmap`s inside it.
 */
export interface Vmapped<in out Params, in out R, in out In = 0, in out Out = 0> {
  <
    N extends Batch<0> = number,
    N1 extends Batch<1> = number,
    N2 extends Batch<2> = number,
    N3 extends Batch<3> = number,
    D extends AnyDType = AnyDType,
    G = unknown,
  >(
    this: Sealed<Agreeing<OneSize<G, N> | OneSize<G, N1> | OneSize<G, N2> | OneSize<G, N3>>, G>,
    ...args: AsList<
      Once<Params>,
      Batched<Once<Params>, Renamed<Once<Params>, Params, Inner<N1, N2, N3>>, In, Sym<N, "?">, Parameter<Generic<D>>>
    >
  ): Redone<
    G,
    Params,
    Batched<Once<Params>, Renamed<Once<Params>, R, Inner<N1, N2, N3>>, Out, Sym<N, "?">, "result">,
    D,
    MapsNumbers<Params, In>
  >;
}

type Taking<Params, In, K> = Batched<Once<Params>, Params, In, number, Parameter<K>>;

/** Whether a parameter that is annotated as a plain number is batched. */
type MapsNumbers<Params, In> =
  Proves<Once<Params>, Taking<Params, In, "float64">, Taking<Params, In, "bool">> extends true ? false : true;

/** The result `R`, which was typed for plain numbers, where a batch of dtype `D` stands for them. */
type Redone<G, Params, R, D, IsNeeded> = IsNeeded extends true
  ? Passable<G, Params, R, Sealed<Swapped<G, R, ForNumber<Kind<G, D>>>, G>>
  : R;

interface Inner<N1, N2, N3> {
  0: N1;
  1: N2;
  2: N3;
}

type AxesOption<G, O, Name extends string> = OrFront<Concrete<G, Option<G, O, Name>, number | null>>;
type OrFront<Axes> = Axes extends undefined ? 0 : Axes;

type FaultsIn<G, T> = Extract<Leaves<G, T>, Fault>;

type FaultsOf<G, T, Axes, Side> = true extends IsUnion<Axes> ? never : FaultsIn<G, Batched<G, T, Axes, number, Side>>;

export type VmapFault<G, F, O> =
  Is<AxesOption<G, O, "inAxes">, null | readonly [null, ...null[]]> extends true
    ? Fault<"nothing is batched">
    : | FaultsOf<G, ParametersOf<G, F>, AxesOption<G, O, "inAxes">, Parameter<"any">>
      | FaultsOf<G, ResultOf<G, F>, AxesOption<G, O, "outAxes">, "result">;

export type Vmap<G, F, O> = Sealed<
  Is<VmapFault<G, F, O>, never> extends true
    ? Vmapped<ParametersOf<G, F>, ResultOf<G, F>, AxesOption<G, O, "inAxes">, AxesOption<G, O, "outAxes">>
    : (...args: unknown[]) => ArrayOf<Unknown, "any">,
  G
>;
