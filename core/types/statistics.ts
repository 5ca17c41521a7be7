/** The types of quantiles and covariances. */
import type { AxesOf, Flag, KindBeside, KindOf, Numbers, Option } from "./arguments.js";
import type { IsRanked, Known, Show, Unknown } from "./axes.js";
import type { DataAxes } from "./data.js";
import type { Promoted } from "./dtypes.js";
import type { Concatenated, Plus } from "./positions.js";
import type { Concrete, Proves } from "./proof.js";
import type { Reduced } from "./reduce.js";
import type { Fault, Verdict } from "./verdict.js";

export type Quantile<G, X, Q, O> = Verdict<
  "quantile",
  Concatenated<DataAxes<G, Q>, Reduced<AxesOf<G, X>, Numbers<G, Option<G, O, "axis">>, Flag<G, O, "keepDims">>>,
  Promoted<"float", KindOf<G, X>>
>;

/** The entry for the number of variables. */
type Variables<E, ByRow> =
  IsRanked<E> extends false
    ? number
    : E extends [] | [unknown]
      ? 1
      : E extends [infer Rows, infer Columns]
        ? ByRow extends false
          ? Columns
          : Rows
        : Fault<`needs a vector or a matrix, got shape ${Show<E>}`>;

/** One variable gives a scalar, so a number of them that is not known leaves the rank open. */
type Square<N> = N extends 1 ? [] : number extends Known<N> ? Unknown : [N, N];
type Paired<M, N> = M extends Fault ? M : N extends Fault ? N : N extends 0 ? Square<M> : [Plus<M, N>, Plus<M, N>];

type Counted<G, X, Y, ByRow> = Paired<
  Variables<AxesOf<G, X>, ByRow>,
  Proves<G, Y, undefined> extends true ? 0 : Variables<AxesOf<G, Y>, ByRow>
>;

export type Covariance<G, Caller extends string, X, O> = Verdict<
  Caller,
  Counted<G, X, Option<G, O, "y">, Concrete<G, Option<G, O, "rowvar">, boolean>>,
  Promoted<"float", KindBeside<G, KindOf<G, X>, Option<G, O, "y">>>
>;
