/** The types of functions that read or write at indices. */
import type { AxesOf, AxisOption, Items, KindOf } from "./arguments.js";
import type { Less, Magnitude } from "./arithmetic.js";
import type { Blurred, Entries, IsRanked, Known, Literal, Run, Show, Size, Unknown } from "./axes.js";
import type { Broadcast, BroadcastTo, Equated, Joint } from "./broadcast.js";
import type { KindOption } from "./create.js";
import type { DataAxes, FirstAmong, Innermost, ItemKind } from "./data.js";
import type { Indexable, Promoted, Rule, Storable } from "./dtypes.js";
import type { Laid } from "./layout.js";
import type { Concatenated, Count, Counts, Dropped, EntryAt, Position, Replaced } from "./positions.js";
import type { Is, One } from "./proof.js";
import type { OffAxis, TooMany } from "./slice.js";
import type { After, Fault, Verdict } from "./verdict.js";

type Numeric<G, Item> = Item extends number ? null : Indexable<ItemKind<G, Item>>;
type Literals<G, Item> = Item extends number ? Literal<G, Item> : never;

/** The entries of indices, unless they are ragged or not whole. */
export type IndexAxes<G, I> = After<Numeric<G, Innermost<G, I>>, DataAxes<G, I>>;

/** Several literals in a list are all used, but a union of them on its own is only one. */
type Used<G, I> = UsedOf<G, Literals<G, Innermost<G, I>>, DataAxes<G, I>>;
type UsedOf<G, Each, E> = E extends [] ? Literal<G, Each> : number extends Known<Count<E>> ? never : Each;

type Stray<Index, Extent> = Index extends unknown
  ? Is<OffAxis<Index, Extent, 0, []>, never> extends true
    ? never
    : Index
  : never;

/** The entries of indices into the axis at position `P` of `E`. */
type IndexInto<G, I, E, P> = number extends P
  ? IndexAxes<G, I>
  : After<OffAxis<FirstAmong<I, Stray<Used<G, I>, EntryAt<E, P>>>, EntryAt<E, P>, P, E>, IndexAxes<G, I>>;

export type TakenAt<E, P, Own> = Own extends Entries
  ? number extends P
    ? Blurred<Dropped<Concatenated<Blurred<E>, Own>, IsRanked<E> extends true ? [0] : []>>
    : Replaced<E, P, Own>
  : Own;

type TakenFrom<G, E, P, I> = P extends number ? TakenAt<E, P, IndexInto<G, I, E, P>> : P;

type Taken<G, E, Axis, I> = E extends unknown
  ? Axis extends null
    ? TakenFrom<G, [Count<E>], 0, I>
    : TakenFrom<G, E, Position<E, Axis>, I>
  : never;

export type Take<G, X, I, O> = Laid<G, "take", X, Taken<G, AxesOf<G, X>, AxisOption<G, O, null>, I>>;

type Lined<E, Own, P, Q> = [P, Q] extends [number, number]
  ? number extends P | Q
    ? Equated<Blurred<E>, Blurred<Own>>
    : [IsRanked<E>, IsRanked<Own>, Equated<Blurred<E>, Blurred<Own>>] extends [true, true, null]
      ? null
      : Joint<Replaced<E, P, [1]>, Own>
  : null;

type Picked<E, Own, Axis> = Own extends Entries
  ? Lined<E, Own, Position<E, Axis>, Position<Own, Axis>> extends infer Out extends Entries
    ? Out
    : Fault<`indices ${Show<Own>} do not fit shape ${Show<E>}`>
  : Own;

type PickedFrom<G, E, I, Axis> = E extends unknown
  ? Position<E, Axis> extends infer P
    ? P extends number
      ? Picked<E, IndexInto<G, I, E, P>, Axis>
      : P
    : never
  : never;

export type TakeAlong<G, X, I, Axis> = Laid<G, "takeAlongAxis", X, PickedFrom<G, AxesOf<G, X>, I, Literal<G, Axis>>>;

/** Each index is checked before any two are broadcast, so `Joined` may hold a fault that must wait. */
type Selected<G, E, Indices, Rest = E, Seen extends Entries = [], Joined = []> = Indices extends [
  infer I,
  ...infer Later,
]
  ? Rest extends [infer Extent, ...infer Others]
    ? IndexInto<G, I, E, Extent extends Run ? number : Seen["length"]> extends infer Own
      ? Own extends Fault
        ? Own
        : Selected<G, E, Later, Extent extends Run ? Unknown : Others, [...Seen, 0], Broadcast<Joined, Own>>
      : never
    : never
  : Indices extends []
    ? Concatenated<Joined, Rest>
    : Unknown;

type Selection<G, E, Indices> = Indices extends []
  ? Fault<"needs at least one index">
  : E extends unknown
    ? TooMany<E, Indices> extends infer F extends Fault
      ? F
      : Selected<G, E, Indices>
    : never;

/** The verdict on what `at(x, ...indices).get()` gives. */
export type At<G, X, Indices> = Laid<G, "at", X, Selection<G, AxesOf<G, X>, Items<G, Indices>>>;

/** The verdict on writing `Value` over the part `Part` of an array. */
export type Write<G, Caller extends string, Part, Value> = Laid<
  G,
  Caller,
  Part,
  After<Storable<KindOf<G, Value>, KindOf<G, Part>, Value>, BroadcastTo<AxesOf<G, Value>, AxesOf<G, Part>>>
>;

type Beyond<Id, N> = Id extends number ? ([Magnitude<Id>, Less<Id, N>] extends [null, false] ? Id : never) : never;
type TooHigh<Id, N extends number> = Id extends number ? Fault<`id ${Id} is out of range for a count of ${N}`> : never;

/** The entries of ids, unless the count in `[Limit]` is a fault or one of them is not below it. */
type IdAxes<G, Ids, Limit> = Limit extends [infer N]
  ? After<TooHigh<FirstAmong<Ids, Beyond<Used<G, Ids>, Known<N>>>, Known<N>>, IndexAxes<G, Ids>>
  : Limit;

/** The entries that follow those of the ids, or `null` if the data does not start with them. */
type Row<E, Own> = Own extends [infer Id, ...infer Ids]
  ? E extends [infer Extent, ...infer Rest]
    ? [Extract<Id | Extent, Run>] extends [never]
      ? Equated<[Id], [Extent]> extends null
        ? null
        : Row<Rest, Ids>
      : Unknown
    : Id extends Run
      ? Unknown
      : null
  : E;

type Segmented<E, Own, Limit> = Own extends Entries
  ? E extends unknown
    ? Row<E, Own> extends infer Rest extends Entries
      ? Concatenated<Limit, Rest>
      : Fault<`ids ${Show<Own>} do not match data ${Show<E>}`>
    : never
  : Own;

type Limit<G, N> = Counts<One<Size<G, N>>, "count">;

export type Segments<G, Caller extends string, R extends Rule, Data, Ids, N> = Verdict<
  Caller,
  Segmented<AxesOf<G, Data>, IdAxes<G, Ids, Limit<G, N>>, Limit<G, N>>,
  Promoted<R, KindOf<G, Data>>
>;

export type OneHot<G, Ids, N, O> = Verdict<
  "oneHot",
  Concatenated<IdAxes<G, Ids, Limit<G, N>>, Limit<G, N>>,
  KindOption<G, O>
>;
