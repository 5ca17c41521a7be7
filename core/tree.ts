/** Trees: lists and plain objects, nested to any depth. `null` is an empty tree, and anything else is a leaf. */
import { isClone } from "./clone.js";
import { describeValue, ShapeError } from "./errors.js";
import { isPlainObject } from "./options.js";

/** The structure of a tree, without its leaves. */
export type TreeDef =
  | { readonly kind: "leaf" }
  | { readonly kind: "empty"; readonly value: null | undefined }
  | { readonly kind: "list"; readonly children: readonly TreeDef[] }
  | {
      readonly kind: "object";
      readonly keys: readonly string[];
      readonly children: readonly TreeDef[];
      /** The fields that belong to the structure, such as the shape of a sparse matrix. */
      readonly statics?: Readonly<Record<string, unknown>>;
    };

export const STATIC_KEYS: unique symbol = Symbol("static keys");

/** An object whose fields `Keys` belong to its structure. */
export interface WithStatics<Keys = string> {
  readonly [STATIC_KEYS]: readonly Keys[];
}

/** `fields` and `statics` as one object, of which only `fields` are subtrees. `statics` hold plain data. */
export const withStatics = <F extends object, S extends object>(fields: F, statics: S): F & S => ({
  ...statics,
  ...fields,
  [STATIC_KEYS]: Object.keys(statics),
});

const LEAF: TreeDef = { kind: "leaf" };
const MAX_DEPTH = 1000;

function collect(tree: unknown, leaves: unknown[], depth: number): TreeDef {
  if (tree === null || tree === undefined) return { kind: "empty", value: tree };
  if (depth > MAX_DEPTH) throw new ShapeError(`tree: nested more than ${MAX_DEPTH} deep; does it contain itself?`);
  if (Array.isArray(tree))
    return { kind: "list", children: [...tree].map((child) => collect(child, leaves, depth + 1)) };
  if (!isPlainObject(tree) || isClone(tree)) {
    leaves.push(tree);
    return LEAF;
  }
  const staticKeys = (tree as Partial<WithStatics>)[STATIC_KEYS];
  const keys = (staticKeys ? Object.keys(tree).filter((key) => !staticKeys.includes(key)) : Object.keys(tree)).sort();
  const def = { kind: "object", keys, children: keys.map((key) => collect(tree[key], leaves, depth + 1)) } as const;
  return staticKeys ? { ...def, statics: Object.fromEntries(staticKeys.map((key) => [key, tree[key]])) } : def;
}

/** The leaves in order, with keys sorted, and the structure. */
export function flatten(tree: unknown): [unknown[], TreeDef] {
  const leaves: unknown[] = [];
  return [leaves, collect(tree, leaves, 0)];
}

/** The inverse of `flatten`. The caller sees to the number of leaves. */
export function unflatten(def: TreeDef, leaves: readonly unknown[]): unknown {
  let next = 0;
  const build = (node: TreeDef): unknown => {
    if (node.kind === "leaf") return leaves[next++];
    if (node.kind === "empty") return node.value;
    if (node.kind === "list") return node.children.map(build);
    const fields = Object.fromEntries(node.keys.map((key, i) => [key, build(node.children[i])]));
    return node.statics ? withStatics(fields, node.statics) : fields;
  };
  return build(def);
}

const childrenOf = (def: TreeDef): readonly TreeDef[] => ("children" in def ? def.children : []);

export const countLeaves = (def: TreeDef): number =>
  def.kind === "leaf" ? 1 : childrenOf(def).reduce((total, child) => total + countLeaves(child), 0);

function stepTo(def: TreeDef, child: number): string {
  if (def.kind !== "object") return `[${child}]`;
  return /^[A-Za-z_$][\w$]*$/.test(def.keys[child]) ? `.${def.keys[child]}` : `[${JSON.stringify(def.keys[child])}]`;
}

/** How to reach each leaf from `root`, such as `params.layers[0].w`. */
export const leafPaths = (def: TreeDef, root: string): string[] =>
  def.kind === "leaf" ? [root] : childrenOf(def).flatMap((child, i) => leafPaths(child, root + stepTo(def, i)));

const showFields = ({ keys, statics }: TreeDef & { readonly kind: "object" }): string =>
  JSON.stringify(keys) + (statics ? ` and ${JSON.stringify(statics)}` : "");

/** Equal for equal structures. */
export function treeKey(def: TreeDef): string {
  if (def.kind === "leaf") return "*";
  if (def.kind === "empty") return String(def.value);
  return `${def.kind === "object" ? showFields(def) : ""}(${def.children.map(treeKey).join()})`;
}

/** The top level of a structure, in words. Equal words mean equal top levels. */
function describeTop(def: TreeDef): string {
  if (def.kind === "leaf") return "an array";
  if (def.kind === "empty") return "null";
  return def.kind === "list" ? `a list of ${def.children.length}` : `an object with keys ${showFields(def)}`;
}

/** Throws, naming the path to the first difference, unless the structures are equal. */
export function checkStructure(caller: string, path: string, expected: TreeDef, actual: TreeDef): void {
  const [wanted, found] = [describeTop(expected), describeTop(actual)];
  if (wanted !== found) throw new ShapeError(`${caller}: ${path} should be ${wanted}, but is ${found}`);
  childrenOf(expected).forEach((child, i) =>
    checkStructure(caller, path + stepTo(expected, i), child, childrenOf(actual)[i]),
  );
}

/** One setting for each leaf of `def`, from a tree whose own leaves (`null` too) may cover whole subtrees. */
export function spreadPrefix(caller: string, path: string, prefix: unknown, def: TreeDef): unknown[] {
  if (!Array.isArray(prefix) && !isPlainObject(prefix)) return Array.from({ length: countLeaves(def) }, () => prefix);
  const top = flatten(prefix)[1];
  if (describeTop(top) !== describeTop(def)) {
    throw new ShapeError(`${caller}: ${path} is ${describeTop(top)}, but what it describes is ${describeTop(def)}`);
  }
  const parts: readonly unknown[] = Array.isArray(prefix)
    ? prefix
    : (top as TreeDef & { readonly kind: "object" }).keys.map((key) => prefix[key]);
  return childrenOf(def).flatMap((child, i) => spreadPrefix(caller, path + stepTo(def, i), parts[i], child));
}

/** `unflatten` for callers who may have miscounted. */
export function checkedUnflatten(def: TreeDef, leaves: readonly unknown[]): unknown {
  const count = countLeaves(def);
  if (Array.isArray(leaves) && leaves.length === count) return unflatten(def, leaves);
  throw new ShapeError(`tree.unflatten: the structure has ${count} leaves, but got ${describeValue(leaves)}`);
}

/** Applies `f` to the leaves that stand at the same place in trees of one structure. */
export function mapTrees(f: (...leaves: unknown[]) => unknown, ...trees: readonly unknown[]): unknown {
  const flat = trees.map(flatten);
  const [leaves, def] = flat[0] ?? flatten(null);
  flat.slice(1).forEach(([, other], i) => checkStructure("tree.map", `trees[${i + 1}]`, def, other));
  return unflatten(
    def,
    leaves.map((_, i) => f(...flat.map(([column]) => column[i]))),
  );
}
