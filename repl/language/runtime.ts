/** What evaluated code can reach: the library as globals, and the one global that rewritten code calls. */
import * as cotangent from "cotangent";
import * as fp from "cotangent/fp";
import * as props from "cotangent/props";
import { flow, pipe } from "fp-ts/lib/function.js";
import { BINARY, choose, LOGICAL, truth, UNARY, update } from "./operators.js";

/** The name of that global. */
export const RUNTIME = "$cotangent";

export const SCOPE: Readonly<Record<string, unknown>> = { ...props, ...cotangent, fp, pipe, flow };

const OWN_MODULES = new Map<string, unknown>([
  ["cotangent", cotangent],
  ["cotangent/fp", fp],
  ["cotangent/props", props],
]);

/** What a terminal and a page do in their own ways. */
export interface Host {
  readonly load: (specifier: string, options?: ImportCallOptions) => Promise<unknown>;
  readonly meta: object;
}

/** A loop of settled promises lets nothing else run, so `await` gives way this often. */
const MOST_MS_WITHOUT_PAUSE = 50;

let [interruptions, lastPause] = [0, 0];

/** Stops all evaluated code that is waiting at an `await`. */
export function abandonWaiting(): void {
  interruptions++;
}

async function pause(value: unknown): Promise<unknown> {
  const before = interruptions;
  const result = await value;
  if (Date.now() - lastPause > MOST_MS_WITHOUT_PAUSE) {
    await new Promise((resolve) => setTimeout(resolve));
    lastPause = Date.now();
  }
  return interruptions === before ? result : new Promise(() => {});
}

export function defineGlobal(name: string, value: unknown): void {
  Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
}

export function installRuntime(host: Host): void {
  const load: Host["load"] = async (specifier, options) => OWN_MODULES.get(specifier) ?? host.load(specifier, options);

  /** For an import statement, which must find each name that it asks for. */
  async function link(specifier: string, names: readonly string[], options?: ImportCallOptions): Promise<unknown> {
    const module = (await load(specifier, options)) as object;
    const missing = names.find((name) => !(name in module));
    if (missing === undefined) return module;
    throw new SyntaxError(`The module "${specifier}" has no export named "${missing}"`);
  }

  const operators = { binary: BINARY, unary: UNARY, logical: LOGICAL, truth, choose, update };
  defineGlobal(RUNTIME, { ...operators, pause, load, link, meta: host.meta });
  for (const [name, value] of Object.entries(SCOPE)) defineGlobal(name, value);
}
