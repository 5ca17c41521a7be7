/** Completions and help on hover, from the API reference. */
import { ifNotIn, type Completion, type CompletionSource } from "@codemirror/autocomplete";
import { javascriptLanguage } from "@codemirror/lang-javascript";
import { syntaxTree } from "@codemirror/language";
import type { EditorState, Extension } from "@codemirror/state";
import { hoverTooltip } from "@codemirror/view";
import { nameInScope, type Documented } from "../reference.js";
import { element } from "./element.js";
import { codeBlock } from "./highlight.js";

type Topic = Pick<Documented, "usage" | "summary"> & Partial<Documented>;

/** The owner of the members that are offered after a dot, where no namespace stands before it. */
const ANY_VALUE = ".";
const NO_OWNER = "";
const TYPES_WITH_METHODS = ["NDArray", "Places"];

/** What each owner has, by name. */
async function loadTopics(): Promise<Map<string, Map<string, Topic>>> {
  const reference = (await (await fetch("reference.json")).json()) as Documented[];
  const owners = new Map<string, Map<string, Topic>>();
  const add = (owner: string, name: string, topic: Topic): void => {
    if (!owners.has(owner)) owners.set(owner, new Map());
    if (!owners.get(owner)!.has(name)) owners.get(owner)!.set(name, topic);
  };
  for (const item of reference) {
    if (TYPES_WITH_METHODS.includes(item.name)) {
      for (const { name, summary } of item.fields) add(ANY_VALUE, name.split("(")[0], { usage: [name], summary });
    }
    if (item.usage[0].startsWith("type ") || item.entry === "cotangent/props/vitest") continue;
    nameInScope(item)
      .split(".")
      .forEach((name, i, path) => {
        const namespace = { usage: [name], summary: "A namespace. Type a dot to see its members." };
        add(path.slice(0, i).join("."), name, i === path.length - 1 ? item : namespace);
      });
  }
  add(NO_OWNER, "pi", { usage: ["pi"], summary: "`Math.PI`." });
  return owners;
}

const prose = (text: string): (Node | string)[] =>
  text.split("`").map((part, i) => (i % 2 ? element("code", "", part) : part));

const helpOn = ({ usage, summary, fields = [], examples = [] }: Topic): HTMLElement =>
  element(
    "div",
    "help",
    codeBlock(usage.join("\n")),
    element("p", "", ...prose(summary)),
    ...fields.map(({ name, summary: text }) => element("p", "", ...prose(`\`${name}\`: ${text}`))),
    ...examples.slice(0, 1).map(codeBlock),
  );

function isDeclared(state: EditorState, name: string): boolean {
  const cursor = syntaxTree(state).cursor();
  while (cursor.next()) {
    if (cursor.name === "VariableDefinition" && state.sliceDoc(cursor.from, cursor.to) === name) return true;
  }
  return false;
}

export function libraryHelp(): Extension {
  const loading = loadTopics();

  /** The names that may stand at this position. The language's own objects, such as `Math`, have none of ours. */
  async function topicsAt(state: EditorState, position: number): Promise<Map<string, Topic> | undefined> {
    const owners = await loading;
    const before = state.sliceDoc(state.doc.lineAt(position).from, position);
    if (!before.endsWith(".") || before.endsWith("...")) return owners.get(NO_OWNER);
    const [written] = /[\w$.]*(?=\.$)/.exec(before)!;
    if (written === "float64") return owners.get(NO_OWNER);
    const path = written.replace(/^float64\./, "");
    if (/^(\d|console$|[A-Z]\w\w)/.test(path)) return undefined;
    return (path && !isDeclared(state, path) && owners.get(path)) || owners.get(ANY_VALUE);
  }

  const complete: CompletionSource = async (context) => {
    const { from, text } = context.matchBefore(/[\w$]*/)!;
    const followsDot = context.matchBefore(/[^.]\./) !== null;
    if (/^\d/.test(text) || (text === "" && !followsDot && !context.explicit)) return null;
    const options = Array.from((await topicsAt(context.state, from)) ?? [], ([label, topic]): Completion => ({
      label,
      type: topic.usage[0].includes("(") ? "function" : "property",
      detail: /\(.*/.exec(topic.usage[0])?.[0] ?? "",
      info: () => helpOn(topic),
    }));
    return { from, options, validFor: /^[\w$]*$/ };
  };

  const hover = hoverTooltip(async ({ state }, position, side) => {
    const { name: kind, from, to } = syntaxTree(state).resolveInner(position, side);
    const name = state.sliceDoc(from, to);
    const isOurs = kind === "PropertyName" || (kind === "VariableName" && !isDeclared(state, name));
    const topic = isOurs && (await topicsAt(state, from))?.get(name);
    return topic ? { pos: from, end: to, create: () => ({ dom: helpOn(topic) }) } : null;
  });

  const autocomplete = ifNotIn(["LineComment", "BlockComment", "String", "VariableDefinition"], complete);
  return [javascriptLanguage.data.of({ autocomplete }), hover];
}
