/** The types of products that sum over axes. */
import type { Less } from "./arithmetic.js";
import type { AxesOf, Json, KindOf, Numbers, Option } from "./arguments.js";
import type { Entries, IsRanked, Literal, Run, Show, ShowSize, Unified, Unknown } from "./axes.js";
import type { Broadcast } from "./broadcast.js";
import type { Meet, Promoted } from "./dtypes.js";
import type { Concatenated, Count, Counts, EntryAt, Longest, Positions, Replaced } from "./positions.js";
import type { Concrete, One, Two, Lazy } from "./proof.js";
import type { After, Fault, Verdict } from "./verdict.js";

type Product<G, Caller extends string, A, B, E> = Verdict<
  Caller,
  E,
  Promoted<"same", Meet<KindOf<G, A>, KindOf<G, B>>>
>;

export type Matching<M, N> =
  Unified<M, N> extends null ? Fault<`inner dimensions ${ShowSize<M>} and ${ShowSize<N>} differ`> : null;

/** A right-hand factor as `[batch, inner, columns]`, or `null` where a run hides its inner axis. */
type Right<B> = B extends [infer K]
  ? K extends Run
    ? null
    : [[], K, []]
  : B extends [...infer Batch, infer K, infer N]
    ? [Extract<K | N, Run>] extends [never]
      ? [Batch, K, [N]]
      : null
    : null;

/** The entries before the columns. Against one matrix they stay as they are, even if they end in a run. */
type Leading<Rest, Batch> = Batch extends []
  ? Rest
  : Rest extends [...infer Own, infer M]
    ? M extends Run
      ? Unknown
      : Concatenated<Broadcast<Own, Batch>, [M]>
    : Batch;

/** `matmul` broadcasts the batch axes, and `dot` keeps those of both sides. */
type Multiplied<A, B, Broadcasts> = A extends [...infer Rest, infer K]
  ? K extends Run
    ? Unknown
    : Right<B> extends [infer Batch, infer J, infer Columns]
      ? After<
          Matching<K, J>,
          Concatenated<Broadcasts extends true ? Leading<Rest, Batch> : Concatenated<Rest, Batch>, Columns>
        >
      : Unknown
  : never;

type MatrixProduct<A, B> = A extends unknown
  ? B extends unknown
    ? [] extends A | B
      ? Fault<`needs at least 1 axis on each side, got shapes ${Show<A>} and ${Show<B>}`>
      : Multiplied<A, B, true>
    : never
  : never;

type DotProduct<A, B> = A extends [] ? B : B extends [] ? A : Multiplied<A, B, false>;

export type Matmul<G, A, B> = Product<G, "matmul", A, B, MatrixProduct<AxesOf<G, A>, AxesOf<G, B>>>;
export type Dot<G, A, B> = Product<G, "dot", A, B, DotProduct<AxesOf<G, A>, AxesOf<G, B>>>;
export type Outer<G, A, B> = Product<G, "outer", A, B, Two<Count<AxesOf<G, A>>, Count<AxesOf<G, B>>>>;

type InnerEach<A, B, P, Q> = [P, Q] extends [[infer I, ...infer OtherP], [infer J, ...infer OtherQ]]
  ? After<Matching<EntryAt<A, I>, EntryAt<B, J>>, InnerEach<A, B, OtherP, OtherQ>>
  : null;

type Summed<A, B, P, Q, Misfit> = P extends number[]
  ? Q extends number[]
    ? number extends P["length"] | Q["length"]
      ? Unknown
      : P["length"] extends Q["length"]
        ? After<InnerEach<A, B, P, Q>, Concatenated<Replaced<A, P[number], []>, Replaced<B, Q[number], []>>>
        : Misfit
    : Q
  : P;

/** `[0, ..., N - 1]`. */
type First<N, Out extends Entries = []> = Out["length"] extends N | Longest ? Out : First<N, [...Out, Out["length"]]>;

/** `[-N, ..., -1]`. */
type Last<N, Out extends Entries = []> = Out["length"] extends N | Longest
  ? Out
  : `-${[...Out, 0]["length"] & number}` extends `${infer Axis extends number}`
    ? Last<N, [Axis, ...Out]>
    : never;

type Lacks<E, N> = E extends Entries
  ? [IsRanked<E>, Less<E["length"], N>] extends [true, true]
    ? true
    : false
  : never;

type Misfit<
  A,
  B,
  Axes extends string,
> = Fault<`axes ${Axes} do not pair up the axes of shapes ${Show<A>} and ${Show<B>}`>;

type SummedLast<A, B, N> = N extends [infer Many extends number]
  ? number extends Many
    ? Unknown
    : true extends Lacks<A, Many> | Lacks<B, Many>
      ? Misfit<A, B, `${Many}`>
      : Summed<A, B, Positions<A, Last<Many>>, Positions<B, First<Many>>, never>
  : N;

type Tensordotted<G, A, B, Axes> = A extends unknown
  ? B extends unknown
    ? Axes extends readonly [infer OfA, infer OfB]
      ? Summed<A, B, Positions<A, Numbers<G, OfA>>, Positions<B, Numbers<G, OfB>>, Misfit<A, B, Json<G, Axes>>>
      : SummedLast<A, B, Counts<One<Axes extends number ? Literal<G, Axes> : 2>, "axes">>
    : never
  : never;

interface Contracting<in out G, in out A, in out B, in out O> {
  value: Tensordotted<G, AxesOf<G, A>, AxesOf<G, B>, Concrete<G, Option<G, O, "axes">, number>>;
}

export type Tensordot<G, A, B, O> = Product<G, "tensordot", A, B, Lazy<G, Contracting<G, A, B, O>>>;
