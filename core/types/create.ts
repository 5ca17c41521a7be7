/** The types of functions that make arrays. */
import type { DefaultFloat } from "../default-float.js";
import type { Add, DivideUp, IsInteger, Magnitude, Subtract } from "./arithmetic.js";
import type { AxesOf, KindOf, NumberOption, Option, Sizes } from "./arguments.js";
import type { Known, Size, Sym } from "./axes.js";
import type { Broadcast, BroadcastTo } from "./broadcast.js";
import type { DataAxes, DataKind } from "./data.js";
import type { Meet, Named, PlainKind, Promoted } from "./dtypes.js";
import type { Concatenated, Counts } from "./positions.js";
import type { Concrete, One, Two } from "./proof.js";
import type { Reshaped } from "./reshape.js";
import type { Fault, Verdict } from "./verdict.js";

/** The kind that the `dtype` option names, or `Otherwise`. */
export type KindOption<G, O, Otherwise = DefaultFloat> = Named<G, Option<G, O, "dtype">, Otherwise>;

type Shaped<Own, Wanted> = Wanted extends null ? Own : Reshaped<Own, Wanted>;

export type FromData<G, Data, O> = Verdict<
  "array",
  Shaped<DataAxes<G, Data>, Sizes<G, Option<G, O, "shape">>>,
  KindOption<G, O, Promoted<"strong", DataKind<G, Data>>>
>;

export type Filled<G, Caller extends string, S, O> = Verdict<Caller, Counts<Sizes<G, S>>, KindOption<G, O>>;

export type Full<G, S, Value, O> = Verdict<
  "full",
  BroadcastTo<AxesOf<G, Value>, Counts<Sizes<G, S>>>,
  KindOption<G, O, Promoted<"strong", KindOf<G, Value>>>
>;

export type FilledLike<G, X, O> = Verdict<"", AxesOf<G, X>, KindOption<G, O, KindOf<G, X>>>;

export type FullLike<G, X, Value, O> = Verdict<
  "fullLike",
  BroadcastTo<AxesOf<G, Value>, AxesOf<G, X>>,
  KindOption<G, O, KindOf<G, X>>
>;

export type Eye<G, N, O> = Verdict<
  "eye",
  Counts<Two<Size<G, N>, NumberOption<G, O, "columns", Size<G, N>>>>,
  KindOption<G, O>
>;

export type Astype<G, X, D> = Verdict<"astype", AxesOf<G, X>, Named<G, D>>;

export type Linspace<G, Start, Stop, N, O, Caller extends string = "linspace"> = Verdict<
  Caller,
  Concatenated<Counts<One<Size<G, N>>, "n">, Broadcast<AxesOf<G, Start>, AxesOf<G, Stop>>>,
  KindOption<G, O, Floating<Promoted<"strong", Meet<KindOf<G, Start>, KindOf<G, Stop>>>>>
>;
type Floating<K> = K extends Fault ? K : Promoted<"float", K>;

/** `High - Low` for literals of either sign, or 0 where that is negative. */
type Gap<Low, High> = [Magnitude<Low>, Magnitude<High>] extends [infer BelowLow, infer BelowHigh]
  ? BelowLow extends number
    ? BelowHigh extends number
      ? Subtract<BelowLow, BelowHigh>
      : Add<High, BelowLow>
    : BelowHigh extends number
      ? 0
      : Subtract<High, Low>
  : never;

type RangeLength<Start, Stop, Step> = [Start, Stop, Step] extends [0, Sym, 1]
  ? [Stop]
  : Step extends 0
    ? Fault<`cannot count from ${Known<Start>} to ${Known<Stop>} by 0`>
    : false extends IsInteger<Known<Start>> | IsInteger<Known<Stop>> | IsInteger<Known<Step>>
      ? [number]
      : Magnitude<Step> extends infer Back extends number
        ? [DivideUp<Gap<Stop, Start>, Back>]
        : [DivideUp<Gap<Start, Stop>, Step>];

/** A named or generic number is taken for a size, and so is an integer. */
type EntryKind<Entry> = Entry extends number ? PlainKind<Entry> : "plainInteger";
type RangeKind<K> = K extends "plainInteger" ? "int32" : DefaultFloat;
type StepIn<G, Step> = Step extends number ? Size<G, Step> : 1;

type Counting<G, Start, Stop, Step, O> = Verdict<
  "arange",
  RangeLength<Start, Stop, Step>,
  KindOption<G, O, RangeKind<Meet<Meet<EntryKind<Start>, EntryKind<Stop>>, EntryKind<Step>>>>
>;

export type Arange<G, Start, Stop, O> = Counting<
  G,
  Size<G, Start>,
  Size<G, Stop>,
  StepIn<G, Concrete<G, Option<G, O, "step">, number>>,
  O
>;
