/** Says why a compiled function is traced again. */
import { BoundedCache } from "../../core/cache.js";
import { describeValue } from "../../core/errors.js";
import { showType } from "../../core/shape.js";
import { leafPaths } from "../../core/tree.js";
import { underStrict } from "../batch/divergence.js";
import { checkFunction, type LeafType, type TreeFunction } from "./boundary.js";
import { lineageOf } from "../print/lineage.js";
import { staticKey, type Call } from "./signature.js";

const logs = new Set<{ readonly write: (message: string) => void }>();

/**
 * Reports each time that a `jit` function is traced and compiled, with the reason: which argument differs from the
 * nearest earlier call. Gives a function that ends the reports.
 * @param write takes each message, and is `console.warn` by default
 * @example const stop = debug.logCompiles(); stop();
 */
export function logCompiles(write: (message: string) => void = (message) => console.warn("%s", message)): () => void {
  checkFunction("debug.logCompiles", write, "write");
  const log = { write };
  logs.add(log);
  return () => void logs.delete(log);
}

/** By its path, what each argument adds to the signature, and how to show that. */
type Signature = ReadonlyMap<string, { readonly key: string; readonly text: string }>;

const SIGNATURES_KEPT = 32;
const DIFFERENCES_SHOWN = 4;
const SOURCES_KEPT = 64;

const showLeaf = (leaf: LeafType): string =>
  leaf.weakness ? (leaf.weakness.isInteger ? "an integer" : "a fraction") : String(leaf.flag ?? showType(leaf));

function signatureOf({ def, leaves, args, isStatic }: Call): Signature {
  const dynamic = leafPaths(def, "args").map(
    (path, i) => [path, { key: showLeaf(leaves[i]), text: showLeaf(leaves[i]) }] as const,
  );
  const statics = args.flatMap((arg, i) =>
    isStatic(i) ? [[`the static args[${i}]`, { key: staticKey("jit", [arg]), text: describeValue(arg) }] as const] : [],
  );
  const mode = underStrict.get() ? "on" : "off";
  return new Map([...dynamic, ...statics, ["strict", { key: mode, text: mode }]]);
}

function differences(before: Signature, now: Signature): string[] {
  return [...new Set([...now.keys(), ...before.keys()])].flatMap((path) => {
    const [old, current] = [before.get(path), now.get(path)];
    if (old?.key === current?.key) return [];
    if (old?.text === current?.text) return `${path} is another value, or another object`;
    return `${path} is ${current?.text ?? "absent"}, and was ${old?.text ?? "absent"}`;
  });
}

/** The source texts of the functions that have been reported. */
const reported = new BoundedCache<string, true>(SOURCES_KEPT);

/** The latest signatures of one function. They are kept with the log off too, so that it can be turned on late. */
export class CompileHistory {
  readonly #f: TreeFunction;
  readonly #past: { readonly key: string; readonly signature: Signature }[] = [];

  constructor(f: TreeFunction) {
    this.#f = f;
  }

  traced(call: Call): void {
    const signature = signatureOf(call);
    if (logs.size > 0) this.#report(this.#reason(call.key, signature));
    if (this.#past.unshift({ key: call.key, signature }) > SIGNATURES_KEPT) this.#past.pop();
  }

  /** A trace that is at hand has to be compiled afresh. */
  compiledFor(reason: string): void {
    if (logs.size > 0) this.#report(reason);
  }

  #reason(key: string, signature: Signature): string {
    if (this.#past.length === 0) {
      const { original, transforms } = lineageOf(this.#f);
      const source = `${transforms.join()} ${original.name} ${String(original)}`;
      if (reported.get(source)) return "this is a new jit of the same code; call jit once, and keep what it gives";
      reported.set(source, true);
      return "this is its first call";
    }
    const all = this.#past.map((past) => differences(past.signature, signature));
    if (this.#past.some((past, i) => past.key === key && all[i].length === 0))
      return "its trace for these arguments was not kept: it read a traced value, or there were too many others";
    const nearest = all.reduce((a, b) => (b.length < a.length ? b : a));
    const more = nearest.length > DIFFERENCES_SHOWN ? `; and ${nearest.length - DIFFERENCES_SHOWN} more` : "";
    return nearest.slice(0, DIFFERENCES_SHOWN).join("; ") + more || "the structure of its arguments differs";
  }

  #report(reason: string): void {
    const { original, transforms } = lineageOf(this.#f);
    const name = transforms.reduceRight((inner, transform) => `${transform}(${inner})`, original.name || "a function");
    for (const { write } of logs) write(`jit: compiling ${name}, as ${reason}`);
  }
}
