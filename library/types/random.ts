/** The types of random draws. */
import type { AxesOf, AxisOption, EachAxes, EachKind, KindOf, Option, Sizes } from "../../core/types/arguments.js";
import type { Run, Unknown } from "../../core/types/axes.js";
import type { BroadcastAll, BroadcastTo } from "../../core/types/broadcast.js";
import type { KindOption } from "../../core/types/create.js";
import type { MeetAll, Promoted } from "../../core/types/dtypes.js";
import type { TakenAt } from "../../core/types/gather.js";
import type { AtLeast, Concatenated, Counts, Position } from "../../core/types/positions.js";
import type { Reduced } from "../../core/types/reduce.js";
import type { Fault, Verdict } from "../../core/types/verdict.js";
import type { Gaussian } from "./stats.js";

export type Drawn<G, Caller extends string, S, K> = Verdict<Caller, Counts<Sizes<G, S>>, K>;

/** The entries `Wanted`, to which a parameter's `Own` must broadcast, or its own where none are wanted. */
type Spread<Own, Wanted> = Own extends Fault ? Own : Wanted extends null ? Own : BroadcastTo<Own, Counts<Wanted>>;

export type Bernoulli<G, P, S> = Verdict<"random.bernoulli", Spread<AxesOf<G, P>, Sizes<G, S>>, "bool">;

export type Categorical<G, X, O> = Verdict<
  "random.categorical",
  Spread<Reduced<AxesOf<G, X>, [AxisOption<G, O, -1>], false>, Sizes<G, Option<G, O, "shape">>>,
  "int32"
>;

/** A draw has the precision of its parameters, and at least float32's. */
type Precision<K> = K extends Fault ? K : K extends "float16" | "bfloat16" ? "float32" : Promoted<"float", K>;
type DrawnKind<G, Parameters, O> = KindOption<G, O, Precision<Promoted<"strong", MeetAll<EachKind<G, Parameters>>>>>;

export type Parametrised<G, Caller extends string, Parameters, S, O> = Verdict<
  Caller,
  Spread<BroadcastAll<EachAxes<G, Parameters>>, Sizes<G, S>>,
  DrawnKind<G, Parameters, O>
>;

export type Counted<G, Mean, S> = Verdict<"random.poisson", Spread<AxesOf<G, Mean>, Sizes<G, S>>, "int32">;

type Front<E> = E extends [...infer Rest, infer Last] ? (Last extends Run ? Unknown : Rest) : AtLeast<E, 1>;
type End<E> = E extends [...unknown[], infer Last] ? (Last extends Run ? [number] : [Last]) : [];

export type Shares<G, Alpha, S, O> = Verdict<
  "random.dirichlet",
  Concatenated<Spread<Front<AxesOf<G, Alpha>>, Sizes<G, S>>, End<AxesOf<G, Alpha>>>,
  DrawnKind<G, [Alpha], O>
>;

export type NormalVectors<G, Mean, Cov, S, O> = Verdict<
  "random.multivariateNormal",
  Concatenated<Spread<Gaussian<AxesOf<G, Mean>, AxesOf<G, Cov>>, Sizes<G, S>>, End<AxesOf<G, Mean>>>,
  DrawnKind<G, [Mean, Cov], O>
>;

type Chosen<E, Axis, Drawn> = E extends []
  ? Drawn
  : Position<E, Axis> extends infer P
    ? P extends number
      ? TakenAt<E, P, Drawn>
      : P
    : never;
type ChosenKind<E, K> = E extends [] ? "int32" : K;

export type Choice<G, From, S, O> = Verdict<
  "random.choice",
  Chosen<AxesOf<G, From>, AxisOption<G, O, 0>, Counts<Sizes<G, S>>>,
  ChosenKind<AxesOf<G, From>, KindOf<G, From>>
>;
