/** What each command prints. */
import { currentBackend, explain, makeGraph, toSource, useBackend, type BackendName } from "cotangent";
import { chartOf, type Item } from "../chart.js";
import type { Quoted } from "../language/compile.js";
import { subjectOf, summaryOf, type Subject } from "../subject.js";
import { checked } from "./check.js";
import { COMMAND_HELP, commandList, type CommandName } from "./command-names.js";
import { documentation } from "./doc.js";
import { evaluate, quote, readSource, stoppable } from "./evaluate.js";
import { bold, dim } from "./output.js";
import { drawChart, resolution } from "./plot.js";
import { timed } from "./time.js";

type Command = (text: string, signal: AbortSignal) => string | Promise<string | undefined>;

function argumentsOf(name: CommandName, text: string): Quoted[] {
  const [argument, help] = COMMAND_HELP[name];
  if (text === "") throw new SyntaxError(`.${name} needs an argument: .${name} ${argument} gives ${help}`);
  return quote(text);
}

function onlyArgument(name: CommandName, text: string): Quoted {
  const [first, ...others] = argumentsOf(name, text);
  if (others.length > 0) throw new SyntaxError(`.${name} takes one expression, such as f(x)`);
  return first;
}

const onSubject =
  (name: CommandName, show: (subject: Subject) => string | Promise<string>): Command =>
  async (text) => {
    const quoted = onlyArgument(name, text);
    const subject = await subjectOf(quoted, stoppable);
    const shown = await stoppable(() => show(subject));
    const note = `// The arguments count as constants, as tracing them gives ${subject.obstacle}`;
    return subject.obstacle === undefined ? shown : `${dim(note)}\n${shown}`;
  };

function kernels({ f, args }: Subject): string {
  const explanation = explain(f)(...args);
  const listed = explanation.kernels.map(
    ({ name, on, source }) => `${bold(name)} ${dim(`on ${on}`)}\n${source.trimEnd()}`,
  );
  return [...listed, summaryOf(explanation)].join("\n\n");
}

export const COMMANDS: Readonly<Record<CommandName, Command>> = {
  graph: onSubject("graph", ({ f, args }) => String(makeGraph(f)(...args))),
  source: onSubject("source", ({ f, args }) => toSource(f)(...args).trimEnd()),
  kernels: onSubject("kernels", kernels),
  check: onSubject("check", checked),
  time: (text, signal) => timed(onlyArgument("time", text), signal),
  plot: async (text) => {
    const items: Item[] = [];
    for (const { source, value } of argumentsOf("plot", text))
      items.push({ label: source, value: await stoppable(value) });
    return drawChart(await chartOf(items, resolution(), stoppable));
  },
  doc: documentation,
  backend: async (text) => {
    if (text !== "") await useBackend(text.replace(/^(["'])(.*)\1$/, "$2") as BackendName);
    return currentBackend();
  },
  load: (path) => evaluate(readSource(path)).then(() => undefined),
  help: () =>
    [
      "Everything in cotangent and cotangent/props is in scope, and cotangent/fp as fp. Operators work on arrays.",
      "a @ b is the matrix product, and x[i], x[i, j], x[1:], x[:, null] and x[x > 0] index as in NumPy.",
      commandList(),
      `  ${".break .editor .save .exit".padEnd(27)}as in Node`,
      "Tab completes, Ctrl-C stops an evaluation, and _ is the last result.",
    ].join("\n"),
};
