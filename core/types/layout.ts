/** The types of functions that put the same elements under other axes. */
import type { Add, Magnitude, Min, Subtract } from "./arithmetic.js";
import type { AxesOf, KindOf, NumberOption, Numbers, Option, Sizes } from "./arguments.js";
import type { Blurred, Entries, IsRanked, IsSameSymbol, Known, Run, Show, Unknown } from "./axes.js";
import type { BroadcastTo } from "./broadcast.js";
import type { Promoted } from "./dtypes.js";
import type { AtLeast, Counts, EntryAt, Inserted, Positions, Replaced, Reversed } from "./positions.js";
import type { Lazy, Once } from "./proof.js";
import type { Reshaped } from "./reshape.js";
import type { After, Fault, Verdict } from "./verdict.js";

/** The verdict on a function that gives the elements of `X` the entries `E`. */
export type Laid<G, Caller extends string, X, E> = Verdict<Caller, E, KindOf<G, X>>;

export type Reshape<G, X, To> = Laid<G, "reshape", X, Reshaped<AxesOf<G, X>, Sizes<G, To>>>;

export type BroadcastInto<G, X, To> = Laid<G, "broadcastTo", X, BroadcastTo<AxesOf<G, X>, Counts<Sizes<G, To>>>>;

type Ordered<E extends Entries, P> = P extends number[]
  ? number extends P["length"]
    ? Blurred<E>
    : P["length"] extends E["length"]
      ? { [I in keyof P]: EntryAt<E, P[I]> }
      : Fault<`axes ${Show<P>} must name each axis of shape ${Show<E>} once`>
  : P;

type Transposed<E, Order> = E extends Entries
  ? IsRanked<E> extends false
    ? Unknown
    : Order extends null
      ? Reversed<E>
      : Ordered<E, Positions<E, Order>>
  : never;

export type Transpose<G, X, O> = Laid<G, "transpose", X, Transposed<AxesOf<G, X>, Numbers<G, Option<G, O, "axes">>>>;

/** The source that goes to position `Place`, or `null`. */
type SourceFor<Place, Sources, Targets> = [Sources, Targets] extends [
  [infer Source, ...infer OtherSources],
  [infer Target, ...infer OtherTargets],
]
  ? Target extends Place
    ? Source
    : SourceFor<Place, OtherSources, OtherTargets>
  : null;

type Dealt<E, Sources, Targets, Staying, Out extends Entries = []> =
  SourceFor<Out["length"], Sources, Targets> extends infer Source extends number
    ? Dealt<E, Sources, Targets, Staying, [...Out, EntryAt<E, Source>]>
    : Staying extends [infer First, ...infer Rest]
      ? Dealt<E, Sources, Targets, Rest, [...Out, First]>
      : Out;

type MovedTo<E, Sources, Targets> = Sources extends number[]
  ? Targets extends number[]
    ? number extends Sources["length"] | Targets["length"]
      ? Blurred<E>
      : Sources["length"] extends Targets["length"]
        ? Dealt<E, Sources, Targets, Replaced<E, Sources[number], []>>
        : Fault<`${Show<Sources>} and ${Show<Targets>} must name as many axes`>
    : Targets
  : Sources;

type Moved<E, From, To> = E extends unknown ? MovedTo<E, Positions<E, From>, Positions<E, To>> : never;

export type Moveaxis<G, X, From, To> = Laid<G, "moveaxis", X, Moved<AxesOf<G, X>, Numbers<G, From>, Numbers<G, To>>>;

type GrownAt<E extends Entries, List extends Entries, New, P> = P extends number[]
  ? number extends P["length"]
    ? number extends List["length"]
      ? Unknown
      : Blurred<[...E, ...List]>
    : [IsRanked<E>, List] extends [false, [unknown, unknown, ...Entries]]
      ? Unknown
      : Inserted<E, P[number], New>
  : P;

interface Growing<in out E, in out List, in out New> {
  value: E extends Entries ? (List extends Entries ? GrownAt<E, List, New, Positions<E, List, List>> : never) : E;
}

/** `E` with the entry `New` at each of the result's axes in `List`. */
export type Grown<E, List, New> = Lazy<Once<E, List>, Growing<E, List, New>>;

