/**
 * Shapes as the shape rules see them: lists of entries that an ordinary conditional type can always tell apart.
 * An entry is a literal size, `number`, a `Sym` (one size that is named or generic) or a `Run` (any number of axes).
 * Only `Axes` and `Size` meet generic types, so only they need a gate.
 */
import type { Shape } from "../shape.js";
import type { IsConcrete, IsUnion, Proves, Same, When } from "./proof.js";

declare const NAME: unique symbol;
declare const SOURCE: unique symbol;
declare const LEAF: unique symbol;

/**
 * A size that is known by name. Sizes with different names do not match, and any number may be given a name.
 * @example
 * const batch: Dim<"batch"> = 32;
 * zeros([batch, 3]); // NDArray<[Dim<"batch">, 3], "float32">
 */
export type Dim<Name extends string> = number & { readonly [NAME]?: Name };

/** The shape that a reduction with `keepDims` makes of a generic shape `S`: unknown, but it broadcasts to `S`. */
export type Collapsed<S> = Shape & { readonly [SOURCE]?: S };

/** Inside `tree.map`, the shape of whichever leaf is at hand. It behaves as a generic shape does. */
export type LeafShape<Tree = unknown> = Shape & { readonly [LEAF]?: Tree };

/** Inside `tree.map`, the dtype `D` of whichever leaf is at hand, where they have several `Kinds`. It acts as a generic one. */
export type LeafDType<D, Tree, Kinds> = D & { readonly [LEAF]?: [Tree, Kinds, D] };

/** Whether a shape or dtype is that of the leaf at hand. */
export type IsAtHand<T> = typeof LEAF extends keyof T ? true : false;

/** What a `LeafShape` or `LeafDType` was made from. */
export type MarkOf<T> = T extends { readonly [LEAF]?: infer Mark } ? Mark : never;

export interface Sym<N = unknown, Name = string> {
  size: N;
  name: Name;
}

/**
 * A stretch of axes of unknown length: the `"generic"` shape `S`, the `"open"` rest of a tuple, what is `"collapsed"`
 * from `S`, or a `"bare"` array's whole shape, which makes any shape that it is part of bare.
 */
export interface Run<Kind = string, S = unknown> {
  run: Kind;
  shape: S;
}

export type Open = Run<"open", Shape>;
export type Unknown = [Run<"bare", Shape>];
export type Entries = unknown[];

type ConcreteSize<N> = 0 extends 1 & N
  ? number
  : true extends IsUnion<N>
    ? number
    : typeof NAME extends keyof N
      ? Sym<N, NonNullable<N[typeof NAME]>>
      : N extends object
        ? number extends N
          ? N
          : Sym<N, "?">
        : N extends number
          ? `${N}` extends `${infer Literal extends number}`
            ? Literal
            : number
          : number;

/** The entry for one size. */
export type Size<G, N> = IsConcrete<G, N> extends true ? ConcreteSize<N> : Sym<N, "?">;

/** The literal that an entry stands for, else `number`. */
export type Known<Entry> = Entry extends number ? Entry : number;

/** The literal that an argument such as an axis or a count stands for, else `number`. */
export type Literal<G, N> = Known<Size<G, N>>;

/** Takes single sizes off both ends of a shape that has a rest element or a generic part. */
type Peeled<G, S, Front extends Entries, Back extends Entries> =
  Leading<G, S> extends [infer First, infer Rest]
    ? Peeled<G, Rest, [...Front, Size<G, First>], Back>
    : Trailing<G, S> extends [infer Last, infer Rest]
      ? Peeled<G, Rest, Front, [Size<G, Last>, ...Back]>
      : [...Front, RunOf<G, S, [...Front, ...Back]>, ...Back];

// Matching a box against `Pattern | Unmatched` always succeeds, so it infers from a generic list without stalling.
interface Unmatched {
  list: unknown;
}

type Leading<G, S> =
  When<G, { list: S }> extends { list: readonly [infer First, ...infer Rest extends Shape] } | Unmatched
    ? Taken<G, S, readonly [unknown, ...unknown[]], First, Rest>
    : never;

type Trailing<G, S> =
  When<G, { list: S }> extends { list: readonly [...infer Rest extends Shape, infer Last] } | Unmatched
    ? Taken<G, S, readonly [...unknown[], unknown], Last, Rest>
    : never;

