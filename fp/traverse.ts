import type * as A from "fp-ts/lib/Applicative.js";
import type { HKT, Kind, Kind2, Kind3, URIS, URIS2, URIS3 } from "fp-ts/HKT.js";
import { describeValue, DTypeError } from "../core/errors.js";
import { checkFunction } from "../core/functions/arguments.js";
import type { NDArray } from "../core/ndarray.js";
import { flatten, unflatten } from "../core/tree.js";
import type { Traversable, WithLeaves } from "../core/types/leafwise.js";
import type { Tree } from "../core/types/tree.js";

/**
 * Runs an effect for each leaf of a tree, in order with keys sorted, and gives the tree of results in that effect.
 * @example
 * const Maybe = await import("fp-ts/lib/Option.js");
 * pipe({ w: ones([2]) }, traverseTree(Maybe.Applicative)((leaf) => Maybe.some(leaf.size)));
 */
export function traverseTree<F extends URIS3>(
  applicative: A.Applicative3<F>,
): <R, E, B, X = NDArray>(
  f: (leaf: X) => Kind3<F, R, E, B>,
) => <T extends Tree, G = unknown>(tree: Traversable<G, T, X>) => Kind3<F, R, E, WithLeaves<G, T, B>>;
export function traverseTree<F extends URIS2>(
  applicative: A.Applicative2<F>,
): <E, B, X = NDArray>(
  f: (leaf: X) => Kind2<F, E, B>,
) => <T extends Tree, G = unknown>(tree: Traversable<G, T, X>) => Kind2<F, E, WithLeaves<G, T, B>>;
export function traverseTree<F extends URIS2, E>(
  applicative: A.Applicative2C<F, E>,
): <B, X = NDArray>(
  f: (leaf: X) => Kind2<F, E, B>,
) => <T extends Tree, G = unknown>(tree: Traversable<G, T, X>) => Kind2<F, E, WithLeaves<G, T, B>>;
export function traverseTree<F extends URIS>(
  applicative: A.Applicative1<F>,
): <B, X = NDArray>(
  f: (leaf: X) => Kind<F, B>,
) => <T extends Tree, G = unknown>(tree: Traversable<G, T, X>) => Kind<F, WithLeaves<G, T, B>>;
export function traverseTree<F>(
  applicative: A.Applicative<F>,
): <B, X = NDArray>(
  f: (leaf: X) => HKT<F, B>,
) => <T extends Tree, G = unknown>(tree: Traversable<G, T, X>) => HKT<F, WithLeaves<G, T, B>>;
export function traverseTree<F>(
  applicative: A.Applicative<F>,
): (f: (leaf: unknown) => HKT<F, unknown>) => (tree: unknown) => HKT<F, unknown> {
  if (typeof applicative?.ap !== "function" || typeof applicative.of !== "function") {
    throw new DTypeError(`traverseTree: needs an fp-ts Applicative, got ${describeValue(applicative)}`);
  }
  /** By halves, so that neither the copying nor the depth of the effect grows fast with the number of leaves. */
  const gathered = (effects: readonly HKT<F, unknown>[]): HKT<F, unknown[]> => {
    if (effects.length === 0) return applicative.of([]);
    if (effects.length === 1) return applicative.map(effects[0], (result) => [result]);
    const half = effects.length >> 1;
    const join = applicative.map(gathered(effects.slice(0, half)), (front) => (back: unknown[]) => [...front, ...back]);
    return applicative.ap(join, gathered(effects.slice(half)));
  };
  return (f) => {
    checkFunction("traverseTree", "f", f);
    return (tree) => {
      const [leaves, def] = flatten(tree);
      return applicative.map(gathered(leaves.map((leaf) => f(leaf))), (results) => unflatten(def, results));
    };
  };
}
