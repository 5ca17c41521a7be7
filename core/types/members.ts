/** The types of an array's own getters and readers. */
import type { AnyDType, Complex, ComplexDType, DType } from "../dtype.js";
import type { Nested } from "../read.js";
import type { Shape } from "../shape.js";
import type { AxesOf, KindOf } from "./arguments.js";
import type { Axes, IsRanked, Known, Run, Show, Unknown } from "./axes.js";
import type { Count, Reversed } from "./positions.js";
import type { Bounded, Concrete, IsConcrete, Once, Sealed } from "./proof.js";
import type { Fault, Joined } from "./verdict.js";

/**
 * A getter has no type parameter for a gate. Where it is declared, both `this` and its shape are generic; where it is
 * used, one of them is not.
 */
type Gate<This, S> = Once<This> | Once<S>;

type ShapeFrom<G, E> = Bounded<G, Sealed<Joined<E>, G>, Shape>;

/** The type of `x.shape`. A generic shape stays as it is, so that `zeros(x.shape)` has that same shape. */
export type Frozen<This, S, G = Gate<This, S>> = IsConcrete<G, S> extends true ? Readonly<Concrete<G, S, Shape>> : S;

/** The type of `x.dtype`. An array that may have any is taken to have a usual one, as it is by `item()` and `data()`. */
export type Presumed<This, D, G = Gate<This, D>> =
  IsConcrete<G, D> extends true ? Concrete<G, AnyDType extends D ? DType : D, D> : D;

type Turned<E> = E extends unknown ? (IsRanked<E> extends true ? Reversed<E> : Unknown) : never;

/** The shape of `x.T`. */
export type Reversal<This, S, G = Gate<This, S>> = ShapeFrom<G, Turned<Axes<G, S>>>;

export type RowEntries<E> = E extends [infer First, ...infer Rest] ? (First extends Run ? Unknown : Rest) : Unknown;

/** The shape of a subarray along the first axis. */
export type RowShape<This, S, G = Gate<This, S>> = ShapeFrom<G, RowEntries<Axes<G, S>>>;

interface Buffers {
  float32: Float32Array<ArrayBuffer>;
  float64: Float64Array<ArrayBuffer>;
  int32: Int32Array<ArrayBuffer>;
  uint32: Uint32Array<ArrayBuffer>;
  bool: Uint8Array<ArrayBuffer>;
  float16: Float32Array<ArrayBuffer>;
  bfloat16: Float32Array<ArrayBuffer>;
  int8: Int8Array<ArrayBuffer>;
  uint8: Uint8Array<ArrayBuffer>;
  complex64: Float32Array<ArrayBuffer>;
  complex128: Float64Array<ArrayBuffer>;
}

type Possible<K> = K extends AnyDType
  ? K
  : K extends "weak"
    ? "float64"
    : K extends { among: infer Among }
      ? Possible<Among>
      : DType;

export type DataOf<G, X> = Sealed<Buffers[Possible<KindOf<G, X>> & AnyDType], G>;

/** Elements of unknown dtype are typed as numbers: it takes a known dtype to get booleans or complex numbers. */
type Element<K> = K extends "bool"
  ? boolean
  : K extends ComplexDType
    ? Complex
    : K extends { among: infer Among }
      ? DType extends Among
        ? number
        : Element<Among>
      : number;

type Lists<E, Item> = E extends [unknown, ...infer Rest] ? Lists<Rest, Item[]> : Item;
type Nesting<E, Item> = E extends unknown ? (IsRanked<E> extends true ? Lists<E, Item> : Nested<Item>) : never;

export type NestedOf<G, X> = Sealed<Nesting<AxesOf<G, X>, Element<KindOf<G, X>>>, G>;

type Only<E, Item> = E extends unknown
  ? 1 extends Known<Count<E>>
    ? Item
    : Fault<`item: needs exactly one element, but the shape is ${Show<E>}`>
  : never;

export type ItemOf<G, X> = Only<AxesOf<G, X>, Element<KindOf<G, X>>>;
