/** The types of convolution and pooling. */
import type { Add, DivideUp, Multiply, Subtract } from "../../core/types/arithmetic.js";
import type { AxesOf, KindOf, NumberOption, Numbers, Option, Sizes } from "../../core/types/arguments.js";
import type { Entries, IsRanked, Known, Show, ShowSize, Unified, Unknown } from "../../core/types/axes.js";
import type { Meet, Promoted, Rule } from "../../core/types/dtypes.js";
import type { Plus, Times } from "../../core/types/positions.js";
import type { Concrete, One } from "../../core/types/proof.js";
import type { After, Fault, Verdict } from "../../core/types/verdict.js";

/** The setting for axis `I`, from one for each axis or one for all. */
type OnAxis<List, I> = List extends [infer Only] ? Known<Only> : I extends keyof List ? Known<List[I]> : number;

type Setting<G, O, Name extends string, Otherwise> =
  Numbers<G, Option<G, O, Name>> extends infer Given ? (Given extends null ? Otherwise : Given) : never;

type PaddingOf<G, O> = Concrete<G, Option<G, O, "padding">, "valid" | "same">;

/** How many windows start among `Places` places. */
type Spaced<Places, Stride> = Stride extends 1 ? Places : DivideUp<Known<Places>, Stride>;

/** The zeros that explicit padding adds to axis `I`, at both ends together. */
type Margin<Padding, I> = Padding extends number
  ? Add<Known<Padding>, Known<Padding>>
  : Padding extends readonly unknown[]
    ? I extends keyof Padding
      ? Padding[I] extends readonly [infer Before, infer Behind]
        ? Add<Known<Before>, Known<Behind>>
        : Padding[I] extends number
          ? Margin<Padding[I], I>
          : number
      : number
    : 0;

type WindowCount<Extent, Size, Stride, Dilation, Padding, Added> = [Padding] extends ["same"]
  ? Spaced<Extent, Stride>
  : "same" extends Padding
    ? number
    : Spaced<Subtract<Plus<Known<Extent>, Added>, Multiply<Subtract<Size, 1>, Dilation>>, Stride>;

type SpreadCount<Extent, Size, Stride, Padding> = [Padding] extends ["same"]
  ? Times<Extent, Stride>
  : "same" extends Padding
    ? number
    : Plus<Times<Extent, Stride>, Subtract<Size, Stride>>;

/** A `Dilations` of `null` stands for a transposed convolution. */
type WindowCounts<Spatial, Window, Strides, Dilations, Padding> = {
  [I in keyof Spatial]: Dilations extends null
    ? SpreadCount<Spatial[I], OnAxis<Window, I>, OnAxis<Strides, I>, Padding>
    : WindowCount<Spatial[I], OnAxis<Window, I>, OnAxis<Strides, I>, OnAxis<Dilations, I>, Padding, Margin<Padding, I>>;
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

type Channels<Has, Takes, Groups> = Groups extends 1
  ? Unified<Has, Takes> extends null
    ? Fault<`the input has ${ShowSize<Has>} channels and the kernel takes ${ShowSize<Takes>}`>
    : null
  : Unified<Known<Has>, Multiply<Known<Takes>, Known<Groups>>> extends null
    ? Fault<`${Known<Groups>} groups of ${Known<Takes>} are not the input's ${Known<Has>} channels`>
    : null;

type Convolved<G, E, Kernel, O, Dilations> = Kernel extends [...infer Window, infer Takes, infer Gives]
  ? [IsRanked<E>, IsRanked<Kernel>, E] extends [true, true, [...unknown[], infer Has]]
    ? After<
        Channels<Has, Takes, NumberOption<G, O, "groups", 1>>,
        Slid<E, Window, Gives, Setting<G, O, "stride", [1]>, Dilations, PaddingOf<G, O>>
      >
    : Unknown
  : Unknown;

type Convolving<G, Caller extends string, X, K, O, Dilations> = Verdict<
  Caller,
  Convolved<G, AxesOf<G, X>, AxesOf<G, K>, O, Dilations>,
  Promoted<"float", Meet<KindOf<G, X>, KindOf<G, K>>>
>;

export type Conv<G, X, K, O> = Convolving<G, "nn.conv", X, K, O, Setting<G, O, "dilation", One<1>>>;
export type ConvTranspose<G, X, K, O> = Convolving<G, "nn.convTranspose", X, K, O, null>;

type Stretched<E, Size> = [IsRanked<E>, IsRanked<Size>, E, Size] extends [
  true,
  true,
  [infer Batch, ...infer Spatial, infer Own],
  infer New extends Entries,
]
  ? Spatial["length"] extends New["length"]
    ? [Batch, ...New, Own]
    : Fault<`a size of ${Show<New>} needs ${[0, 0, ...New]["length"] & number} axes, got shape ${Show<E>}`>
  : Unknown;

type Resampling<Method> = Method extends "nearest" ? "same" : "float";

export type Resize<G, X, S, O> = Verdict<
  "nn.resize",
  Stretched<AxesOf<G, X>, Sizes<G, S>>,
  Promoted<Resampling<Concrete<G, Option<G, O, "method">, "linear" | "nearest">>, KindOf<G, X>>
>;

export type Pool<G, Caller extends string, R extends Rule, X, W, O> = Verdict<
  Caller,
  Slid<AxesOf<G, X>, Numbers<G, W>, null, Setting<G, O, "stride", Numbers<G, W>>, [1], PaddingOf<G, O>>,
  Promoted<R, KindOf<G, X>>
>;
