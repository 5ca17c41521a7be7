/** The types of an array's own getters and readers. */
import type { DType } from "../dtype.js";
import type { Nested } from "../read.js";
import type { Shape } from "../shape.js";
import type { AxesOf, KindOf } from "./arguments.js";
import type { Axes, IsRanked, Known, Run, Show, Unknown } from "./axes.js";
import type { Count, Reversed } from "./positions.js";
import type { Concrete, IsConcrete } from "./proof.js";
import type { Fault, Joined } from "./verdict.js";

// A getter has no type parameter for a gate, and needs none: `this` is generic only where it is declared.

/** The type of `x.shape`. A generic shape stays as it is, so that `zeros(x.shape)` has that same shape. */
export type Frozen<This, S> = IsConcrete<This, S> extends true ? Readonly<Concrete<This, S, Shape>> : S;

type Turned<E> = E extends unknown ? (IsRanked<E> extends true ? Reversed<E> : Unknown) : never;

/** The shape of `x.T`. */
export type Reversal<This, S> = Joined<Turned<Axes<This, S>>>;

export type RowEntries<E> = E extends [infer First, ...infer Rest] ? (First extends Run ? Unknown : Rest) : Unknown;

/** The shape of a subarray along the first axis. */
export type RowShape<This, S> = Joined<RowEntries<Axes<This, S>>>;

/** The shape that `assertShape` narrows to. */
export type Asserted<G, S> = Joined<Axes<G, S>>;

interface Buffers {
  float32: Float32Array<ArrayBuffer>;
  float64: Float64Array<ArrayBuffer>;
  int32: Int32Array<ArrayBuffer>;
  uint32: Uint32Array<ArrayBuffer>;
  bool: Uint8Array<ArrayBuffer>;
}

type Possible<K> = K extends DType
  ? K
  : K extends "weak"
    ? "float64"
    : K extends { among: infer Among }
      ? Among
      : DType;

export type DataOf<G, X> = Buffers[Possible<KindOf<G, X>> & DType];

/** Elements of unknown dtype are typed as numbers: it takes a known `"bool"` to get booleans. */
type Element<K> = K extends "bool" ? boolean : number;

type Lists<E, Item> = E extends [unknown, ...infer Rest] ? Lists<Rest, Item[]> : Item;
type Nesting<E, Item> = E extends unknown ? (IsRanked<E> extends true ? Lists<E, Item> : Nested<Item>) : never;

export type NestedOf<G, X> = Nesting<AxesOf<G, X>, Element<KindOf<G, X>>>;

type Only<E, Item> = E extends unknown
  ? 1 extends Known<Count<E>>
    ? Item
    : Fault<`item: needs exactly one element, but the shape is ${Show<E>}`>
  : never;

export type ItemOf<G, X> = Only<AxesOf<G, X>, Element<KindOf<G, X>>>;
