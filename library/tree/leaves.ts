/** Taking a tree apart into its leaves, and putting it together. */
import { describeValue, DTypeError } from "../../core/errors.js";
import { isPlainObject } from "../../core/options.js";
import * as trees from "../../core/tree.js";
import type { TreeDef } from "../../core/tree.js";
import type { Annotated } from "../../core/types/agree.js";
import type { AnyLeaf, LeavesAtHand, Mappable, TreeDefOf, WithLeaves } from "../../core/types/leafwise.js";
import type { Tree } from "../../core/types/tree.js";
import { checkFunction } from "../../core/functions/arguments.js";

/**
 * Applies `f` to the leaves at each place in trees of one structure, and gives a tree of the results.
 * @example tree.map((p, g) => sub(p, mul(0.1, g)), { w: ones([2]) }, { w: ones([2]) });
 */
export function map<T extends Tree, Others extends Tree[], R, Own extends readonly unknown[] = unknown[], G = unknown>(
  f: { call(...leaves: Annotated<LeavesAtHand<G, T, Others>, Own>): R }["call"],
  first: Mappable<G, T, Others, Own>,
  ...others: Others
): WithLeaves<G, T, R>;
export function map(f: (...leaves: never[]) => unknown, first: unknown, ...others: readonly unknown[]): unknown {
  return trees.mapTrees(checkFunction("tree.map", "the first argument", f) as () => unknown, first, ...others);
}

/** The leaves in order, with keys sorted. */
export function leaves<T, G = unknown>(tree: T): AnyLeaf<G, T>[];
export function leaves(tree: unknown): unknown[] {
  return trees.flatten(tree)[0];
}

/** The leaves in order, with keys sorted, and the structure that `unflatten` puts them back into. */
export function flatten<T extends Tree, G = unknown>(tree: T): [leaves: AnyLeaf<G, T>[], def: TreeDefOf<T>];
export function flatten(tree: unknown): [unknown[], TreeDef] {
  return trees.flatten(tree);
}

/** The tree with this structure and these leaves. */
export function unflatten<T, L, G = unknown>(def: TreeDefOf<T>, leaves: readonly L[]): WithLeaves<G, T, L>;
export function unflatten(def: TreeDef, leaves: readonly unknown[]): unknown {
  if (isPlainObject(def) && typeof def.kind === "string") return trees.checkedUnflatten(def, leaves);
  throw new DTypeError(`tree.unflatten: the structure from tree.flatten comes first, but got ${describeValue(def)}`);
}
