/** A function's parameters as source, and the expression that reaches each array in them. */
import { countLeaves, type TreeDef } from "../../core/tree.js";
import type { TreeFunction } from "../api/boundary.js";
import { elementsOf, isIdentifier, nameIn, parametersOf, quoted, type Names } from "./names.js";
import { list } from "./term.js";

export interface Parameters {
  readonly patterns: readonly string[];
  /** One for each leaf of the arguments. */
  readonly leaves: readonly string[];
}

/** Written plainly, `__proto__` would set an object's prototype. */
const keyText = (key: string): string =>
  key === "__proto__" ? `[${quoted(key)}]` : isIdentifier(key) ? key : quoted(key);

/** A tree's source, from that of each child. */
function treeText(
  def: TreeDef & { readonly kind: "list" | "object" },
  children: readonly string[],
  statics: object = {},
): string {
  if (def.kind === "list") return list(children);
  const fields = def.keys.map((key, i) => (keyText(key) === children[i] ? key : `${keyText(key)}: ${children[i]}`));
  fields.push(...Object.entries(statics).map(([key, value]) => `${keyText(key)}: ${JSON.stringify(value)}`));
  return fields.length === 0 ? "{}" : `{ ${fields.join(", ")} }`;
}

/** An expression that builds a tree from these leaves. */
export function treeExpression(root: TreeDef, leaves: readonly string[]): string {
  let next = 0;
  const build = (def: TreeDef): string =>
    def.kind === "leaf"
      ? leaves[next++]
      : def.kind === "empty"
        ? String(def.value)
        : treeText(def, def.children.map(build), def.kind === "object" ? def.statics : undefined);
  return build(root);
}

/** A parameter that the user named keeps its name, and any other tree is taken apart. */
export function parametersFor(f: TreeFunction, args: TreeDef, names: Names): Parameters {
  const leaves: string[] = [];
  function reach(def: TreeDef, path: string): void {
    if (def.kind === "leaf") leaves.push(path);
    if (def.kind === "list") def.children.forEach((child, i) => reach(child, `${path}[${i}]`));
    if (def.kind !== "object") return;
    def.keys.forEach((key, i) =>
      reach(def.children[i], isIdentifier(key) ? `${path}.${key}` : `${path}[${quoted(key)}]`),
    );
  }
  function pattern(def: TreeDef, written: string | undefined, key?: string): string {
    const own = nameIn(written);
    if (own === undefined && (def.kind === "list" || def.kind === "object") && countLeaves(def) > 0) {
      const inner = elementsOf(written);
      return treeText(
        def,
        def.children.map((child, i) => pattern(child, inner[i], def.kind === "object" ? def.keys[i] : undefined)),
      );
    }
    const name = names.claim(own ?? key);
    reach(def, name);
    return name;
  }
  const written = parametersOf(f);
  return { patterns: args.kind === "list" ? args.children.map((def, i) => pattern(def, written[i])) : [], leaves };
}
