/** The `tree` namespace. A tree is a leaf, or a list or plain object of trees; `null` is a tree with no leaves. */
import { describeValue, DTypeError } from "../errors.js";
import type { NDArray } from "../ndarray.js";
import { isPlainObject } from "../options.js";
import * as trees from "../tree.js";
import type { TreeDef } from "../tree.js";
import { checkFunction } from "./arguments.js";

/**
 * Applies `f` to the leaves at each place in trees of one structure, and gives a tree of the results.
 * @example tree.map((p, g) => sub(p, mul(0.1, g)), { w: ones([2]) }, { w: ones([2]) });
 */
export function map<T>(f: (...leaves: NDArray[]) => unknown, first: T, ...others: readonly unknown[]): T {
  return trees.mapTrees(checkFunction("tree.map", "the first argument", f) as () => unknown, first, ...others) as T;
}

/** The leaves in order, with keys sorted. */
export function leaves(tree: unknown): NDArray[] {
  return flatten(tree)[0];
}

/** The leaves in order, with keys sorted, and the structure that `unflatten` puts them back into. */
export function flatten(tree: unknown): [leaves: NDArray[], def: TreeDef] {
  return trees.flatten(tree) as [NDArray[], TreeDef];
}

/** The tree with this structure and these leaves. */
export function unflatten(def: TreeDef, leaves: readonly unknown[]): unknown {
  if (isPlainObject(def) && typeof def.kind === "string") return trees.checkedUnflatten(def, leaves);
  throw new DTypeError(`tree.unflatten: the structure from tree.flatten comes first, but got ${describeValue(def)}`);
}
