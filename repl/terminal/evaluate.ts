/** Runs input in this process, where Ctrl-C can stop it. */
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { fileURLToPath, pathToFileURL, URL } from "node:url";
import { runInThisContext, Script } from "node:vm";
import { compileArguments, compileEntry, compileProgram, type Quoted } from "../language/compile.js";
import { abandonWaiting, defineGlobal, installRuntime } from "../language/runtime.js";

export class Interrupted extends Error {
  override name = "Interrupted";

  constructor() {
    super("the evaluation was stopped, and the variables are kept");
  }
}

/** A declaration at the prompt assigns to a global, and these are globals that Node and the library go on using. */
const RELIED_ON = ["process", "performance"] as const;

function protect(name: (typeof RELIED_ON)[number]): void {
  const value = globalThis[name];
  if (Object.getOwnPropertyDescriptor(globalThis, name)?.configurable === false) return;
  const set = (): never => {
    throw new TypeError(`the name ${name} is taken by Node; choose another`);
  };
  Object.defineProperty(globalThis, name, { get: () => value, set, configurable: false });
}

/** Puts the library in scope, with imports resolved from this file's place. */
export function setUp(filename: string): void {
  const url = pathToFileURL(filename).href;
  const require = createRequire(url);
  const resolved = (specifier: string): string => {
    if (/^\.{0,2}\//.test(specifier)) return new URL(specifier, url).href;
    try {
      return require.resolve.paths(specifier) === null ? specifier : pathToFileURL(require.resolve(specifier)).href;
    } catch {
      return specifier; // It may be a URL, or one of this package's own dependencies.
    }
  };
  defineGlobal("require", require);
  RELIED_ON.forEach(protect);
  installRuntime({
    load: (specifier, options) => import(resolved(specifier), options),
    meta: { url, filename: fileURLToPath(url), dirname: dirname(filename) },
  });
}

/** A file's text: UTF-8, unless a byte-order mark says UTF-16, as it does in what Windows PowerShell writes. */
export function readSource(path: string): string {
  const bytes = readFileSync(path);
  const mark = bytes.toString("hex", 0, 2);
  return new TextDecoder(mark === "fffe" ? "utf-16le" : mark === "feff" ? "utf-16be" : "utf-8").decode(bytes);
}

const WORK = "$cotangentWork";
const RUN_WORK = new Script(`${WORK}()`);

/** V8 can stop synchronous code only if it was entered through a script. */
export function stoppable<T>(work: () => T): T {
  defineGlobal(WORK, work);
  try {
    return RUN_WORK.runInThisContext({ breakOnSigint: true, displayErrors: false }) as T;
  } catch (error) {
    if ((error as NodeJS.ErrnoException | undefined)?.code !== "ERR_SCRIPT_EXECUTION_INTERRUPTED") throw error;
    abandonWaiting();
    throw new Interrupted();
  }
}

const run = (script: string): unknown =>
  stoppable(() => runInThisContext(script, { filename: "repl", displayErrors: false }));

/** Runs what was typed, and gives the value of a last expression. A promise is waited for. */
export async function evaluate(source: string): Promise<unknown> {
  const { steps, hasValue } = compileEntry(source);
  let value: unknown;
  for (const { script, isAsync } of steps) {
    value = run(script);
    if (isAsync) value = await value;
  }
  return hasValue ? value : undefined;
}

export const quote = (source: string): Quoted[] => run(compileArguments(source)) as Quoted[];

export async function runProgram(source: string, filename: string): Promise<void> {
  const script = compileProgram(source, { isJavaScript: /\.[cm]?js$/i.test(filename) });
  await runInThisContext(script, { filename, displayErrors: false });
}
