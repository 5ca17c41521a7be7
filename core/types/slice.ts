/** The types of `slice` and of windows. */
import type { Add, DivideUp, IsInteger, Less, Magnitude, Min, Subtract } from "./arithmetic.js";
import type { AnyArray, AxesOf, Items, KindOf, Sizes } from "./arguments.js";
import type { Entries, IsRanked, Known, Literal, Run, Show, Unknown } from "./axes.js";
import type { Indexable, Storable } from "./dtypes.js";
import type { Laid } from "./layout.js";
import type { Concatenated, Counts } from "./positions.js";
import type { Concrete, Is, IsConcrete, One, Proves } from "./proof.js";
import type { After, Fault } from "./verdict.js";

/** A bound, counted from the front, plus `Shift`, and clamped to `[0, Extent]`. */
type Clamped<Bound, Extent, Shift, Open> = Bound extends number
  ? Magnitude<Bound> extends infer Back extends number
    ? Subtract<Add<Extent, Shift>, Back>
    : Min<Add<Bound, Shift>, Extent>
  : Open;

type Counted<Extent, Start, Stop, Step> =
  Magnitude<Step> extends infer Back extends number
    ? DivideUp<Subtract<Clamped<Start, Extent, 1, Extent>, Clamped<Stop, Extent, 1, 0>>, Back>
    : DivideUp<Subtract<Clamped<Stop, Extent, 0, Extent>, Clamped<Start, Extent, 0, 0>>, Step>;

/** The entry for the number of positions in Python's `start:stop:step`, where `null` is an open end. */
export type RangeSize<Extent, Start, Stop, Step> = [Start, Stop, Step] extends [null | 0, null, 1] | [null, null, -1]
  ? Extent
  : number extends Known<Extent> | Start | Stop | Step
    ? number
    : false extends IsInteger<Extract<Start | Stop | Step, number>>
      ? number
      : Step extends unknown
        ? Counted<Extent, Start, Stop, Step>
        : never;

/** A fault where the literal `Index` does not lie on an axis of this size. */
export type OffAxis<Index, Extent, Axis, E> = Index extends number
  ? number extends Index
    ? never
    : IsInteger<Index> extends false
      ? Fault<`index ${Index} is not a whole number`>
      : true extends (
            Magnitude<Index> extends infer Back extends number
              ? Less<Subtract<Back, 1>, Known<Extent>>
              : Less<Index, Known<Extent>>
          )
        ? never
        : Fault<`index ${Index} is out of range for axis ${Axis & number} of shape ${Show<E>}`>
  : never;

type ConcreteBound<G, T, Open> = T extends number ? Literal<G, T> : Open;
type Bound<G, T, Open = null> = IsConcrete<G, T> extends true ? ConcreteBound<G, T, Open> : number;

type Ranged<G, Spec extends readonly unknown[], Extent, Axis> = number extends Spec["length"]
  ? [number]
  : Spec extends readonly []
    ? [Extent]
    : Spec extends readonly [infer Start, infer Stop, unknown?]
      ? Bound<G, Spec extends readonly [unknown, unknown] ? 1 : Spec[2], 1> extends infer Step
        ? [Step] extends [0]
          ? Fault<"a range's step cannot be 0">
          : One<RangeSize<Extent, Bound<G, Start>, Bound<G, Stop>, Step>>
        : never
      : Fault<`got a list of ${Spec["length"]} for axis ${Axis & number}; use a whole number, [] or [start, stop, step?]`>;

type ScalarIndex<E> = E extends [] ? [] : IsRanked<E> extends true ? NoScalar<E> : [];
type NoScalar<E> = Fault<`an index must be a scalar, got shape ${Show<E>}`>;

/** The entries that one spec leaves of an axis. */
type Part<G, Spec, Extent, Axis, E> = Spec extends readonly unknown[]
  ? Ranged<G, Spec, Extent, Axis>
  : Spec extends AnyArray
    ? After<ScalarIndex<AxesOf<G, Spec>>, After<Indexable<KindOf<G, Spec>>, []>>
    : After<OffAxis<Literal<G, Spec>, Extent, Axis, E>, []>;

/** A generic spec is an index if it provably is one. One of type `any`, which proves everything, may be a range too. */
type Settled<G, Spec> = Concrete<G, Spec, IsIndex<G, Spec> extends true ? number : number | number[]>;
type IsIndex<G, Spec> = IsConcrete<G, Spec> extends true ? false : Proves<G, Spec, number | AnyArray>;

