/** The types of the shorthands for arranging axes and arrays. */
import type { AnyArray, AxesOf, AxisOption, EachAxes, Items, KindOf, Option } from "./arguments.js";
import type { Blurred, Entries, IsRanked, Known, Literal, Run, Unknown } from "./axes.js";
import type { Concatenation, Joining } from "./join.js";
import type { Laid } from "./layout.js";
import type { Less } from "./arithmetic.js";
import type { Copies, Count, Dropped, EntryAt, Longest, OneAxis, Position, Replaced } from "./positions.js";
import type { Concrete, One, Proves } from "./proof.js";
import type { ArrayOf, Blamed, Fault } from "./verdict.js";

type SwappedAt<E, P, Q> = P extends number
  ? Q extends number
    ? number extends P | Q
      ? Blurred<E>
      : Replaced<Replaced<E, P, [EntryAt<E, Q>]>, Q, [EntryAt<E, P>]>
    : Q
  : P;

type Swapped<E, A, B> = E extends unknown ? SwappedAt<E, Position<E, A>, Position<E, B>> : never;

export type Swapaxes<G, X, A, B> = Laid<G, "swapaxes", X, Swapped<AxesOf<G, X>, Literal<G, A>, Literal<G, B>>>;

export type Ravel<G, X> = Laid<G, "ravel", X, One<Count<AxesOf<G, X>>>>;

type Several<N, Item> = Less<N, Longest> extends true ? Copies<N, Item> : Item[];

type Layers<E, P, K> = P extends number
  ? number extends P
    ? ArrayOf<IsRanked<E> extends true ? Dropped<Blurred<E>, [0]> : Unknown, K>[]
    : Several<Known<EntryAt<E, P>>, ArrayOf<Replaced<E, P, []>, K>>
  : P;

type Unstacked<E, Axis, K> = E extends unknown ? Layers<E, Position<E, Axis>, K> : never;

export type Unstack<G, X, O> = Blamed<"unstack", Unstacked<AxesOf<G, X>, AxisOption<G, O, 0>, KindOf<G, X>>>;

/** The entries with leading ones, up to one axis or two. */
type Raised<E, Rank> = E extends []
  ? Copies<Rank, 1>
  : E extends [infer Only]
    ? Only extends Run
      ? Unknown
      : [...Copies<Rank extends 2 ? 1 : 0, 1>, Only]
    : E;

type EachRaised<Parts, Rank> = Parts extends unknown[] ? { [I in keyof Parts]: Raised<Parts[I], Rank> } : never;

type SideAxis<First> = First extends [infer Only] ? (Only extends Run ? number : 0) : 1;
type SideBySide<Parts> = Parts extends unknown[] ? Concatenation<Parts, SideAxis<Parts[0]>> : never;

export type Hstack<G, Xs> = Joining<G, "hstack", Items<G, Xs>, SideBySide<EachRaised<EachAxes<G, Items<G, Xs>>, 1>>>;

export type Vstack<G, Xs> = Joining<
  G,
  "vstack",
  Items<G, Xs>,
  Concatenation<EachRaised<EachAxes<G, Items<G, Xs>>, 2>, 0>
>;

type Lengths<Parts, Out extends Entries = []> = Parts extends [infer First, ...infer Rest]
  ? OneAxis<First, "each argument"> extends infer E
    ? E extends Entries
      ? Lengths<Rest, [...Out, ...E]>
      : E
    : never
  : Parts extends []
    ? Out
    : Unknown;

type Grid<E, Indexing> = Indexing extends "ij" ? E : E extends [infer A, infer B, ...infer Rest] ? [B, A, ...Rest] : E;

type Coordinates<G, Vectors, E> = [E] extends [Fault]
  ? Blamed<"meshgrid", E>
  : { -readonly [I in keyof Vectors]: ArrayOf<E, KindOf<G, Vectors[I]>> };

type Meshed<G, Vectors, Indexing> = Coordinates<G, Vectors, Grid<Lengths<EachAxes<G, Vectors>>, Indexing>>;

export type Meshgrid<G, Args> =
  Items<G, Args> extends infer List
    ? List extends [...infer Vectors, infer Last]
      ? Proves<G, Last, AnyArray> extends true
        ? Meshed<G, List, "xy">
        : Meshed<G, Vectors, Concrete<G, Option<G, Last, "indexing">, "xy" | "ij">>
      : List extends (infer Each)[]
        ? ArrayOf<Unknown, KindOf<G, Extract<Each, AnyArray>>>[]
        : never
    : never;
