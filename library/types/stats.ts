/** The types of densities and distribution functions. */
import type { AxesOf, EachAxes, EachKind, KindBeside, KindOf, Option } from "../../core/types/arguments.js";
import type { Entries, IsRanked, Run, Show, ShowSize, Unified, Unknown } from "../../core/types/axes.js";
import type { Broadcast, BroadcastAll } from "../../core/types/broadcast.js";
import type { Meet, MeetAll, Promoted } from "../../core/types/dtypes.js";
import type { AtLeast, OneAxis } from "../../core/types/positions.js";
import type { Three } from "../../core/types/proof.js";
import type { After, Fault, Verdict } from "../../core/types/verdict.js";
import type { AsStack, Stack } from "./linalg.js";

/** The verdict on a function of `Operands`, which broadcast with the options `loc` and `scale`. */
export type Pointwise<G, Caller extends string, Operands, O> = Verdict<
  Caller,
  Broadcast<
    Broadcast<BroadcastAll<EachAxes<G, Operands>>, AxesOf<G, Option<G, O, "loc">>>,
    AxesOf<G, Option<G, O, "scale">>
  >,
  Promoted<
    "float",
    KindBeside<G, KindBeside<G, MeetAll<EachKind<G, Operands>>, Option<G, O, "loc">>, Option<G, O, "scale">>
  >
>;

type AfterFirst<E> = E extends [infer First, ...infer Rest] ? (First extends Run ? Unknown : Rest) : AtLeast<E, 1>;

export type Dirichlet<G, X, Alpha> = Verdict<
  "stats.dirichlet.logpdf",
  After<OneAxis<AxesOf<G, Alpha>, "alpha">, AfterFirst<AxesOf<G, X>>>,
  Promoted<"float", Meet<KindOf<G, X>, KindOf<G, Alpha>>>
>;

type Points<E, Cov> = E extends [...infer Batch, infer N]
  ? N extends Run
    ? Unknown
    : Cov extends Stack<infer Own, unknown, infer M>
      ? Unified<N, M> extends null
        ? Fault<`the covariance has ${ShowSize<M>} columns, but the points have ${ShowSize<N>} coordinates`>
        : Broadcast<Batch, Own>
      : After<Cov, Unknown>
  : E extends Entries
    ? Fault<`needs at least 1 axis, got shape ${Show<E>}`>
    : E;

/** The entries of the batch of points `E` under the covariance `Cov`, which may be a scalar. */
export type Gaussian<E, Cov> = Cov extends []
  ? E extends [...infer Batch, unknown]
    ? IsRanked<E> extends true
      ? Batch
      : Unknown
    : E
  : Points<E, AsStack<Cov>>;

export type MultivariateNormal<G, X, Mean, Cov> = Verdict<
  "stats.multivariateNormal.logpdf",
  [AxesOf<G, Mean>, AxesOf<G, Cov>] extends [[], []]
    ? AxesOf<G, X>
    : Gaussian<Broadcast<AxesOf<G, X>, AxesOf<G, Mean>>, AxesOf<G, Cov>>,
  Promoted<"float", MeetAll<Three<KindOf<G, X>, KindOf<G, Mean>, KindOf<G, Cov>>>>
>;
