/** The types of `assertShape`. */
import type { Axes, Known, Run, Show } from "./axes.js";
import type { Equated } from "./broadcast.js";
import type { Is, Sealed } from "./proof.js";
import type { Fault, Joined } from "./verdict.js";

/** The shape that `assertShape` narrows to. */
export type Asserted<G, S> = Sealed<Joined<Axes<G, S>>, G>;

type Literals<E> = { [I in keyof E]: E[I] extends Run ? E[I] : Known<E[I]> };

/** A fault where literal sizes, or the number of axes, keep the entries `Own` from being `Wanted`. */
export type Mismatch<Own, Wanted> = Own extends unknown
  ? Is<Equated<Literals<Own>, Literals<Wanted>>, null> extends true
    ? Fault<`assertShape: expected shape ${Show<Wanted>}, got ${Show<Own>}`>
    : null
  : never;

export type Assertable<G, Own, S> = Mismatch<Axes<G, Own>, Axes<G, S>>;
