/** The types of functions whose result's size depends on the data. It is `number` unless an option gives it. */
import type { AxesOf, AxisOption, Flag, KindOf, NumberOption, Option } from "./arguments.js";
import type { Entries, IsRanked } from "./axes.js";
import type { Promoted } from "./dtypes.js";
import type { IndexAxes } from "./gather.js";
import type { Resized } from "./join.js";
import type { Laid } from "./layout.js";
import type { AtLeast, Counts, OneAxis, Position } from "./positions.js";
import type { One, Proves, Sealed } from "./proof.js";
import type { After, ArrayOf, Blamed, Fault, Result, Verdict } from "./verdict.js";

type Sized<G, O, Name extends string = "size"> = Counts<One<NumberOption<G, O, Name, number>>, Name>;

type ForEachAxis<E, Size> = E extends Entries
  ? Size extends Fault
    ? Size
    : IsRanked<E> extends true
      ? { [I in keyof E]: ArrayOf<Size, "int32"> }
      : ArrayOf<Size, "int32">[]
  : E;

export type Nonzero<G, X, O> = Blamed<"nonzero", ForEachAxis<AtLeast<AxesOf<G, X>, 1>, Sized<G, O>>>;

type Compressed<E, Axis, Size> = Size extends [infer N]
  ? Axis extends null
    ? [N]
    : E extends unknown
      ? Resized<E, Position<E, Axis>, N>
      : never
  : Size;

export type Compress<G, Mask, X, O> = Laid<
  G,
  "compress",
  X,
  After<OneAxis<AxesOf<G, Mask>, "the mask">, Compressed<AxesOf<G, X>, AxisOption<G, O, null>, Sized<G, O>>>
>;

type If<Wanted, Item> = Wanted extends true ? [Item] : [];
type Listed<Values, A, B, C> = A extends Entries
  ? B extends Entries
    ? C extends Entries
      ? [...A, ...B, ...C] extends []
        ? Values
        : [Values, ...A, ...B, ...C]
      : never
    : never
  : never;

type Tally<G, O> = Result<Verdict<"unique", Sized<G, O>, "int32">>;

export type Unique<G, X, O> = Sealed<
  Listed<
    Result<Laid<G, "unique", X, Sized<G, O>>>,
    If<Flag<G, O, "returnIndex">, Tally<G, O>>,
    If<Flag<G, O, "returnInverse">, ArrayOf<AxesOf<G, X>, "int32">>,
    If<Flag<G, O, "returnCounts">, Tally<G, O>>
  >,
  G
>;

type Weighted<G, Weights> =
  Proves<G, Weights, undefined> extends true ? "int32" : Promoted<"counting", KindOf<G, Weights>>;

export type Bincount<G, Ids, O> = Verdict<
  "bincount",
  After<OneAxis<IndexAxes<G, Ids>, "the ids">, Sized<G, O, "length">>,
  Weighted<G, Option<G, O, "weights">>
>;
