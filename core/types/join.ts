/** The types of functions that join arrays or cut them apart. */
import type { Divide, Less, Magnitude } from "./arithmetic.js";
import type { AxesOf, AxisOption, EachAxes, EachKind, Items, KindOf, Numbers } from "./arguments.js";
import type { Blurred, Entries, Known, Show, Size } from "./axes.js";
import type { Equated } from "./broadcast.js";
import type { MeetAll, Promoted } from "./dtypes.js";
import type { Grown } from "./layout.js";
import type { Copies, EntryAt, Longest, Plus, Position, Replaced } from "./positions.js";
import type { Concrete, Is } from "./proof.js";
import type { RangeSize } from "./slice.js";
import type { After, ArrayOf, Blamed, Fault, Verdict } from "./verdict.js";

type Empty = Fault<"needs at least one array, got an empty list">;

export type Joining<G, Caller extends string, List, E> = List extends []
  ? Blamed<Caller, Empty>
  : Verdict<Caller, E, Promoted<"strong", MeetAll<EachKind<G, List>>>>;

/** `Joined` and `Part` with the size at position `P` added up, or `null` where they differ elsewhere. */
type Appended<Joined, Part, P, Q> = [P, Q] extends [number, number]
  ? number extends P | Q
    ? Equated<Blurred<Joined>, Blurred<Part>>
    : Equated<Replaced<Joined, P, [0]>, Replaced<Part, Q, [0]>> extends infer Shared
      ? Shared extends Entries
        ? Is<EntryAt<Shared, P>, 0> extends true
          ? Replaced<Shared, P, [Plus<EntryAt<Joined, P>, EntryAt<Part, Q>>]>
          : Shared
        : null
      : never
  : null;

type Chained<First, Parts, Axis, Joined = First> = Parts extends [infer Part, ...infer Rest]
  ? Part extends unknown
    ? Appended<Joined, Part, Position<Joined, Axis>, Position<Part, Axis>> extends infer Next extends Entries
      ? Chained<First, Rest, Axis, Next>
      : Fault<`shapes ${Show<First>} and ${Show<Part>} differ outside axis ${ShowAxis<Position<First, Axis>>}`>
    : never
  : Joined;

type ShowAxis<P> = number extends P ? "?" : P & number;

/** `E` with the entry `New` for the axis at position `P`, which may be unknown or a fault. */
export type Resized<E, P, New> = P extends number ? (number extends P ? Blurred<E> : Replaced<E, P, [New]>) : P;

export type Concatenation<Parts, Axis> = Axis extends unknown
  ? Parts extends [infer First, ...infer Rest]
    ? First extends unknown
      ? After<Position<First, Axis>, Chained<First, Rest, Axis>>
      : never
    : Parts extends (infer Part)[]
      ? Part extends unknown
        ? Resized<Part, Position<Part, Axis>, number>
        : never
      : never
  : never;

export type Concatenate<G, Xs, O> = Joining<
  G,
  "concatenate",
  Items<G, Xs>,
  Concatenation<EachAxes<G, Items<G, Xs>>, AxisOption<G, O, 0>>
>;

type Common<First, Parts, Shared = First> = Parts extends [infer Part, ...infer Rest]
  ? Part extends unknown
    ? Equated<Shared, Part> extends infer Next extends Entries
      ? Common<First, Rest, Next>
      : Fault<`shapes ${Show<First>} and ${Show<Part>} differ`>
    : never
  : Shared;

type Pile<Parts, Axis> = Parts extends [infer First, ...infer Rest]
  ? First extends unknown
    ? After<Position<First, Axis, [1]>, Grown<Common<First, Rest>, [Axis], Parts["length"]>>
    : never
  : Parts extends (infer Part)[]
    ? Grown<Part, [Axis], number>
    : never;

export type Stack<G, Xs, O> = Joining<G, "stack", Items<G, Xs>, Pile<EachAxes<G, Items<G, Xs>>, AxisOption<G, O, 0>>>;

type Shares<Extent, Parts extends number> = number extends Parts
  ? number[]
  : Parts extends 1
    ? [Extent]
    : (Parts extends 0 ? null : Magnitude<Parts> extends null ? Divide<Known<Extent>, Parts> : null) extends [
          infer Each,
          infer Left,
        ]
      ? 0 extends Left
        ? Less<Longest, Parts> extends true
          ? Each[]
          : Copies<Parts, Each>
        : Uneven<Extent, Parts>
      : Uneven<Extent, Parts>;

type Uneven<
  Extent,
  Parts extends number,
> = Fault<`size ${ShowAxis<Known<Extent>>} does not divide into ${Parts} equal parts`>;

type Between<Extent, Cuts, From = null, Out extends Entries = []> = Cuts extends [infer Cut, ...infer Rest]
  ? Between<Extent, Rest, Cut, [...Out, RangeSize<Extent, From, Cut, 1>]>
  : Cuts extends []
    ? [...Out, RangeSize<Extent, From, null, 1>]
    : number[];

type ConcreteCuts<G, Extent, At> = At extends number
  ? Shares<Extent, Known<Size<G, At>>>
  : Between<Extent, Numbers<G, At>>;

type Pieces<E, P, Extents, K> = Extents extends Entries
  ? { [I in keyof Extents]: ArrayOf<Resized<E, P, Extents[I]>, K> }
  : Extents;

type Cut<G, E, P, At, K> = P extends number
  ? Pieces<E, P, ConcreteCuts<G, number extends P ? number : EntryAt<E, P>, Concrete<G, At, number>>, K>
  : P;

type CutAlong<G, E, Axis, At, K> = E extends unknown ? Cut<G, E, Position<E, Axis>, At, K> : never;

export type Split<G, X, At, O> = Blamed<"split", CutAlong<G, AxesOf<G, X>, AxisOption<G, O, 0>, At, KindOf<G, X>>>;
