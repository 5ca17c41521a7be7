/** The types of random draws. */
import type { AxesOf, AxisOption, Option, Sizes } from "../../core/types/arguments.js";
import type { BroadcastTo } from "../../core/types/broadcast.js";
import type { Counts } from "../../core/types/positions.js";
import type { Reduced } from "../../core/types/reduce.js";
import type { Fault, Verdict } from "../../core/types/verdict.js";

export type Drawn<G, Caller extends string, S, K> = Verdict<Caller, Counts<Sizes<G, S>>, K>;

/** The entries `Wanted`, to which a parameter's `Own` must broadcast, or its own where none are wanted. */
type Spread<Own, Wanted> = Own extends Fault ? Own : Wanted extends null ? Own : BroadcastTo<Own, Counts<Wanted>>;

export type Bernoulli<G, P, S> = Verdict<"random.bernoulli", Spread<AxesOf<G, P>, Sizes<G, S>>, "bool">;

export type Categorical<G, X, O> = Verdict<
  "random.categorical",
  Spread<Reduced<AxesOf<G, X>, [AxisOption<G, O, -1>], false>, Sizes<G, Option<G, O, "shape">>>,
  "int32"
>;
