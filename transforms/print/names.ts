/** Identifiers for printed source. Text from the user's code is used only once it is known to be a free identifier. */
import type { TreeFunction } from "../api/boundary.js";
import { lineageOf } from "./lineage.js";
import { IMPORTABLE } from "./term.js";

const RESERVED = `
  arguments await break case catch class const continue debugger default delete do else enum eval export extends false
  finally for function if implements import in Infinity instanceof interface let NaN new null package private protected
  public return static super switch this throw true try typeof undefined var void while with yield`
  .trim()
  .split(/\s+/);

/** Without those that read as an index, an argument or a digit. */
const LETTERS = "abcdeghmnpqrstuvw";

const CHANGING_RESULT = /grad|valueAndGrad|jacrev|jacfwd|hessian|vmap/g;

export const isIdentifier = (text: string): boolean => /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u.test(text);

/** A string literal that stays on one line. */
export const quoted = (text: string): string =>
  JSON.stringify(text).replace(/[\u2028\u2029]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);

/** Hands out names that differ from each other, from keywords and from every import. */
export class Names {
  readonly #taken = new Set<string>([...RESERVED, ...IMPORTABLE]);
  readonly #suffixes = new Map<string, number>();
  #temporaries = 0;

  /** `wish`, or failing that the same with a number. `fallback` stands in for one that is no identifier. */
  claim(wish: string | undefined, fallback = "x"): string {
    const stem = wish !== undefined && isIdentifier(wish) ? wish : fallback;
    let [name, suffix] = [stem, this.#suffixes.get(stem) ?? 1];
    while (this.#taken.has(name)) name = `${stem}${++suffix}`;
    this.#suffixes.set(stem, suffix);
    this.#taken.add(name);
    return name;
  }

  /** a, b, …, w, a2, b2, … */
  temporary(): string {
    const count = this.#temporaries++;
    const name =
      LETTERS[count % LETTERS.length] + (count < LETTERS.length ? "" : Math.floor(count / LETTERS.length) + 1);
    return this.#taken.has(name) ? this.temporary() : this.claim(name);
  }
}

/** The items of the bracketed list that `text` starts with. */
function itemsOf(text: string): string[] {
  const items: string[] = [];
  let [depth, start] = [0, 1];
  for (const { 0: mark, index } of text.matchAll(/[()[\]{},]/g)) {
    depth += "([{".includes(mark) ? 1 : mark === "," ? 0 : -1;
    if (depth > (mark === "," ? 1 : 0)) continue;
    items.push(text.slice(start, index).trim());
    if (depth === 0) break;
    start = index + 1;
  }
  return items;
}

/** The name in a pattern that is one name, perhaps with a default value. */
export function nameIn(pattern: string | undefined): string | undefined {
  const name = pattern?.split("=")[0].trim();
  return name && isIdentifier(name) ? name : undefined;
}

/** The patterns inside a list pattern. */
export const elementsOf = (pattern: string | undefined): string[] => (pattern?.startsWith("[") ? itemsOf(pattern) : []);

/** The parameters of the function that `f` was made from, as they were written. A wrong guess costs only a name. */
export function parametersOf(f: TreeFunction): string[] {
  const text = Function.prototype.toString.call(lineageOf(f).original).replace(/\/\*[^]*?\*\/|\/\/.*/g, "");
  const lone = /^([^\s(]+)\s*=>/.exec(text);
  return lone ? [lone[1]] : itemsOf(text.slice(Math.max(text.indexOf("("), 0)));
}

/** Such as `gradLoss` for `jit(grad(loss))`. */
export function functionNameOf(f: TreeFunction): string {
  const { original, transforms } = lineageOf(f);
  const own: unknown = original.name;
  // `hessian` is two Jacobians, each noted under its name.
  const applied = transforms.join(" ").replaceAll("hessian hessian", "hessian").match(CHANGING_RESULT) ?? [];
  const words = [...applied, typeof own === "string" && isIdentifier(own) ? own : "f"];
  return words.map((word, i) => (i === 0 ? word : word[0].toUpperCase() + word.slice(1))).join("");
}
