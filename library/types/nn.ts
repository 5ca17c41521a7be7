/** The types of normalising, of losses and of attention. */
import type { AxesOf, KindOf, Numbers, Option } from "../../core/types/arguments.js";
import type { Entries, Run, Show, ShowSize, Unified, Unknown } from "../../core/types/axes.js";
import type { BroadcastAll, Equated } from "../../core/types/broadcast.js";
import type { Indexable, MeetAll, Promoted } from "../../core/types/dtypes.js";
import type { AtLeast, Concatenated, Positions } from "../../core/types/positions.js";
import type { Proves } from "../../core/types/proof.js";
import type { After, Fault, Verdict } from "../../core/types/verdict.js";
import type { AsStack, Stack } from "./linalg.js";

type HasAxes<E, List> = List extends Entries ? After<Positions<E, List>, E> : AtLeast<E, 1>;

export type Normalised<G, Caller extends string, X, O> = Verdict<
  Caller,
  HasAxes<AxesOf<G, X>, Numbers<G, Option<G, O, "axis">>>,
  Promoted<"float", KindOf<G, X>>
>;

type Rows<Logits, Labels> = Logits extends [...infer Rest, infer Classes]
  ? Classes extends Run
    ? Labels
    : Equated<Rest, Labels> extends null
      ? Fault<`labels of shape ${Show<Labels>} do not fit logits of shape ${Show<Logits>}`>
      : Rest
  : AtLeast<Logits, 1>;

export type CrossEntropy<G, X, Y> = Verdict<
  "nn.crossEntropy",
  Proves<G, Y, readonly number[]> extends true
    ? Rows<AxesOf<G, X>, [number]>
    : After<Indexable<KindOf<G, Y>>, Rows<AxesOf<G, X>, AxesOf<G, Y>>>,
  Promoted<"float", KindOf<G, X>>
>;

type Attended<Q, K, V> = [Q, K, V] extends [
  Stack<infer OfQ, infer Queries, infer Asked>,
  Stack<infer OfK, infer Keys, infer Offered>,
  Stack<infer OfV, infer Values, infer Features>,
]
  ? Unified<Asked, Offered> extends null
    ? Fault<`queries have ${ShowSize<Asked>} features and keys ${ShowSize<Offered>}`>
    : Unified<Keys, Values> extends null
      ? Fault<`there are ${ShowSize<Keys>} keys and ${ShowSize<Values>} values`>
      : Concatenated<BroadcastAll<[OfQ, OfK, OfV]>, [Queries, Features]>
  : After<Q, After<K, After<V, Unknown>>>;

export type Attention<G, Q, K, V> = Verdict<
  "nn.attention",
  Attended<AsStack<AxesOf<G, Q>>, AsStack<AxesOf<G, K>>, AsStack<AxesOf<G, V>>>,
  Promoted<"float", MeetAll<[KindOf<G, Q>, KindOf<G, K>, KindOf<G, V>]>>
>;
