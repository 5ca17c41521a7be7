/** The commands and their help, apart from what they do: the prompt needs these before the library has loaded. */

export const COMMAND_HELP = {
  graph: ["CALL", "the expression graph of a call, such as grad(sin)(1)"],
  source: ["CALL", "the same as a module that runs"],
  kernels: ["CALL", "the kernels that the backend compiles it to"],
  check: ["CALL", "test its derivatives, batching, backend and compilation against slower methods"],
  time: ["EXPRESSION", "how long it takes the first time, and after that"],
  plot: ["F, ... [, FROM, TO]", "draw functions (one alone with its derivative), vectors, or a matrix"],
  doc: ["[NAME]", "the documentation of a function, or a list of them all"],
  backend: ["[NAME]", "show or choose the backend"],
  load: ["FILE", "run a file as if it were typed, keeping its variables"],
  help: ["", "this list"],
} as const;

export type CommandName = keyof typeof COMMAND_HELP;

/** Those that Node's REPL carries out. */
export const NODE_COMMANDS: readonly string[] = ["break", "editor", "exit", "save"];

export const isCommand = (name: string): name is CommandName => Object.hasOwn(COMMAND_HELP, name);

/** The name and the rest of a line that starts with a dot and a letter. */
export function commandIn(line: string): readonly [name: string, rest: string] | undefined {
  const match = /^\s*\.([a-z]\w*)(?:\s+([^]*))?$/i.exec(line);
  return match ? [match[1], match[2]?.trim() ?? ""] : undefined;
}

/** Whether the lines that follow, past any comments, can only go on from the one before, as in a chain of methods. */
export function continues(lines: readonly string[]): boolean {
  const line = lines.find((each) => !/^\s*\/\//.test(each)) ?? "";
  const [name] = commandIn(line) ?? [];
  if (name !== undefined && (isCommand(name) || NODE_COMMANDS.includes(name) || line.startsWith("."))) return false;
  return /^\s*(\.\D|[?:*%&|,]|(else|catch|finally)\b)|^\s+[-+/^<>=!]=* /.test(line);
}

export const commandList = (): string =>
  Object.entries(COMMAND_HELP)
    .map(([name, [argument, help]]) => `  ${`.${name} ${argument}`.padEnd(27)}${help}`)
    .join("\n");
