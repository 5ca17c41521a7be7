/** The types of `tile`, `repeat` and `pad`. */
import type { AxesOf, AxisOption, Json, KindOf, Option, Sizes } from "./arguments.js";
import type { Blurred, Entries, IsRanked, Known, Run, Show, Unknown } from "./axes.js";
import type { Storable } from "./dtypes.js";
import type { Resized } from "./join.js";
import type { Laid } from "./layout.js";
import type { Count, Counts, EntryAt, Plus, Position, Times, Total } from "./positions.js";
import type { Concrete, Is, One } from "./proof.js";
import type { After, Fault } from "./verdict.js";

export type Tiled<E, Reps, Out extends Entries = []> = Reps extends [...infer Earlier, infer Rep]
  ? E extends [...infer Rest, infer Last]
    ? [Extract<Rep | Last, Run>] extends [never]
      ? Tiled<Rest, Earlier, [Times<Last, Rep>, ...Out]>
      : Unknown
    : [...Earlier, Rep, ...Out]
  : Reps extends Fault
    ? Reps
    : E extends Entries
      ? [...E, ...Out]
      : never;

export type Tile<G, X, Reps> = Laid<G, "tile", X, Tiled<AxesOf<G, X>, Counts<Sizes<G, Reps>, "each count">>>;

type RepeatedAt<E, P, Ns> = P extends number
  ? Ns extends Entries
    ? IsRanked<Ns> extends false
      ? Resized<E, P, number>
      : Ns extends [infer N]
        ? Resized<E, P, Times<EntryAt<E, P>, N>>
        : Ns["length"] extends (number extends P ? number : Known<EntryAt<E, P>>)
          ? Resized<E, P, Total<Ns>>
          : Fault<`${Ns["length"]} counts do not match axis ${P} of shape ${Show<E>}`>
    : Ns
  : P;

type Repeated<E, Axis, Ns> = E extends unknown
  ? Axis extends null
    ? RepeatedAt<[Count<E>], 0, Ns>
    : RepeatedAt<E, Position<E, Axis>, Ns>
  : never;

export type Repeat<G, X, N, O> = Laid<
  G,
  "repeat",
  X,
  Repeated<AxesOf<G, X>, AxisOption<G, O, null>, Counts<Sizes<G, N>, "the count">>
>;

/** The entry for what a row of widths adds to an axis, or `null` if it is no `[width]` or `[before, after]`. */
type Margin<Row> = Row extends Fault
  ? Row
  : IsRanked<Row> extends false
    ? number
    : Row extends [infer Width]
      ? Plus<Width, Width>
      : Row extends [infer Before, infer Behind]
        ? Plus<Before, Behind>
        : null;

type Margins<G, Widths> = Widths extends readonly (readonly unknown[])[]
  ? { -readonly [I in keyof Widths]: Margin<Counts<Sizes<G, Widths[I]>, "each width">> }
  : One<Margin<Counts<Sizes<G, Widths>, "each width">>>;

type Padded<E, Added, Misfit> = E extends Entries
  ? Added extends Entries
    ? Is<Extract<Added[number], Fault>, never> extends true
      ? null extends Added[number]
        ? Misfit
        : number extends Added["length"] | (IsRanked<E> extends true ? never : number)
          ? Blurred<E>
          : Added["length"] extends 1 | E["length"]
            ? { [I in keyof E]: Plus<E[I], Added extends [infer Each] ? Each : EntryAt<Added, I>> }
            : Misfit
      : Extract<Added[number], Fault>
    : never
  : never;

type Scalar<E> = E extends [] ? null : IsRanked<E> extends true ? NoScalar<E> : null;
type NoScalar<E> = Fault<`value must be a scalar, got shape ${Show<E>}`>;

type Filling<G, X, Value> = After<Storable<KindOf<G, Value>, KindOf<G, X>, Value>, Scalar<AxesOf<G, Value>>>;

type PadBy<G, E, Widths> = Padded<
  E,
  Margins<G, Widths>,
  Fault<`widths ${Json<G, Widths>} do not fit shape ${Show<E>}`>
>;

export type Pad<G, X, Widths, O> = Laid<
  G,
  "pad",
  X,
  After<Filling<G, X, Option<G, O, "value">>, PadBy<G, AxesOf<G, X>, Concrete<G, Widths, number[][]>>>
>;
