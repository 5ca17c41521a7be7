/** Finding axes in a list of entries, and editing the list there. A position of `number` is not known. */
import type { Add, IsInteger, Magnitude, Multiply } from "./arithmetic.js";
import type { Entries, IsRanked, Known, Run, Show } from "./axes.js";
import type { Is } from "./proof.js";
import type { Fault } from "./verdict.js";

type FromFront<E, Axis, Seen extends Entries = []> = E extends [infer First, ...infer Rest]
  ? First extends Run
    ? number
    : Seen["length"] extends Axis
      ? Axis
      : FromFront<Rest, Axis, [...Seen, First]>
  : null;

type FromBack<E, Distance, Seen extends Entries = [0]> = E extends [...infer Rest, infer Last]
  ? Last extends Run
    ? number
    : Seen["length"] extends Distance
      ? Rest["length"]
      : FromBack<Rest, Distance, [...Seen, Last]>
  : null;

type Found<P, E, Axis> = P extends null ? Fault<`axis ${Axis & number} is out of range for shape ${Show<E>}`> : P;

/** The position of an axis in `E`, or with `Added` in a result that has those entries more. */
export type Position<E, Axis, Added extends Entries = []> = E extends Entries
  ? Axis extends unknown
    ? number extends Axis
      ? E | Added extends []
        ? Fault<"a scalar has no axes">
        : number
      : IsInteger<Axis> extends false
        ? Fault<`an axis must be a whole number, got ${Axis & number}`>
        : Magnitude<Axis> extends null
          ? Found<FromFront<[...Added, ...E], Axis>, E, Axis>
          : Found<FromBack<[...E, ...Added], Magnitude<Axis>>, E, Axis>
    : never
  : never;

type Each<E, List, Added extends Entries, Out extends number[] = []> = List extends [infer Axis, ...infer Rest]
  ? Position<E, Axis, Added> extends infer P
    ? P extends number
      ? Each<E, Rest, Added, [...Out, P]>
      : P
    : never
  : number extends Out[number]
    ? number[]
    : Distinct<E, Out>;

type Distinct<E, List, Rest = List, Seen = never> = Rest extends [infer P extends number, ...infer Later]
  ? P extends Seen
    ? Fault<`axis ${P} is named twice for shape ${Show<E>}`>
    : Distinct<E, List, Later, Seen | P>
  : List;

/** The positions of distinct axes: a tuple of literals, `number[]` if any is not known, or a fault. */
export type Positions<E, List, Added extends Entries = []> = List extends Entries
  ? number extends List["length"]
    ? number[]
    : Each<E, List, Added>
  : never;

/** `E` with the entries `New` in place of each entry whose position is in the union `P`. */
export type Replaced<E, P, New extends Entries, Seen extends Entries = [], Out extends Entries = []> = E extends [
  infer First,
  ...infer Rest,
]
  ? Replaced<Rest, P, New, [...Seen, 0], Seen["length"] extends P ? [...Out, ...New] : [...Out, First]>
  : Out;

/** `E` with `New` at each position of the result that is in the union `P`. */
export type Inserted<E, P, New, Out extends Entries = []> = Out["length"] extends P
  ? Inserted<E, number extends P ? never : P, New, [...Out, New]>
  : E extends [infer First, ...infer Rest]
    ? Inserted<Rest, P, New, [...Out, First]>
    : Out;

export type EntryAt<E, P> = E[P & keyof E];

/** `E` without as many leading entries as `Count` has. */
export type Dropped<E, Count> = Count extends [unknown, ...infer Fewer]
  ? E extends [unknown, ...infer Rest]
    ? Dropped<Rest, Fewer>
    : []
  : E;

export type Reversed<E, Out extends Entries = []> = E extends [infer First, ...infer Rest]
  ? Reversed<Rest, [First, ...Out]>
  : Out;

/** No tuple is counted out beyond this length. */
export type Longest = 64;

/** A tuple of `Count` copies of `Item`. */
export type Copies<Count, Item, Out extends Entries = []> = Out["length"] extends Count | Longest
  ? Out
  : Copies<Count, Item, [...Out, Item]>;

export type Concatenated<A, B> = A extends Entries ? (B extends Entries ? [...A, ...B] : B) : A;

type Sized<Entry> = Entry extends Run ? number : Entry;

export type Plus<A, B> = A extends 0 ? B : B extends 0 ? A : Add<Known<A>, Known<B>>;

export type Times<A, B> = A extends 1 ? Sized<B> : B extends 1 ? Sized<A> : Multiply<Known<A>, Known<B>>;

/** The entry for the number of elements. */
export type Count<E, Product = 1> = E extends [infer First, ...infer Rest]
  ? Count<Rest, Times<Product, First>>
  : Product;

export type Total<E, Sum = 0> = E extends [infer First, ...infer Rest] ? Total<Rest, Plus<Sum, Sized<First>>> : Sum;

/** `E`, unless it is certain to have fewer axes than `Least`, which is 1 or 2. */
export type AtLeast<E, Least extends 1 | 2> = E extends [] | (Least extends 2 ? [number | { size: unknown }] : never)
  ? Fault<`needs at least ${Least} ${Least extends 1 ? "axis" : "axes"}, got shape ${Show<E>}`>
  : E;

/** The one entry of what must be a vector. `What` names it. */
export type OneAxis<E, What extends string> = E extends Entries
  ? IsRanked<E> extends false
    ? [number]
    : E extends [unknown]
      ? E
      : Fault<`${What} must be a vector, got shape ${Show<E>}`>
  : E;

type NoCount<Entry, What extends string> = Entry extends number
  ? number extends Entry
    ? never
    : IsInteger<Entry> extends false
      ? Fault<`${What} must be a whole number, got ${Entry}`>
      : Magnitude<Entry> extends null
        ? never
        : Fault<`${What} must be 0 or more, got ${Entry}`>
  : never;

/** `E`, unless one of its entries is negative or a fraction. */
export type Counts<E, What extends string = "each size in a shape"> = E extends (infer Entry)[]
  ? Is<NoCount<Entry, What>, never> extends true
    ? E
    : FirstFault<E, What>
  : E;

type FirstFault<E, What extends string> = E extends [infer First, ...infer Rest]
  ? Is<NoCount<First, What>, never> extends true
    ? FirstFault<Rest, What>
    : NoCount<First, What>
  : never;
