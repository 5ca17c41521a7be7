/** One entry of input, from its text to what it prints. */
import { useBackend, type BackendName } from "cotangent";
import { join, resolve } from "node:path";
import { parseTyped, UnfinishedInput } from "../language/parse.js";
import { abandonWaiting, defineGlobal } from "../language/runtime.js";
import { lineOf, showValue } from "../show.js";
import { commandIn, isCommand } from "./command-names.js";
import { COMMANDS } from "./commands.js";
import { evaluate, Interrupted, readSource, runProgram, setUp } from "./evaluate.js";
import { DISPLAY, print, printError } from "./output.js";

export { Interrupted };

/** `script` is the file that imports are relative to. */
export async function start(backend: string | undefined, script = join(process.cwd(), "repl")): Promise<void> {
  setUp(resolve(script));
  if (backend !== undefined) await useBackend(backend as BackendName);
}

/** Whether more lines must follow before this can run. */
export function isUnfinished(entry: string): boolean {
  const [name, code = entry] = commandIn(entry) ?? [];
  if (name === "doc" || name === "backend" || name === "load") return false;
  try {
    parseTyped(code);
    return false;
  } catch (error) {
    return error instanceof UnfinishedInput;
  }
}

async function answer(entry: string, signal: AbortSignal): Promise<string | undefined> {
  const [name, rest = ""] = commandIn(entry) ?? [];
  if (name !== undefined) {
    if (isCommand(name)) return COMMANDS[name](rest, signal);
    throw new SyntaxError(`.${name} is no command; .help lists them`);
  }
  const value = await evaluate(entry);
  if (value === undefined) return undefined;
  defineGlobal("_", value);
  return showValue(value, DISPLAY);
}

/** Runs an entry and prints its result. Rejects with what it throws, or with `Interrupted` once the signal aborts. */
export async function enter(entry: string, signal = new AbortController().signal): Promise<void> {
  let interrupt!: () => void;
  const interruption = new Promise<never>((_, reject) => {
    interrupt = () => {
      abandonWaiting();
      reject(new Interrupted());
    };
  });
  signal.addEventListener("abort", interrupt);
  try {
    const text = await Promise.race([answer(entry, signal), interruption]);
    if (text !== undefined) print(text);
  } finally {
    signal.removeEventListener("abort", interrupt);
  }
}

/** Gives whether the script ran to its end. */
export async function runScript(path: string): Promise<boolean> {
  const filename = resolve(path);
  try {
    await runProgram(readSource(filename), filename);
    return true;
  } catch (error) {
    const line = lineOf(error, filename);
    printError(error, line ? `${path}:${line}` : error instanceof SyntaxError ? path : undefined);
    return false;
  }
}
