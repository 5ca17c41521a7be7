/** Broadcasting, and the types of elementwise functions. */
import type { Operand } from "../operand.js";
import type { AxesOf, KindOf } from "./arguments.js";
import type { Entries, IsSameSymbol, Open, Run, Show, Unified, Unknown } from "./axes.js";
import type { Meet, MeetAll, Promoted, Rule } from "./dtypes.js";
import type { Concrete, Three } from "./proof.js";
import type { Checked, Fault, Result, Verdict } from "./verdict.js";

/** Two entries that cannot be broadcast together. */
export interface Clash<A = unknown, B = unknown> {
  clash: [A, B];
}

/** The entry that two entries broadcast to, or `null`. */
export type Stretched<A, B> = A extends 1 ? B : B extends 1 ? A : Unified<A, B>;

type Generic<R> = R extends Run<string, infer S> ? Run<"generic", S> : never;

/** Runs line up only where both come from one generic shape. The whole shape outweighs what is collapsed from it. */
type Aligned<A, B> =
  A | B extends Run<"generic" | "collapsed">
    ? IsSameSymbol<Generic<A>, Generic<B>> extends true
      ? A extends Run<"generic">
        ? A
        : B
      : null
    : null;

/** The entries that `A` and `B` broadcast to, or the `Clash`. */
export type Joint<A, B, Out extends Entries = []> = A extends [...infer RestA, infer LastA]
  ? B extends [...infer RestB, infer LastB]
    ? [Extract<LastA | LastB, Run>] extends [never]
      ? Stretched<LastA, LastB> extends infer Entry
        ? Entry extends null
          ? Clash<LastA, LastB>
          : Joint<RestA, RestB, [Entry, ...Out]>
        : never
      : Aligned<LastA, LastB> extends infer Shared extends Run
        ? Joint<RestA, RestB, [Shared, ...Out]>
        : Out extends []
          ? Unknown
          : [Open, ...Out]
    : [...RestA, LastA, ...Out]
  : B extends Entries
    ? [...B, ...Out]
    : never;

/** NumPy's broadcasting rule. A fault in `A` passes through, so that calls can be chained. */
export type Broadcast<A, B> = A extends Entries
  ? B extends Entries
    ? Joint<A, B> extends infer E
      ? E extends Clash
        ? Fault<`shapes ${Show<A>} and ${Show<B>} do not broadcast`>
        : E
      : never
    : B
  : A;

export type BroadcastAll<List, Out = []> = List extends [infer First, ...infer Rest]
  ? BroadcastAll<Rest, Broadcast<Out, First>>
  : Out;

type Reaches<From, To> = From extends [...infer RestFrom, infer A]
  ? A extends Run
    ? true
    : To extends [...infer RestTo, infer B]
      ? B extends Run
        ? true
        : (A extends 1 ? B : Unified<A, B>) extends null
          ? false
          : Reaches<RestFrom, RestTo>
      : false
  : true;

/** `To`, unless `From` cannot be broadcast to it. */
export type BroadcastTo<From, To> = To extends Entries
  ? From extends unknown
    ? Reaches<From, To> extends true
      ? To
      : Fault<`cannot broadcast ${Show<From>} to ${Show<To>}`>
    : never
  : To;

/** The entries that two shapes which must be equal come to, or `null` where they differ. */
export type Equated<A, B, Out extends Entries = []> = A extends [infer FirstA, ...infer RestA]
  ? B extends [infer FirstB, ...infer RestB]
    ? [Extract<FirstA | FirstB, Run>] extends [never]
      ? Unified<FirstA, FirstB> extends infer Entry
        ? Entry extends null
          ? null
          : Equated<RestA, RestB, [...Out, Entry]>
        : never
      : IsSameSymbol<FirstA, FirstB> extends true
        ? Equated<RestA, RestB, [...Out, FirstA]>
        : Unknown
    : A extends Run[]
      ? Unknown
      : null
  : B extends []
    ? Out
    : B extends Run[]
      ? Unknown
      : null;

/** The verdict on a function that keeps the shape of its one operand. */
export type Mapped<G, Caller extends string, R extends Rule, X> = Verdict<
  Caller,
  AxesOf<G, X>,
  Promoted<R, KindOf<G, X>>
>;

/** Logical functions test each operand on its own, so any two dtypes will do. */
export type PairRule = Rule | "logical";

export type Paired<G, Caller extends string, R extends PairRule, A, B> = Verdict<
  Caller,
  Broadcast<AxesOf<G, A>, AxesOf<G, B>>,
  R extends Rule ? Promoted<R, Meet<KindOf<G, A>, KindOf<G, B>>> : "bool"
>;

/** An elementwise function of one array. */
export type Unary<R extends Rule, Caller extends string = string> = <X extends Operand, G = unknown>(
  x: Checked<X, Mapped<G, Caller, R, X>>,
) => Result<Mapped<NoInfer<G>, Caller, R, X>>;

/** An elementwise function of two arrays. */
export type Binary<R extends PairRule, Caller extends string> = <A extends Operand, B extends Operand, G = unknown>(
  a: A,
  b: Checked<B, Paired<G, Caller, R, A, B>>,
) => Result<Paired<G, Caller, R, A, B>>;

export type Where<G, C, A, B> = Verdict<
  "where",
  BroadcastAll<Three<AxesOf<G, C>, AxesOf<G, A>, AxesOf<G, B>>>,
  Promoted<"strong", Meet<KindOf<G, A>, KindOf<G, B>>>
>;

/** A bound of `null` changes nothing, and nor does the operand itself in its place. */
type BoundKind<G, X, Bound> =
  Concrete<G, Bound, unknown> extends infer B
    ? unknown extends B
      ? KindOf<G, Bound>
      : B extends null
        ? KindOf<G, X>
        : KindOf<G, B>
    : never;

export type Clip<G, X, Lo, Hi> = Verdict<
  "clip",
  BroadcastAll<Three<AxesOf<G, X>, AxesOf<G, Lo>, AxesOf<G, Hi>>>,
  Promoted<"ordered", MeetAll<Three<KindOf<G, X>, BoundKind<G, X, Lo>, BoundKind<G, X, Hi>>>>
>;
