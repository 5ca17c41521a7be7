/** The shape and kind of JavaScript data: nested lists of numbers, booleans, typed arrays and arrays. */
import type { DefaultComplex, DefaultFloat } from "../default-float.js";
import type { Complex } from "../dtype.js";
import type { NDArray } from "../ndarray.js";
import type { AnyArray, AxesOf, KindOf } from "./arguments.js";
import type { Entries, Show, Size, Unknown } from "./axes.js";
import type { Equated } from "./broadcast.js";
import type { MeetAll } from "./dtypes.js";
import type { Concatenated } from "./positions.js";
import type { Is, IsConcrete, IsUnion, Lazy, One, Proves } from "./proof.js";
import type { Deepest } from "./tree.js";
import type { Fault, FirstOf } from "./verdict.js";

interface TypedArray<Name = string> {
  readonly buffer: ArrayBufferLike;
  readonly [Symbol.toStringTag]: Name;
}

/** Stands in for data of a generic type. */
type Settled<G, Data> =
  IsConcrete<G, Data> extends true
    ? 0 extends 1 & Data
      ? NDArray
      : Data
    : Proves<G, Data, number> extends true
      ? number
      : Proves<G, Data, readonly number[]> extends true
        ? number[]
        : NDArray;

/** The entries of data, going by the first item at each level. */
type Outline<G, Data, Depth extends Entries = []> = Data extends readonly unknown[]
  ? Depth extends Deepest
    ? Unknown
    : Data extends readonly []
      ? [0]
      : Concatenated<One<Size<G, Data["length"]>>, Outline<G, Settled<G, Data[0]>, [...Depth, 0]>>
  : Data extends AnyArray
    ? AxesOf<G, Data>
    : Data extends TypedArray
      ? [number]
      : [];

type Uneven<Own, Expected, Path extends string> =
  Is<Equated<Own, Expected>, null> extends true
    ? Fault<`ragged data: ${Path} has shape ${Show<Own>}, but ${Show<Expected>} is expected there`>
    : never;

/** A long list is walked only where it holds a fault. */
type FirstFault<List extends readonly unknown[]> = [List[number]] extends [never] ? never : FirstOf<List>;

/** A fault for the first item of a tuple whose shape is not the one expected. */
type Ragged<G, Data, Expected, Path extends string> = Data extends readonly [unknown, ...unknown[]]
  ? Expected extends [infer Length, ...infer Row]
    ? Is<Equated<One<Size<G, Data["length"]>>, [Length]>, null> extends true
      ? Uneven<Outline<G, Data>, Expected, Path>
      : Proves<G, [Data, Row], [readonly (number | boolean)[], []]> extends true
        ? never
        : Length extends { run: string }
          ? never
          : FirstFault<{ [I in keyof Data]: Ragged<G, Settled<G, Data[I]>, Row, `${Path}[${I & string}]`> }>
    : Uneven<Outline<G, Data>, Expected, Path>
  : Uneven<Outline<G, Data>, Expected, Path>;

type Regular<G, Data, E> =
  true extends IsUnion<E> ? E : Is<Ragged<G, Data, E, "data">, never> extends true ? E : Ragged<G, Data, E, "data">;

type ConcreteAxes<G, Data> = Data extends unknown ? Regular<G, Data, Outline<G, Data>> : never;

interface Measuring<in out G, in out Data> {
  value: ConcreteAxes<G, Settled<G, Data>>;
}

/** The entries of data, or a fault where it is ragged. */
export type DataAxes<G, Data> = Lazy<G, Measuring<G, Data>>;

/** The first number in nested lists that is one of `Among`. */
export type FirstAmong<Data, Among> = [Among] extends [never]
  ? never
  : Data extends readonly [unknown, ...unknown[]]
    ? FirstOf<{ [I in keyof Data]: FirstAmong<Data[I], Among> }>
    : Extract<Data, Among>;

/** The union of what nested lists hold at their innermost level. */
export type Innermost<G, Data, Depth extends Entries = []> =
  Settled<G, Data> extends infer Item
    ? Item extends readonly unknown[]
      ? Depth extends Deepest
        ? NDArray
        : Item extends readonly []
          ? never
          : Innermost<G, Item[number], [...Depth, 0]>
      : Item
    : never;

interface TypedKinds {
  Float16Array: "float32";
  Float32Array: "float32";
  Float64Array: "float64";
  Uint32Array: "uint32";
}

/** The kind of one innermost item. */
export type ItemKind<G, Item> =
  Item extends TypedArray<infer Name>
    ? Name extends keyof TypedKinds
      ? TypedKinds[Name]
      : "int32"
    : Item extends Complex
      ? DefaultComplex
      : KindOf<G, Item>;

type AsStored<K> = K extends "plainInteger" | "weak" ? DefaultFloat : K;

type Surveyed<G, Data, K> = [K] extends [never]
  ? DefaultFloat
  : true extends IsUnion<K>
    ? Data extends readonly [unknown, ...unknown[]]
      ? MeetAll<{ -readonly [I in keyof Data]: DataKind<G, Data[I]> }>
      : MeetAll<K[]>
    : K;

/** The kind of data that names no dtype. A plain number asks for a float. */
export type DataKind<G, Data> = Surveyed<G, Settled<G, Data>, AsStored<ItemKind<G, Innermost<G, Data>>>>;
