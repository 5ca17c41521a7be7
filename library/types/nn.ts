/** The types of normalising, of losses and of attention. */
import type { AxesOf, AxisOption, KindBeside, KindOf, Numbers, Option } from "../../core/types/arguments.js";
import type { Divide } from "../../core/types/arithmetic.js";
import type { Entries, Known, Run, Show, ShowSize, Unified, Unknown } from "../../core/types/axes.js";
import type { BroadcastAll, Equated } from "../../core/types/broadcast.js";
import type { Indexable, Meet, MeetAll, Promoted } from "../../core/types/dtypes.js";
import type { Resized } from "../../core/types/join.js";
import type { AtLeast, Concatenated, EntryAt, Position, Positions } from "../../core/types/positions.js";
import type { Proves } from "../../core/types/proof.js";
import type { After, Fault, Verdict } from "../../core/types/verdict.js";
import type { AsStack, Stack } from "./linalg.js";

type HasAxes<E, List> = List extends Entries ? After<Positions<E, List>, E> : AtLeast<E, 1>;

export type Normalised<G, Caller extends string, X, O> = Verdict<
  Caller,
  HasAxes<AxesOf<G, X>, Numbers<G, Option<G, O, "axis">>>,
  Promoted<"float", KindOf<G, X>>
>;

export type BatchNormalised<G, X, O> = Verdict<
  "nn.batchNorm",
  HasAxes<AxesOf<G, X>, Numbers<G, Option<G, O, "axis">>>,
  Promoted<"float", KindBeside<G, KindBeside<G, KindOf<G, X>, Option<G, O, "mean">>, Option<G, O, "variance">>>
>;

type HalvedAt<E, P, Extent> =
  Divide<Extent, 2> extends [infer Half, infer Left]
    ? 0 extends Left
      ? Resized<E, P, Half>
      : Fault<`size ${Extent & number} does not divide into 2 equal parts`>
    : never;
type Halved<E, P> = P extends number ? HalvedAt<E, P, Known<EntryAt<E, P>>> : P;
type HalvedAlong<E, Axis> = E extends unknown ? Halved<E, Position<E, Axis>> : never;

export type Glu<G, X, O> = Verdict<
  "nn.glu",
  HalvedAlong<AxesOf<G, X>, AxisOption<G, O, -1>>,
  Promoted<"float", KindOf<G, X>>
>;

type Rows<Logits, Labels> = Logits extends [...infer Rest, infer Classes]
  ? Classes extends Run
    ? Labels
    : Equated<Rest, Labels> extends null
      ? Fault<`labels of shape ${Show<Labels>} do not fit logits of shape ${Show<Logits>}`>
      : Rest
  : AtLeast<Logits, 1>;

type SoftRows<Logits, Labels> = Logits extends [...infer Rest, infer Classes]
  ? Equated<Logits, Labels> extends null
    ? null
    : Classes extends Run
      ? Unknown
      : Rest
  : null;

/** Float labels are probabilities, and those of an unknown dtype are taken for class numbers unless only probabilities fit. */
type Labelled<Logits, Labels, K, Hard = After<Indexable<K>, Rows<Logits, Labels>>> = [Hard] extends [Fault]
  ? [K] extends ["int32" | "uint32" | "bool" | "plainInteger"]
    ? Hard
    : SoftRows<Logits, Labels> extends infer Soft extends Entries
      ? Soft
      : Hard
  : Hard;

type WithChances<K, Labels> = [Labels] extends ["float32" | "float64"] ? Meet<K, Labels> : K;

export type CrossEntropy<G, X, Y> = Verdict<
  "nn.crossEntropy",
  Proves<G, Y, readonly number[]> extends true
    ? Rows<AxesOf<G, X>, [number]>
    : Labelled<AxesOf<G, X>, AxesOf<G, Y>, KindOf<G, Y>>,
  Promoted<"float", WithChances<KindOf<G, X>, KindOf<G, Y>>>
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
