/** The types of convolution and pooling. */
import type { DivideUp, Multiply, Subtract } from "../../core/types/arithmetic.js";
import type { AxesOf, KindOf, Numbers, Option } from "../../core/types/arguments.js";
import type { Entries, IsRanked, Known, Show, ShowSize, Unified, Unknown } from "../../core/types/axes.js";
import type { Meet, Promoted, Rule } from "../../core/types/dtypes.js";
import type { Concrete } from "../../core/types/proof.js";
import type { Fault, Verdict } from "../../core/types/verdict.js";

/** The setting for axis `I`, from one for each axis or one for all. */
type OnAxis<List, I> = List extends [infer Only] ? Known<Only> : I extends keyof List ? Known<List[I]> : number;

type Setting<G, O, Name extends string, Otherwise> =
  Numbers<G, Option<G, O, Name>> extends infer Given ? (Given extends null ? Otherwise : Given) : never;

type PaddingOf<G, O> = Concrete<G, Option<G, O, "padding">, "valid" | "same">;

/** How many windows start among `Places` places. */
type Spaced<Places, Stride> = Stride extends 1 ? Places : DivideUp<Known<Places>, Stride>;

type WindowCount<Extent, Size, Stride, Dilation, Padding> = [Padding] extends ["same"]
  ? Spaced<Extent, Stride>
  : "same" extends Padding
    ? number
    : Spaced<Subtract<Known<Extent>, Multiply<Subtract<Size, 1>, Dilation>>, Stride>;

type WindowCounts<Spatial, Window, Strides, Dilations, Padding> = {
  [I in keyof Spatial]: WindowCount<Spatial[I], OnAxis<Window, I>, OnAxis<Strides, I>, OnAxis<Dilations, I>, Padding>;
};

type Misfit<
  E,
  Window extends Entries,
> = Fault<`a window of ${Show<Window>} needs ${[0, 0, ...Window]["length"] & number} axes, got shape ${Show<E>}`>;

/** The entries with a count of windows on each spatial axis, and `Channels` last unless that is `null`. */
type Slid<E, Window, Channels, Strides, Dilations, Padding> = Window extends Entries
  ? [IsRanked<E>, IsRanked<Window>, number extends Window["length"] ? false : true] extends [true, true, true]
    ? E extends [infer Batch, ...infer Spatial, infer Own]
      ? Spatial["length"] extends Window["length"]
        ? WindowCounts<Spatial, Window, Strides, Dilations, Padding> extends infer Counts extends Entries
          ? [Batch, ...Counts, Channels extends null ? Own : Channels]
          : never
        : Misfit<E, Window>
      : Misfit<E, Window>
    : Unknown
  : Unknown;

type Convolved<G, E, Kernel, O> = Kernel extends [...infer Window, infer Takes, infer Gives]
  ? [IsRanked<E>, IsRanked<Kernel>, E] extends [true, true, [...unknown[], infer Has]]
    ? Unified<Has, Takes> extends null
      ? Fault<`the input has ${ShowSize<Has>} channels and the kernel takes ${ShowSize<Takes>}`>
      : Slid<E, Window, Gives, Setting<G, O, "stride", [1]>, Setting<G, O, "dilation", [1]>, PaddingOf<G, O>>
    : Unknown
  : Unknown;

export type Conv<G, X, K, O> = Verdict<
  "nn.conv",
  Convolved<G, AxesOf<G, X>, AxesOf<G, K>, O>,
  Promoted<"float", Meet<KindOf<G, X>, KindOf<G, K>>>
>;

export type Pool<G, Caller extends string, R extends Rule, X, W, O> = Verdict<
  Caller,
  Slid<AxesOf<G, X>, Numbers<G, W>, null, Setting<G, O, "stride", Numbers<G, W>>, [1], PaddingOf<G, O>>,
  Promoted<R, KindOf<G, X>>
>;
