/** The types of the `tree` namespace. */
import type { AnyDType } from "../dtype.js";
import type { NDArray } from "../ndarray.js";
import type { Shape } from "../shape.js";
import type { TreeDef } from "../tree.js";
import type { Differences, Pair, Pairs, Unfit } from "./agree.js";
import type { AnyArray, AxesOf, KindOf } from "./arguments.js";
import type { IsAtHand, LeafDType, LeafShape, MarkOf, Run, ShapeOf, Unknown } from "./axes.js";
import type { DTypeFor, Generic } from "./dtypes.js";
import type { Concrete, IsConcrete, IsUnion, Proves, Same, Sealed } from "./proof.js";
import type { Keeping, Leaf, LeafRule, Leaves, MapLeaves, Unchanged } from "./tree.js";
import type { ArrayOf, Blamed, Checked, Fault } from "./verdict.js";

type ArraysIn<G, T> = Extract<Leaves<G, T>, AnyArray>;
type KindsIn<G, T> = KindOf<G, ArraysIn<G, T>>;

/** `IsUnion`, for arrays whose shapes may be generic. */
type IsSeveral<G, X, All = X> = X extends unknown ? (Proves<G, All, X> extends true ? false : true) : never;

/** Arrays of several types become one array with the entries `E` and the kind `K`. Other leaves stay as they are. */
type Merged<G, All, E, K, Arrays = Extract<All, AnyArray>> = [All] extends [never]
  ? NDArray
  : Widened<Exclude<All, AnyArray>> | (true extends IsSeveral<G, Arrays> ? ArrayOf<E, K> : Arrays);

type Widened<X> = X extends number ? number : X extends boolean ? boolean : X;

/** The type of any leaf of `T`. */
export type AnyLeaf<G, T> = Sealed<Merged<G, Leaves<G, T>, Unknown, KindsIn<G, T>>, G>;

/** The kind of the leaf of `T` that is at hand, where they have several, and else `Otherwise`. */
type KindAtHand<T, Kinds, Otherwise> = [IsUnion<Kinds>, Kinds] extends [true, string]
  ? Generic<LeafDType<DTypeFor<Kinds, []>, T, Kinds>>
  : Otherwise;

type AtHand<G, T> = Merged<
  G,
  Leaves<G, T>,
  [Run<"generic", LeafShape<T>>],
  KindAtHand<T, KindsIn<G, T>, KindsIn<G, T>>
>;

type Shaped<G, X> = ShapeOf<AxesOf<G, X>>;

/** What a pair of leaves may not have in common. */
type Unshared<G, P> =
  P extends Pair<infer A, infer B>
    ? | (Proves<G, Shaped<G, B>, Readonly<Shaped<G, A>>> extends true ? never : "shape")
      | (Proves<G, KindOf<G, B>, KindOf<G, A>> extends true ? never : "any" extends KindOf<G, A> ? never : "dtype")
    : never;

/** Another tree shares the shape or the dtype at hand only if it is certain to have that of `T` at every place. */
type Beside<G, T, Other, Apart = Unshared<G, Pairs<G, T, Other>>> = Merged<
  G,
  Leaves<G, Other>,
  "shape" extends Apart ? Unknown : [Run<"generic", LeafShape<T>>],
  "dtype" extends Apart ? KindsIn<G, Other> : KindAtHand<T, KindsIn<G, T>, KindsIn<G, Other>>
>;

/** What `tree.map` passes to its function. */
export type LeavesAtHand<G, T, Others extends readonly unknown[]> = [
  AtHand<G, T>,
  ...{ [I in keyof Others]: Beside<G, T, Others[I]> },
];

/** An annotation that is narrower than the leaf at hand must cover each array. */
type Uncovered<G, Wanted, Passed, T> =
  Proves<G, Passed, Wanted> extends true ? never : Unfit<G, Wanted, ArraysIn<G, T>>;

