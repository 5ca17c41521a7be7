/** The types of products of vectors, of blocks and of polynomials. */
import type { AxesOf, AxisOption, KindOf, Option } from "./arguments.js";
import type { Add, Less, Subtract } from "./arithmetic.js";
import type { Entries, Known, Run, Show, ShowSize, Unified, Unknown } from "./axes.js";
import type { Broadcast } from "./broadcast.js";
import type { Matching } from "./contract.js";
import type { Meet, Promoted, Rule } from "./dtypes.js";
import type { Tiled } from "./extend.js";
import type { Grown } from "./layout.js";
import type { AtLeast, Concatenated, Count, EntryAt, OneAxis, Position, Replaced } from "./positions.js";
import type { Concrete } from "./proof.js";
import type { After, Fault, Verdict } from "./verdict.js";

type Product<G, Caller extends string, R extends Rule, A, B, E> = Verdict<
  Caller,
  E,
  Promoted<R, Meet<KindOf<G, A>, KindOf<G, B>>>
>;

type OverLast<A, B> = A extends [...infer RestA, infer M]
  ? B extends [...infer RestB, infer N]
    ? [Extract<M | N, Run>] extends [never]
      ? After<Matching<M, N>, Concatenated<RestA, RestB>>
      : Unknown
    : A
  : B;

export type Inner<G, A, B> = Product<G, "inner", "same", A, B, OverLast<AxesOf<G, A>, AxesOf<G, B>>>;

type SameSize<M, N> = Unified<M, N> extends null ? Fault<`sizes ${ShowSize<M>} and ${ShowSize<N>} differ`> : [];

export type Vdot<G, A, B> = Product<
  G,
  "vdot",
  "same",
  A,
  B,
  SameSize<Known<Count<AxesOf<G, A>>>, Known<Count<AxesOf<G, B>>>>
>;

export type Kron<G, A, B> = Product<G, "kron", "same", A, B, Tiled<AxesOf<G, A>, AxesOf<G, B>>>;

/** `[components, the other entries]` of vectors along the axis at position `P`. */
type Vectors<E, P> = P extends number
  ? number extends P
    ? [number, Unknown]
    : [Extract<2 | 3, Known<EntryAt<E, P>>>] extends [never]
      ? Fault<`needs vectors of 2 or 3 components, got ${Known<EntryAt<E, P>>} along axis ${P} of shape ${Show<E>}`>
      : [Known<EntryAt<E, P>>, Replaced<E, P, []>]
  : P;

type VectorsAlong<E, Axis> = E extends unknown ? Vectors<E, Position<E, Axis>> : never;

type Crossed<A, B, Axis> = A extends [infer M, infer RestA]
  ? B extends [infer N, infer RestB]
    ? [M, N] extends [2, 2]
      ? Broadcast<RestA, RestB>
      : [M, N] extends [3, unknown] | [unknown, 3]
        ? Grown<Broadcast<RestA, RestB>, [Axis], 3>
        : Unknown
    : B
  : A;

type CrossedAlong<A, B, Axis> = Crossed<VectorsAlong<A, Axis>, VectorsAlong<B, Axis>, Axis>;

export type Cross<G, A, B, O> = Product<
  G,
  "cross",
  "counting",
  A,
  B,
  CrossedAlong<AxesOf<G, A>, AxesOf<G, B>, AxisOption<G, O, -1>>
>;

type Overlaps<Short, Long, Mode> = Mode extends "full"
  ? Subtract<Add<Long, Short>, 1>
  : Mode extends "same"
    ? Long
    : Subtract<Add<Long, 1>, Short>;

type Slid<A, B, Mode> = A extends [infer M]
  ? B extends [infer N]
    ? [Less<Known<M>, Known<N>> extends true ? Overlaps<Known<M>, Known<N>, Mode> : Overlaps<Known<N>, Known<M>, Mode>]
    : B
  : A;

type ModeOr<Mode, Caller> = Mode extends string ? Mode : Caller extends "convolve" ? "full" : "valid";

export type Convolve<G, Caller extends string, A, B, O> = Product<
  G,
  Caller,
  "float",
  A,
  B,
  Slid<
    OneAxis<AxesOf<G, A>, "each argument">,
    OneAxis<AxesOf<G, B>, "each argument">,
    ModeOr<Concrete<G, Option<G, O, "mode">, "full" | "valid">, Caller>
  >
>;

type Evaluated<P, X> = P extends [infer First, ...infer Rest extends Entries]
  ? First extends Run
    ? Unknown
    : Broadcast<Rest, X>
  : AtLeast<P, 1>;

export type Polyval<G, P, X> = Product<G, "polyval", "float", P, X, Evaluated<AxesOf<G, P>, AxesOf<G, X>>>;
