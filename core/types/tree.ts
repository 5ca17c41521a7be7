/** Types over trees of arrays. */
import type { NDArray } from "../ndarray.js";
import type { WithStatics } from "../tree.js";
import type { AnyArray, AxesOf, KindOf } from "./arguments.js";
import type { Entries, Run } from "./axes.js";
import type { Concrete, IsConcrete, Proves, Sealed } from "./proof.js";
import type { ArrayOf, Fault } from "./verdict.js";

/** Accepts every value. As a constraint, it has a list that is written in place inferred as a tuple. */
export type Tree =
  readonly [] | readonly [Tree, ...Tree[]] | { readonly [key: string]: Tree } | NonNullable<unknown> | null | undefined;

export type Leaf = AnyArray | number | boolean;

/** A function on types. Its arguments are `this["gate"]` and `this["leaf"]`. */
export interface LeafRule {
  gate: unknown;
  leaf: unknown;
  result: unknown;
  /** What becomes of a subtree whose type is generic. */
  opaque: unknown;
}

type Applied<G, R extends LeafRule, T> = R & { gate: [G]; leaf: T };

type Branch<G, T, R extends LeafRule> = T extends Leaf
  ? Applied<G, R, T>["result"]
  : T extends readonly unknown[]
    ? T[number][] extends T
      ? T extends unknown[]
        ? MapLeaves<G, T[number], R>[]
        : readonly MapLeaves<G, T[number], R>[]
      : { [K in keyof T]: MapLeaves<G, T[K], R> }
    : T extends CallableFunction | ArrayBufferView
      ? T
      : T extends object
        ? T extends WithStatics<infer Keys>
          ? { [K in keyof T]: K extends Keys | symbol ? T[K] : MapLeaves<G, T[K], R> }
          : { [K in keyof T]: MapLeaves<G, T[K], R> }
        : T;

/** `T` with the rule applied to each leaf. A union of leaves is one leaf, and what is no tree is left alone. */
export type MapLeaves<G, T, R extends LeafRule> =
  IsConcrete<G, T> extends true
    ? unknown extends T
      ? T
      : Proves<G, T, Leaf> extends true
        ? Applied<G, R, T>["result"]
        : Branch<G, T, R>
    : Applied<G, R, T>[Proves<G, T, Leaf> extends true ? "result" : "opaque"];

/** A recursive type would never end, so a walk that collects something goes only this deep. */
export type Deepest = [0, 0, 0, 0, 0, 0, 0, 0];

type LeavesOf<G, T, Depth extends Entries> = T extends Leaf | Fault | string | CallableFunction
  ? T
  : Depth extends Deepest
    ? never
    : T extends readonly unknown[]
      ? Leaves<G, T[number], [...Depth, 0]>
      : T extends object
        ? { [K in keyof T]-?: Leaves<G, T[K], [...Depth, 0]> }[T extends WithStatics<infer Keys>
            ? Exclude<keyof T, Keys | symbol>
            : keyof T]
        : never;

/** The union of a tree's leaves. Those of an unknown or generic subtree are taken to be arrays. */
export type Leaves<G, T, Depth extends Entries = []> =
  Concrete<G, T, unknown> extends infer Known ? (unknown extends Known ? NDArray : LeavesOf<G, Known, Depth>) : never;

/** A rule that changes no shape, and so leaves a generic subtree as it is. */
export interface Keeping extends LeafRule {
  opaque: this["leaf"];
}

type AsArray<G, X> =
  Proves<G, X, number> extends true ? Fresh<G, X> : Proves<G, X, AnyArray> extends true ? X : Fresh<G, X>;
type Fresh<G, X> = ArrayOf<AxesOf<G, X>, KindOf<G, X>>;

interface ToArray extends Keeping {
  result: AsArray<this["gate"], this["leaf"]>;
}

/** `Mapped`, or `T` under its own name where that is the same type. */
export type Unchanged<G, T, Mapped> = Proves<G, [T, Mapped], [Mapped, T]> extends true ? T : Mapped;

/** A tree as a transform gives it back: with a weak scalar for each plain number. */
export type Arrays<G, T> = Sealed<Unchanged<G, T, MapLeaves<G, T, ToArray>>, G>;

type MayBeScalar<E> = E extends [] | [Run<"bare">] ? number : never;

interface OrNumber extends Keeping {
  result: this["leaf"] | MayBeScalar<AxesOf<this["gate"], this["leaf"]>>;
}

type Wider<G, T, Mapped> = Sealed<Proves<G, Mapped, T> extends true ? T : Mapped, G>;

/** What a transformed function takes for a parameter: a plain number too, wherever a scalar array may stand. */
export type Accepted<G, T> = Wider<G, T, MapLeaves<G, T, OrNumber>>;

interface OrFittingNumber extends Keeping {
  result:
    | this["leaf"]
    | (KindOf<this["gate"], this["leaf"]> extends "any" | "weak"
        ? MayBeScalar<AxesOf<this["gate"], this["leaf"]>>
        : never);
}

/** `Accepted`, but with a plain number only where the annotation allows for a weak scalar. */
export type Fitting<G, T> = Wider<G, T, MapLeaves<G, T, OrFittingNumber>>;