export type ExpandDims<G, X, Axis> = Laid<G, "expandDims", X, Grown<AxesOf<G, X>, Numbers<G, Axis>, 1>>;

/** A size that is not a literal may be 1, which would change the number of axes. */
type WithoutOnes<E, Out extends Entries = []> = E extends [infer First, ...infer Rest]
  ? number extends Known<First>
    ? Unknown
    : WithoutOnes<Rest, First extends 1 ? Out : [...Out, First]>
  : Out;

type Wide<E, P, Rest = E, Seen extends Entries = []> = Rest extends [infer First, ...infer Later]
  ? [Seen["length"], 1 extends Known<First> ? false : true] extends [P, true]
    ? Fault<`axis ${Seen["length"]} of shape ${Show<E>} has size ${Known<First>}, not 1`>
    : Wide<E, P, Later, [...Seen, 0]>
  : null;

type SqueezedAt<E, P> = P extends number[]
  ? number extends P["length"]
    ? Unknown
    : After<Wide<E, P[number]>, Replaced<E, P[number], []>>
  : P;

type Squeezed<E, List> = E extends unknown
  ? List extends null
    ? WithoutOnes<E>
    : SqueezedAt<E, Positions<E, List>>
  : never;

export type Squeeze<G, X, O> = Laid<G, "squeeze", X, Squeezed<AxesOf<G, X>, Numbers<G, Option<G, O, "axis">>>>;

type Having<E, List> = E extends unknown ? (List extends null ? E : After<Positions<E, List>, E>) : never;

export type Flip<G, X, O> = Laid<G, "flip", X, Having<AxesOf<G, X>, Numbers<G, Option<G, O, "axis">>>>;

/** `roll` may name an axis twice. */
type HavingEach<E, List> = List extends [infer Axis, ...infer Rest] ? After<Having<E, [Axis]>, HavingEach<E, Rest>> : E;

export type Roll<G, X, O> = Laid<G, "roll", X, HavingEach<AxesOf<G, X>, Numbers<G, Option<G, O, "axis">>>>;

/** The entry for the lesser of two sizes. */
export type Lesser<A, B> = IsSameSymbol<A, B> extends true ? A : Min<Known<A>, Known<B>>;

/** The entry for the length of diagonal `K` of a matrix. */
type Stretch<A, B, K> = K extends 0
  ? Lesser<A, B>
  : Magnitude<K> extends infer Below extends number
    ? Min<Subtract<Known<A>, Below>, Known<B>>
    : Min<Known<A>, Subtract<Known<B>, K>>;

type Side<N, K> = K extends 0 ? N : Add<Known<N>, Magnitude<K> extends null ? K : Magnitude<K>>;

type Diagonal<E, K = 0> = E extends [infer A, infer B, ...infer Rest]
  ? [Extract<A | B, Run>] extends [never]
    ? [...Rest, Stretch<A, B, K>]
    : Unknown
  : E extends Fault
    ? E
    : Unknown;

type Diag<E, K> =
  IsRanked<E> extends false
    ? Unknown
    : E extends [infer N]
      ? [Side<N, K>, Side<N, K>]
      : E extends [unknown, unknown]
        ? Diagonal<E, K>
        : Fault<`needs a vector or a matrix, got shape ${Show<E>}`>;

type Traced<E> = E extends [...infer Rest, infer Last] ? (Last extends Run ? E : Rest) : E;

export type DiagOf<G, X, O> = Laid<G, "diag", X, Diag<AxesOf<G, X>, Known<NumberOption<G, O, "k", 0>>>>;
export type DiagonalOf<G, X, O> = Laid<
  G,
  "diagonal",
  X,
  Diagonal<AtLeast<AxesOf<G, X>, 2>, Known<NumberOption<G, O, "offset", 0>>>
>;
export type Triangle<G, Caller extends string, X> = Laid<G, Caller, X, AtLeast<AxesOf<G, X>, 2>>;

export type TraceOf<G, X> = Verdict<
  "trace",
  Traced<Diagonal<AtLeast<AxesOf<G, X>, 2>>>,
  Promoted<"summing", KindOf<G, X>>
>;
