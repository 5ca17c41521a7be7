/** The types of reductions, and of functions that work along one axis. */
import type { Less } from "./arithmetic.js";
import type { AxesOf, AxisOption, Flag, KindOf, Numbers, Option } from "./arguments.js";
import type { Blurred, Entries, IsRanked, Known, Run, Show, Size, Unknown } from "./axes.js";
import type { Meet, Promoted, Rule } from "./dtypes.js";
import type { AtLeast, Count, Counts, Dropped, Position, Positions, Replaced } from "./positions.js";
import type { Is, One } from "./proof.js";
import type { After, ArrayOf, Blamed, Fault, Verdict } from "./verdict.js";

/** What `keepDims` leaves where the axes are not known. */
type Kept<E> = E extends [Run<"generic" | "collapsed", infer S>] ? [Run<"collapsed", S>] : Blurred<E>;

type Whole<E, Keep> = Keep extends true ? (IsRanked<E> extends true ? { [I in keyof E]: 1 } : Kept<E>) : [];

type Somewhere<E, List extends Entries, Keep> = Keep extends true
  ? Kept<E>
  : [IsRanked<E>, number extends List["length"] ? false : true] extends [true, true]
    ? Dropped<Blurred<E>, List>
    : Unknown;

type ReducedAt<E, P, List extends Entries, Keep> = P extends number[]
  ? number extends P["length"]
    ? Somewhere<E, List, Keep>
    : Keep extends true
      ? Replaced<E, P[number], [1]>
      : Replaced<E, P[number], []>
  : P;

/** The entries after reducing the axes in `List`, or all of them for `null`. */
export type Reduced<E, List, Keep> = E extends Entries
  ? List extends Entries
    ? ReducedAt<E, Positions<E, List>, List, Keep>
    : Whole<E, Keep>
  : E;

type Rising<E, P, Seen extends Entries = [], Out extends Entries = []> = E extends [unknown, ...infer Rest]
  ? Rising<Rest, P, [...Seen, 0], Seen["length"] extends P ? [...Out, Seen["length"]] : Out>
  : Out;

type EmptyAt<E, P> = 0 extends (E extends Entries ? { [I in keyof E]: E[I] extends 0 ? 0 : 1 } : never)[P & number]
  ? Fault<`axes ${Show<Rising<E, P>>} of shape ${Show<E>} hold no element to choose`>
  : null;

/** A fault where the reduced axes are certain to be empty. */
type Inhabited<E, List> = E extends Entries
  ? List extends Entries
    ? Positions<E, List> extends infer P extends [number, ...number[]]
      ? EmptyAt<E, P[number]>
      : null
    : EmptyAt<E, number>
  : never;

type AxesOption<G, O> = Numbers<G, Option<G, O, "axis">>;

/** With no axis, `argmax` and `argmin` search the flattened array. */
type Searched<E, List> = List extends null ? Inhabited<[Count<E>], null> : Inhabited<E, List>;

/** The reductions that keep the dtype or give a position are those that choose an element. */
type Choice<R, E, List> = R extends "same" ? Inhabited<E, List> : R extends "position" ? Searched<E, List> : null;

export type Reduction<G, Caller extends string, R extends Rule, X, O> = Verdict<
  Caller,
  After<Choice<R, AxesOf<G, X>, AxesOption<G, O>>, Reduced<AxesOf<G, X>, AxesOption<G, O>, Flag<G, O, "keepDims">>>,
  Promoted<R, KindOf<G, X>>
>;

/** `E` if it has the axis, and for `null` the flattened entries. */
export type Along<E, Axis> = E extends unknown ? (Axis extends null ? [Count<E>] : After<Position<E, Axis>, E>) : never;

/** The verdict on a function that keeps the size of the axis that it works along, which is `Absent` by default. */
export type Swept<G, Caller extends string, R extends Rule, X, O, Absent> = Verdict<
  Caller,
  Along<AxesOf<G, X>, AxisOption<G, O, Absent>>,
  Promoted<R, KindOf<G, X>>
>;

type Highest<E, K> = E extends [...infer Rest, infer Last]
  ? K extends [infer Entry]
    ? Last extends Run
      ? Unknown
      : Is<Less<Known<Last>, Known<Entry>>, true> extends true
        ? Fault<`k is ${Known<Entry>}, but the last axis of shape ${Show<E>} has only ${Known<Last>}`>
        : [...Rest, Entry]
    : K
  : E;

type ValuesAndIndices<E, K> = [E] extends [Fault]
  ? Blamed<"topK", E>
  : [values: ArrayOf<Exclude<E, Fault>, K>, indices: ArrayOf<Exclude<E, Fault>, "int32">];

export type TopK<G, X, K> = ValuesAndIndices<
  Highest<AtLeast<AxesOf<G, X>, 1>, Counts<One<Size<G, K>>, "k">>,
  KindOf<G, X>
>;

type Vector<E> = E extends [unknown] ? null : IsRanked<E> extends true ? NoVector<E> : null;
type NoVector<E> = Fault<`needs a sorted vector, got shape ${Show<E>}`>;

export type SearchSorted<G, Sorted, Values> = Verdict<
  "searchsorted",
  After<Vector<AxesOf<G, Sorted>>, AxesOf<G, Values>>,
  Promoted<"position", Meet<KindOf<G, Sorted>, KindOf<G, Values>>>
>;