type MapFaults<G, Trees extends readonly unknown[], Passed extends readonly unknown[], Own> = Trees extends unknown
  ? {
      [I in keyof Trees]:
        | (Same<G, Trees[0], Trees[I]> extends true
            ? never
            : Extract<Differences<G, Trees[0], Trees[I], `trees[${I & string}]`>, Fault>)
        | (I extends keyof Own & keyof Passed ? Uncovered<G, Own[I], Passed[I], Trees[I]> : never);
    }[number]
  : never;

type Refused<Caller extends string, Faults> = [Faults] extends [never] ? null : Blamed<Caller, Faults>;

/** The first tree of `tree.map`, unless another has a different structure, or the annotations `Own` do not fit. */
export type Mappable<G, T, Others extends readonly unknown[], Own> = Checked<
  T,
  Refused<
    "tree.map",
    IsConcrete<G, Others> extends true ? MapFaults<G, [T, ...Others], LeavesAtHand<G, T, Others>, Own> : never
  >
>;

/** The tree of `traverseTree`, unless it has a leaf that is no `X`. */
export type Traversable<G, T, X> = Checked<
  T,
  Refused<"traverseTree", IsConcrete<G, T> extends true ? Unfit<G, X, Extract<Leaves<G, T>, Leaf | string>> : never>
>;

/** Whether a shape or dtype is that of the leaf at hand in `T`, and not in the tree of an outer `tree.map`. */
type IsFrom<G, Tree, T> = unknown extends Tree ? true : Same<G, Tree, T>;

type FollowedAxes<G, E, T, X> = E extends [Run<"generic", infer S>]
  ? IsAtHand<Concrete<G, S, unknown>> extends true
    ? IsFrom<G, MarkOf<S>, T> extends true
      ? AxesOf<G, X>
      : E
    : E
  : E;

type FollowedKind<G, K, T, X> =
  K extends Generic<infer D, unknown>
    ? MarkOf<Concrete<G, D, never>> extends [infer Tree, ...unknown[]]
      ? Same<G, Tree, T> extends true
        ? KindOf<G, X>
        : K
      : K
    : K;

type AnyAtHand<T> = T extends unknown ? IsAtHand<T> : never;

type IsMarked<G, Y> =
  Y extends NDArray<infer S, infer D> ? AnyAtHand<Concrete<G, S, Shape> | Concrete<G, D, AnyDType>> : false;

type Followed<G, Y, T, X> = Y extends unknown
  ? true extends IsMarked<G, Y>
    ? ArrayOf<FollowedAxes<G, AxesOf<G, Y>, T, X>, FollowedKind<G, KindOf<G, Y>, T, X>>
    : Y
  : never;

/** Puts the shape and dtype of `X`, a leaf of `T`, in place of those at hand. */
interface Following<in out T, in out X> extends Keeping {
  result: IsConcrete<this["gate"], this["leaf"]> extends true
    ? Followed<this["gate"], this["leaf"], T, X>
    : this["leaf"];
}

/** A result need not be a tree, so only its top levels are searched. */
type Follows<G, R> = true extends IsMarked<G, Leaves<G, R, [0, 0, 0, 0, 0]>> ? true : false;

/** Nothing is known of the leaves of a generic tree, so it is taken to keep its type if they stay bare arrays. */
interface Giving<in out T, in out R> extends LeafRule {
  result: Follows<this["gate"], R> extends true ? MapLeaves<this["gate"], R, Following<T, this["leaf"]>> : R;
  opaque: Proves<this["gate"], AxesOf<this["gate"], R>, Unknown> extends true ? this["leaf"] : unknown;
}

/** The tree `T` with the result `R` of a function at each leaf. */
export type WithLeaves<G, T, R> = Sealed<Unchanged<G, T, MapLeaves<G, T, Giving<T, R>>>, G>;

declare const TREE: unique symbol;

/** The structure of a tree of type `T`. */
export type TreeDefOf<T> = TreeDef & { readonly [TREE]?: T };
