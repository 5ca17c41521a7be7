/** `.doc`: the API reference in the terminal. */
import { readFileSync } from "node:fs";
import { lookUp, nameInScope, type Documented } from "../reference.js";
import { bold, dim, painted } from "./output.js";

const WIDTH = 80;

/** The build puts this module among the chunks, and the reference beside them. */
const readReference = (): Documented[] =>
  JSON.parse(readFileSync(new URL("../reference.json", import.meta.url), "utf8")) as Documented[];

function filled(text: string, indent: string): string {
  const lines =
    text.replace(/\s+/g, " ").match(new RegExp(`\\S(.{0,${WIDTH - indent.length - 1}}(?= |$)|\\S*)`, "g")) ?? [];
  return lines.map((line) => indent + line).join("\n");
}

function listing(items: readonly Documented[]): string {
  const groups = [...new Set(items.map(({ group }) => group))];
  const namesIn = (group: string): string[] => items.filter((item) => item.group === group).map(nameInScope);
  return groups.map((group) => `${bold(group)}\n${filled(namesIn(group).join(" "), "  ")}`).join("\n");
}

function page({ usage, entry, summary, fields, examples }: Documented): string {
  const sections = [
    `${usage.map(bold).join("\n")}  ${dim(`from "${entry}"`)}`,
    ...summary.split("\n\n").map((paragraph) => filled(paragraph, "  ")),
    fields.map((field) => `  ${bold(field.name)}\n${filled(field.summary, "    ")}`).join("\n"),
    examples.map((example) => painted("36", example.replace(/^/gm, "  "))).join("\n"),
  ];
  return sections.filter(Boolean).join("\n\n");
}

export function documentation(query: string): string {
  const reference = readReference();
  const found = query === "" ? reference : lookUp(reference, query);
  if (!Array.isArray(found)) return page(found);
  if (found.length === 0) throw new ReferenceError(`.doc: nothing is called ${query}; .doc alone lists every name`);
  return listing(found);
}
