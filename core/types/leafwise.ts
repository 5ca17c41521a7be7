/** The types of the `tree` namespace. */
import type { NDArray } from "../ndarray.js";
import type { TreeDef } from "../tree.js";
import type { Differences } from "./agree.js";
import type { AnyArray, AxesOf, KindOf } from "./arguments.js";
import type { IsLeafShape, LeafShape, Run, Unknown } from "./axes.js";
import type { Concrete, Is, IsUnion, Proves, Same, Sealed } from "./proof.js";
import type { LeafRule, Leaves, MapLeaves, Unchanged } from "./tree.js";
import type { ArrayOf } from "./verdict.js";

/** Arrays of several types become one array with the entries `E`. Other leaves stay as they are. */
type Merged<G, All, E, Arrays = Extract<All, AnyArray>> = [All] extends [never]
  ? NDArray
  : Widened<Exclude<All, AnyArray>> | (true extends IsUnion<Arrays> ? ArrayOf<E, KindOf<G, Arrays>> : Arrays);

type Widened<X> = X extends number ? number : X extends boolean ? boolean : X;

/** The type of any leaf of `T`. */
export type AnyLeaf<G, T> = Sealed<Merged<G, Leaves<G, T>, Unknown>, G>;

type AtHand<G, T> = Merged<G, Leaves<G, T>, [Run<"generic", LeafShape>]>;

/** What `tree.map` passes to its function. Trees with the shapes of the first share its `LeafShape`. */
export type LeavesAtHand<G, T, Others extends readonly unknown[]> = [
  AtHand<G, T>,
  ...{
    [I in keyof Others]: Is<Differences<G, Shapes<G, T>, Shapes<G, Others[I]>, "">, never> extends true
      ? AtHand<G, Others[I]>
      : AnyLeaf<G, Others[I]>;
  },
];

interface Untyped extends LeafRule {
  result: ArrayOf<AxesOf<this["gate"], this["leaf"]>, "any">;
}
type Shapes<G, T> = MapLeaves<G, T, Untyped>;

/** A function that keeps the shape of the leaf at hand keeps its dtype too, if it gives what it was given. */
type Following<G, X, R, Given> =
  Concrete<G, R, unknown> extends NDArray<infer S, unknown>
    ? IsLeafShape<Concrete<G, S, unknown>> extends true
      ? ArrayOf<AxesOf<G, X>, Same<G, R, Given> extends true ? KindOf<G, X> : KindOf<G, R>>
      : R
    : R;

/** Nothing is known of the leaves of a generic tree, so it is taken to keep its type if they stay bare arrays. */
interface Giving<R, Given> extends LeafRule {
  result: Following<this["gate"], this["leaf"], R, Given>;
  opaque: Proves<this["gate"], AxesOf<this["gate"], R>, Unknown> extends true ? this["leaf"] : unknown;
}

/** The tree `T` with the result `R` of a function at each leaf. */
export type WithLeaves<G, T, R> = Sealed<Unchanged<G, T, MapLeaves<G, T, Giving<R, AtHand<G, T>>>>, G>;

declare const TREE: unique symbol;

/** The structure of a tree of type `T`. */
export type TreeDefOf<T> = TreeDef & { readonly [TREE]?: T };
