/** Tab completion of commands, backends, globals and properties. It calls nothing that the user wrote but getters. */
import { BACKENDS } from "../backends.js";
import { COMMAND_HELP, NODE_COMMANDS } from "./command-names.js";

const COMMANDS = [...Object.keys(COMMAND_HELP), ...NODE_COMMANDS].map((name) => `.${name}`);

function propertiesOf(value: unknown): string[] {
  if (value === null || value === undefined) return [];
  const names: string[] = [];
  const isLong = Array.isArray(value) || ArrayBuffer.isView(value) || typeof value === "string";
  const first: unknown = isLong ? Object.getPrototypeOf(value) : Object(value);
  for (let layer = first; layer !== null && layer !== Object.prototype; layer = Object.getPrototypeOf(layer)) {
    names.push(...Object.getOwnPropertyNames(layer));
  }
  return names.filter((name) => /^[A-Za-z_][\w$]*$/.test(name) && name !== "constructor");
}

function candidates(line: string, word: string): readonly string[] {
  if (/^\s*\.\w*$/.test(line)) return COMMANDS;
  if (/^\s*\.backend\s/.test(line)) return BACKENDS;
  const path = word.split(".").slice(0, -1);
  try {
    const owner = path.reduce<unknown>((value, key) => (value as Record<string, unknown>)[key], globalThis);
    return propertiesOf(owner).map((name) => [...path, name].join("."));
  } catch {
    return [];
  }
}

/** The completions of the last word of a line, and that word. */
export function complete(line: string): [string[], string] {
  const [word] = (/^\s*\.backend\s/.test(line) ? /\S*$/ : /[\w$.]*$/).exec(line)!;
  const fitting =
    word === "" && !line.includes(".backend") ? [] : candidates(line, word).filter((name) => name.startsWith(word));
  return [[...new Set(fitting)].sort(), word];
}
