/** A call's arguments, as the shape rules see them. Whatever is generic is resolved here, behind the gate `G`. */
import type { NDArray } from "../ndarray.js";
import type { Shape } from "../shape.js";
import type { Axes, Known, ShowSize, Size, Sym, Unknown } from "./axes.js";
import type { Kind, Meet, PlainKind } from "./dtypes.js";
import type { Concrete, IsConcrete, One, Proves } from "./proof.js";

/** Every array, even one whose type arguments nothing is known about. */
export type AnyArray = NDArray<unknown, unknown>;

type ShapeIn<X> = X extends NDArray<infer S extends Shape, unknown> ? S : [];
type DTypeIn<X> = X extends NDArray<unknown, infer D> ? D : never;

type ConcreteAxesOf<G, X> = X extends NDArray<infer S, unknown> ? Axes<G, S> : [];

/** The entries of an operand's shape. */
export type AxesOf<G, X> =
  IsConcrete<G, X> extends true
    ? ConcreteAxesOf<G, Concrete<G, X, NDArray>>
    : Proves<G, X, number | boolean> extends true
      ? []
      : Axes<G, ShapeIn<X>>;

type ConcreteKindOf<G, X> = X extends NDArray<unknown, infer D> ? Kind<G, D> : PlainKind<X>;

/** The kind of an operand's elements. */
export type KindOf<G, X> =
  IsConcrete<G, X> extends true
    ? ConcreteKindOf<G, Concrete<G, X, NDArray>>
    : Proves<G, X, number> extends true
      ? PlainKind<number>
      : Proves<G, X, AnyArray> extends true
        ? Kind<G, DTypeIn<X>>
        : "any";

/** The items of a list of operands: a tuple where their number is known, and else an array. */
export type Items<G, Xs> =
  Concrete<G, Xs, Xs[number & keyof Xs][]> extends infer List extends readonly unknown[]
    ? List extends readonly [unknown, ...unknown[]] | readonly []
      ? number extends List["length"]
        ? List[number][]
        : [...List]
      : List[number][]
    : never;

/** The entries of each item. */
export type EachAxes<G, List> = List extends unknown[] ? { [I in keyof List]: AxesOf<G, List[I]> } : never;

/** The kind of each item. */
export type EachKind<G, List> = List extends unknown[] ? { [I in keyof List]: KindOf<G, List[I]> } : never;

type ConcreteSizes<G, T> = T extends number ? One<Size<G, T>> : T extends null | undefined ? null : Axes<G, T>;

/** The entries of an argument that is a list of numbers, or one number for a list of one. `null` if it is absent. */
export type Sizes<G, T> =
  IsConcrete<G, T> extends true
    ? ConcreteSizes<G, Concrete<G, T, Shape>>
    : Proves<G, T, number> extends true
      ? One<Size<G, T>>
      : Proves<G, T, Shape> extends true
        ? Axes<G, T>
        : Unknown;

type KnownEach<E> = E extends (number | Sym)[] ? { [I in keyof E]: Known<E[I]> } : E extends null ? null : number[];

/** `Sizes` for numbers that are not sizes, such as axes: a tuple of literals and `number`, `number[]`, or `null`. */
export type Numbers<G, T> = KnownEach<Sizes<G, T>>;

/** The type of one option, which is `undefined` where it is left out. */
export type Option<G, O, Name extends string> =
  IsConcrete<G, O> extends true
    ? O extends unknown
      ? Name extends keyof O
        ? O[Name]
        : undefined
      : never
    : O[Name & keyof O];

/** An `axis` option that names one axis: a literal, `number`, or `Absent` where it is left out. */
export type AxisOption<G, O, Absent> = OneAxis<G, Concrete<G, Option<G, O, "axis">, GenericAxis<G, O>>, Absent>;
type GenericAxis<G, O> = Proves<G, Option<G, O, "axis">, number> extends true ? number : number | undefined;
type OneAxis<G, Axis, Absent> = Axis extends number ? Known<Size<G, Axis>> : Axis extends null ? null : Absent;

/** The entry for an option that is one number, or `Absent` where it is left out. */
export type NumberOption<G, O, Name extends string, Absent> = OnlyEntry<Sizes<G, Option<G, O, Name>>, Absent>;
type OnlyEntry<E, Absent> = E extends null ? Absent : E extends [number | Sym] ? E[0] : number;

/** The kind that `K` meets an optional operand in. */
export type KindBeside<G, K, X> = Proves<G, X, undefined> extends true ? K : Meet<K, KindOf<G, X>>;

/** A boolean option, which is `false` where it is left out. */
export type Flag<G, O, Name extends string> = IsTrue<Concrete<G, Option<G, O, Name>, boolean>>;
type IsTrue<T> = T extends true ? true : false;

/** Nested lists of numbers as `JSON.stringify` prints them, for error messages. */
export type Json<G, T> =
  Proves<G, T, number> extends true ? ShowSize<Size<G, T>> : `[${JsonItems<G, Concrete<G, T, []>>}]`;
type JsonItems<G, T> = T extends readonly [infer First, ...infer Rest]
  ? `${Json<G, First>}${Rest extends [] ? "" : `,${JsonItems<G, Rest>}`}`
  : "";