type Sliced<G, E, Specs, Rest = E, Seen extends Entries = [], Out extends Entries = []> = Specs extends [
  infer Spec,
  ...infer Later,
]
  ? Rest extends [infer Extent, ...infer Others]
    ? Extent extends Run
      ? Unknown
      : Part<G, Settled<G, Spec>, Extent, Seen["length"], E> extends infer Left
        ? Left extends Entries
          ? Sliced<G, E, Later, Others, [...Seen, 0], [...Out, ...Left]>
          : Left
        : never
    : never
  : Specs extends []
    ? Rest extends Entries
      ? [...Out, ...Rest]
      : never
    : Unknown;

/** A fault where there are certain to be more indices than axes. */
export type TooMany<E, Indices> = [E, Indices] extends [infer Axes extends Entries, infer List extends Entries]
  ? [IsRanked<E>, Less<Axes["length"], List["length"]>] extends [true, true]
    ? Fault<`${List["length"]} indices are too many for shape ${Show<E>}`>
    : null
  : never;

/** The specs before and after a `"..."`, or `null` where there is none. */
type Around<G, Specs, Front extends Entries = []> = Specs extends [infer Spec, ...infer Later]
  ? Concrete<G, Spec, number> extends "..."
    ? [Front, Later]
    : Around<G, Later, [...Front, Spec]>
  : null;

/** Gives each spec of `Back` one of the last axes, and the others to `Front`. */
type SlicedAround<G, E, Front, Back, Left = Back, Head = E, Tail extends Entries = []> = Left extends [
  unknown,
  ...infer Fewer,
]
  ? Head extends [...infer Earlier, infer Last]
    ? Last extends Run
      ? Unknown
      : SlicedAround<G, E, Front, Back, Fewer, Earlier, [Last, ...Tail]>
    : never
  : Concatenated<Sliced<G, E, Front, Head>, Sliced<G, E, Back, Tail, Extract<Head, Entries>>>;

type SlicedBy<G, E, Specs, Sides = Around<G, Specs>> = E extends unknown
  ? Sides extends [infer Front extends Entries, infer Back extends Entries]
    ? Around<G, Back> extends null
      ? After<TooMany<E, [...Front, ...Back]>, SlicedAround<G, E, Front, Back>>
      : Fault<'"..." may stand only once'>
    : TooMany<E, Specs> extends infer F extends Fault
      ? F
      : Sliced<G, E, Specs>
  : never;

export type Slice<G, X, Specs, Caller extends string = "slice"> = Laid<
  G,
  Caller,
  X,
  SlicedBy<G, AxesOf<G, X>, Items<G, Specs>>
>;

type Fits<Window, E> = [Window, E] extends [[infer Inner, ...infer Windows], [infer Outer, ...infer Rest]]
  ? Is<Less<Known<Outer>, Known<Inner>>, true> extends true
    ? false
    : Fits<Windows, Rest>
  : Window | E extends []
    ? true
    : false;

type ConcreteStarts<G, Starts> = Starts extends readonly unknown[]
  ? Starts["length"]
  : AxesOf<G, Starts> extends [infer Length]
    ? Known<Length>
    : number;

/** `Window`, unless it cannot be placed in `E` at that many starts. */
type Placed<Window, E, Starts> = Window extends Entries
  ? E extends Entries
    ? IsRanked<E> extends false
      ? Window
      : E["length"] extends Starts
        ? [IsRanked<Window>, Fits<Window, E>] extends [true, false]
          ? Fault<`a window of shape ${Show<Window>} does not fit in ${Show<E>}`>
          : Window
        : Fault<`shape ${Show<E>} needs one start for each axis`>
    : never
  : Window;

type WindowIn<G, X, Starts, Window> = Placed<Window, AxesOf<G, X>, ConcreteStarts<G, Concrete<G, Starts, number[]>>>;

export type DynamicSlice<G, X, Starts, Size> = Laid<
  G,
  "dynamicSlice",
  X,
  WindowIn<G, X, Starts, Counts<Sizes<G, Size>>>
>;

export type DynamicUpdate<G, X, Update, Starts> = Laid<
  G,
  "dynamicUpdateSlice",
  X,
  After<
    Storable<KindOf<G, Update>, KindOf<G, X>, Update>,
    After<WindowIn<G, X, Starts, AxesOf<G, Update>>, AxesOf<G, X>>
  >
>;
