/** What evaluated code can reach: the library as globals, and the one global that rewritten code calls. */
import * as cotangent from "cotangent";
import * as float64 from "cotangent/float64";
import * as fp from "cotangent/fp";
import * as props from "cotangent/props";
import { flow, pipe } from "fp-ts/lib/function.js";
import { checked } from "./collections.js";
import { BINARY, choose, LOGICAL, place, truth, UNARY } from "./operators.js";
import * as subscript from "./subscript.js";

/** The name of that global. */
export const RUNTIME = "$cotangent";

export const SCOPE: Readonly<Record<string, unknown>> = {
  ...props,
  ...cotangent,
  float64,
  fp,
  pipe,
  flow,
  pi: Math.PI,
};

const OWN_MODULES = new Map<string, unknown>([
  ["cotangent", cotangent],
  ["cotangent/float64", float64],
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

/** Lets a declaration assign to these globals. Some of the host's, such as `crypto`, would ignore it. */
function declare(names: readonly string[]): void {
  for (const name of names) {
    const found = Object.getOwnPropertyDescriptor(globalThis, name);
    if (found?.configurable && !found.writable) defineGlobal(name, Reflect.get(globalThis, name));
  }
}

function method(object: Record<PropertyKey, unknown>, key: PropertyKey): unknown {
  const found = object[key];
  return typeof found === "function" ? found.bind(object) : found;
}

export function installRuntime(host: Host): void {
  const load: Host["load"] = async (specifier, options) => OWN_MODULES.get(specifier) ?? host.load(specifier, options);

  /** For an import statement, which must find each name that it asks for, unless a capital says that it may be a type. */
  async function link(specifier: string, names: readonly string[], options?: ImportCallOptions): Promise<unknown> {
    const module = (await load(specifier, options)) as object;
    const missing = names.find((name) => !(name in module) && !/^[A-Z]/.test(name));
    if (missing === undefined) return module;
    throw new SyntaxError(`The module "${specifier}" has no export named "${missing}"`);
  }

  const operators = { binary: BINARY, unary: UNARY, logical: LOGICAL, truth, choose, place, checked };
  defineGlobal(RUNTIME, { ...operators, ...subscript, pause, load, link, declare, method, meta: host.meta });
  for (const [name, value] of Object.entries(SCOPE)) defineGlobal(name, value);
}
