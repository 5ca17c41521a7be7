/**
 * The code in the manual. A `ts` block is a module, `ts continued` goes on from the one before it, `ts fragment` is
 * left alone, and `js repl` is a transcript. After a statement, `// => text` is what it prints, where `...` stands for
 * anything, and `// throws Name` is what it throws.
 */
import { existsSync, readdirSync, readFileSync } from "node:fs";

export const PAGES = ["README.md", ...readdirSync("docs").map((name) => `docs/${name}`)].filter(
  (path) => path.endsWith(".md") && existsSync(path),
);

interface Block {
  readonly info: string;
  /** Of its first line of code. */
  readonly line: number;
  readonly code: string;
}

const lineCount = (text: string): number => text.split("\n").length;

export function blocksOf(page: string): Block[] {
  const text = readFileSync(page, "utf8");
  return [...text.matchAll(/^( *)```(.*)\n([^]*?)^\1```$/gm)].map((match) => ({
    info: match[2].trim(),
    line: lineCount(text.slice(0, match.index)) + 1,
    code: match[3],
  }));
}

/** Each with its code on the lines that it has in the page, so that a message points there. */
export function modulesOf(page: string): string[] {
  const modules: string[] = [];
  for (const { info, line, code } of blocksOf(page)) {
    if (info !== "ts" && info !== "ts continued") continue;
    const before = info === "ts" ? "" : modules.pop()!;
    modules.push(before + "\n".repeat(line - lineCount(before)) + code);
  }
  return modules;
}

/** Matches the same text with any white space, and with anything for `...`. */
export const patternOf = (expected: string): string =>
  `^${expected
    .replace(/\s/g, "")
    .split("...")
    .map((part) => part.replace(/[^\w]/g, (mark) => `[${/[\\\]^]/.test(mark) ? "\\" : ""}${mark}]`))
    .join(".*")}$`;

/** The module with its claims turned into assertions, which `runner.mjs` defines. */
export const withAssertions = (module: string): string =>
  module
    .replace(
      /; \/\/ => (.*)/g,
      (_, text: string) => `; expectPrinted(${JSON.stringify(patternOf(text))}, ${JSON.stringify(text)});`,
    )
    .replace(
      /^(.*;) \/\/ throws (\w+).*/gm,
      'try { $1 expectThrown(undefined, "$2"); } catch (error) { expectThrown(error, "$2"); }',
    );
