#!/usr/bin/env node
/** The `cotangent` command. It loads the library only once it knows that it needs it. */
import { readFileSync, statSync } from "node:fs";
import { parseArgs } from "node:util";
import { BACKENDS } from "./backends.js";
import { commandList } from "./terminal/command-names.js";
import type * as Session from "./terminal/session.js";

const HELP = `Usage: cotangent [options] [script [arguments...]]
       cotangent doctor [backends...]

A REPL for arrays and their derivatives, with the library in scope and operators on arrays.
It runs a JavaScript or TypeScript script if one is named, and otherwise reads standard input.
doctor says which backends run here, checks and times each, and prints a report to paste into a bug.

Options:
  -e, --eval CODE            evaluate CODE and print its result; may be repeated
  -b, --backend NAME         ${BACKENDS.slice(0, 5).join(", ")}, or gpujs:MODE (default: wasm)
  -h, --help                 print this help
  -v, --version              print the version

Commands:
${commandList()}

The exit code is 1 after an error in the code, and 2 after one in the options.`;

const OPTIONS = {
  eval: { type: "string", short: "e", multiple: true },
  backend: { type: "string", short: "b" },
  help: { type: "boolean", short: "h" },
  version: { type: "boolean", short: "v" },
} as const;

interface Request {
  readonly code: string[];
  backend?: string;
  asks?: "help" | "version";
  /** The script, and then its own arguments. */
  script: readonly string[];
}

function refuse(reason: string): never {
  console.error(`cotangent: ${reason}\nRun cotangent --help for usage.`);
  process.exit(2);
}

/** Not strict, since code may start with a dash and all that follows a script is its own. */
function readRequest(args: readonly string[]): Request {
  const request: Request = { code: [], script: [] };
  for (const token of parseArgs({ args: [...args], options: OPTIONS, strict: false, tokens: true }).tokens) {
    if (token.kind === "positional") return { ...request, script: args.slice(token.index) };
    if (token.kind !== "option") continue;
    const { name, rawName, value } = token;
    if (!Object.hasOwn(OPTIONS, name)) refuse(`unknown option ${rawName}`);
    if (name === "help" || name === "version") request.asks = name;
    else if (value === undefined) refuse(`${rawName} needs a value`);
    else if (name === "eval") request.code.push(value);
    else request.backend = value;
  }
  return request;
}

const version = (): string =>
  (JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8")) as { version: string }).version;

const { code, backend, asks, script } = readRequest(process.argv.slice(2));
const path = script.at(0) === "-" ? undefined : script.at(0);

async function load(): Promise<typeof Session> {
  const session = await import("./terminal/session.js");
  await session.start(backend, path).catch((error: unknown) => {
    console.error(String(error));
    process.exit(1);
  });
  return session;
}

const isFile = (name: string): boolean => statSync(name, { throwIfNoEntry: false })?.isDirectory() === false;

const backendNamed = (name: string): (typeof BACKENDS)[number] =>
  BACKENDS.find((known) => known === name) ??
  refuse(`${JSON.stringify(name)} is no backend; use one of ${BACKENDS.join(", ")}`);

/** With `--backend` it examines that one in this process, which is how the whole report comes by each of its parts. */
async function doctor(names: readonly string[]): Promise<number> {
  const { examineHere, runDoctor } = await import("./doctor/command.js");
  if (backend !== undefined) return examineHere(backendNamed(backend));
  // "gpujs" is one of its modes.
  return runDoctor(version(), names.length > 0 ? names.map(backendNamed) : BACKENDS.filter((name) => name !== "gpujs"));
}

/** Gives the exit code, unless the run goes on at a prompt. */
async function main(): Promise<number | void> {
  if (asks) return console.log(asks === "help" ? HELP : version());
  if (backend !== undefined) backendNamed(backend);
  if (path !== undefined) {
    if (code.length > 0) refuse(`got both -e and the script ${path}; put the code in quotes`);
    if (path === "doctor" && !isFile(path)) return doctor(script.slice(1));
    if (!isFile(path)) refuse(`there is no script at ${path}`);
    process.argv = [process.argv[0], ...script];
    return (await (await load()).runScript(path)) ? undefined : 1;
  }
  if (code.length === 0 && process.stdin.isTTY && process.stdout.isTTY) {
    return (await import("./terminal/interactive.js")).runInteractive(version(), load);
  }
  const [{ runEntries }] = await Promise.all([import("./terminal/batch.js"), load()]);
  return code.length > 0 ? runEntries([code.join("\n")], true) : runEntries(process.stdin.setEncoding("utf8"), false);
}

// A reader that has had enough, such as `head`, is no error.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));
process.exitCode = (await main()) || process.exitCode;
