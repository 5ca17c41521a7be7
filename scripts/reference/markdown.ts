/** The API reference as a page of the manual. */
import { format, resolveConfig } from "prettier";
import type { Documented } from "../../repl/reference.js";

export const REFERENCE_PAGE = "docs/api.md";

const INTRODUCTION = `# API reference

\`npm run docs\` writes this page from the doc comments, which \`.doc NAME\` also shows in the REPL. Each entry gives the
form of the call, with the names of its options. An editor shows the full shape types.`;

const anchorOf = (heading: string): string =>
  heading
    .toLowerCase()
    .replace(/[^\w ]/g, "")
    .replaceAll(" ", "-");

function entry(item: Documented): string {
  const { name, usage, summary, fields, examples } = item;
  return [
    `### ${item.entry === "cotangent/fp" ? "fp." : ""}${name}`,
    usage.map((form) => `\`${form}\``).join(", or "),
    summary,
    fields.map((field) => `- \`${field.name}\`: ${field.summary}`).join("\n"),
    examples.length > 0 ? ["```js", ...examples, "```"].join("\n") : "",
  ].join("\n\n");
}

export async function referencePage(reference: readonly Documented[]): Promise<string> {
  const groups = [...new Set(reference.map(({ group }) => group))];
  const contents = groups.map((group) => `[${group}](#${anchorOf(group)})`).join(" · ");
  const sections = groups.flatMap((group) => [
    `## ${group}`,
    ...reference.filter((item) => item.group === group).map(entry),
  ]);
  const options = { ...(await resolveConfig(REFERENCE_PAGE)), filepath: REFERENCE_PAGE };
  return format([INTRODUCTION, contents, ...sections].join("\n\n"), options);
}