type Taken<G, S, Pattern, N, Rest> = Proves<G, [S, N], [Pattern, number]> extends true ? [N, Rest] : null;

/** `S` for `[...S]`. */
type Unspread<G, S> =
  When<G, { list: S }> extends { list: readonly [...infer Inner extends Shape] } | Unmatched
    ? Proves<G, Shape, Inner> extends true
      ? S
      : Inner
    : never;

type GenericRun<S> = Run<"generic", S>;

type RunOf<G, S, Others> =
  IsConcrete<G, S> extends false ? GenericRun<Unspread<G, S>> : Others extends [] ? Unknown[0] : Open;

type ConcreteAxes<G, S> = 0 extends 1 & S
  ? Unknown
  : S extends readonly unknown[]
    ? typeof SOURCE extends keyof S
      ? S extends { readonly [SOURCE]?: infer Source }
        ? [Run<"collapsed", Source>]
        : never
      : IsAtHand<S> extends true
        ? [Run<"generic", S>]
        : number extends S["length"]
          ? Peeled<G, S, [], []>
          : true extends IsUnion<S["length"]>
            ? Unknown
            : { -readonly [K in keyof S]: Size<G, S[K]> }
    : Unknown;

/** The entries of the shape `S`. A union of shapes gives a union of lists. */
export type Axes<G, S> = IsConcrete<G, S> extends true ? ConcreteAxes<G, S> : Peeled<G, S, [], []>;

type Written<E, Out extends Entries = []> = E extends [infer First, ...infer Rest]
  ? First extends Run
    ? First extends { shape: infer S extends Shape } | { shape: unknown }
      ? Written<Rest, [...Out, ...S]>
      : never
    : Written<Rest, [...Out, SizeOf<First>]>
  : Out;

/** The size that an entry stands for. */
export type SizeOf<Entry> = Entry extends Sym<infer N> ? N : Entry;

/** The shape that entries stand for. */
export type ShapeOf<E> = E extends number[]
  ? [...E]
  : E extends [Run<"generic", infer S>]
    ? S
    : E extends [Run<"collapsed", infer S>]
      ? Collapsed<S>
      : IsBare<E> extends true
        ? Shape
        : Written<E>;

/** Whether entries make a bare shape. What is collapsed can be named only on its own. */
export type IsBare<E> = E extends [Run<"collapsed">]
  ? false
  : E extends (infer Entry)[]
    ? [Extract<Entry, Run<"bare" | "collapsed">>] extends [never]
      ? false
      : true
    : false;

/** Whether the number of axes is known. */
export type IsRanked<E> = E extends (number | Sym)[] ? true : false;

/** As many axes, all of unknown size. */
export type Blurred<E> = E extends (number | Sym)[] ? { [K in keyof E]: number } : Unknown;

/** The entry that two entries which must be equal come to, or `null` where they differ. */
export type Unified<A, B> = number extends A
  ? number
  : number extends B
    ? number
    : A extends Sym<infer X>
      ? Compatible<A, X, SizeOf<B>, B>
      : B extends Sym<infer Y>
        ? Compatible<B, Y, A, A>
        : A extends B
          ? A
          : null;

/** A generic size matches itself and what it is constrained to. A name matches only itself. */
type Compatible<A, X, Y, B> =
  Proves<A, X, Y> extends true ? B : B extends Sym ? (Proves<A, Y, X> extends true ? A : null) : null;

/** Whether two entries are certainly the same named size, generic size or generic shape. */
export type IsSameSymbol<A, B> = A extends Sym | Run<"generic"> ? (B extends unknown ? Same<A, A, B> : never) : false;

/** An entry as an error message prints it. */
export type ShowSize<Entry> = number extends Entry
  ? "?"
  : Entry extends number
    ? `${Entry}`
    : Entry extends Sym<unknown, infer Name extends string>
      ? Name
      : "...";

type Listed<E> = E extends [infer First, ...infer Rest]
  ? Rest extends []
    ? ShowSize<First>
    : `${ShowSize<First>}, ${Listed<Rest>}`
  : "";

/** Entries as an error message prints them. */
export type Show<E> = `[${Listed<E>}]`;
