/** What each transformed function was made from, so that a printer can find the user's own names. */
import type { TreeFunction } from "../api/boundary.js";

const PARENTS = new WeakMap<TreeFunction, readonly [transform: string, parent: TreeFunction]>();

/** Notes that `transformed` is a transform of `f`, and takes the same arguments. */
export function derivedFrom<F extends TreeFunction>(transform: string, f: TreeFunction, transformed: F): F {
  PARENTS.set(transformed, [transform, f]);
  return transformed;
}

export interface Lineage {
  readonly original: TreeFunction;
  /** Outermost first. */
  readonly transforms: readonly string[];
}

export function lineageOf(f: TreeFunction): Lineage {
  const transforms: string[] = [];
  let original = f;
  for (let link; (link = PARENTS.get(original)); original = link[1]) transforms.push(link[0]);
  return { original, transforms };
}
