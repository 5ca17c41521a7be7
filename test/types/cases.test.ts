/**
 * Compiles cases/ and programs/. A line that ends in `// is T` must have the type that prints as `T`, one that ends in
 * `// refused: words` must be refused with those words, and every other line must compile.
 */
import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { compile, COMPILERS, shownType, type Compiler, type Diagnostic } from "./compilers.js";

const FILES = Object.fromEntries(
  ["cases/", "programs/"].flatMap((path) => {
    const folder = new URL(path, import.meta.url);
    return readdirSync(folder).map((name) => [name, readFileSync(new URL(name, folder), "utf8")]);
  }),
);

/** The compilers order the members of a union differently, and one names types through the namespace `c`. */
const sorted = (type: string): string =>
  type
    .replaceAll(/\bc\./g, "")
    .replaceAll(/[\w"]+(?: \| [\w"]+)+(?![\w<])/g, (union) => union.split(" | ").sort().join(" | "));

function complaint(line: string, diagnostics: readonly Diagnostic[]): string | undefined {
  const [, kind, expected] = /\/\/ (is|refused:) (.*)$/.exec(line) ?? [];
  const said = diagnostics
    .map((diagnostic) => shownType(diagnostic) ?? diagnostic.text.replaceAll('\\"', '"'))
    .join("\n");
  if (kind === "is" ? sorted(said) === sorted(expected) : kind ? said.includes(expected) : said === "")
    return undefined;
  return `${line.trim()}\n  but the compiler says: ${said || "nothing"}`;
}

describe.each(Object.keys(COMPILERS) as Compiler[])("%s", (compiler) => {
  let all: Diagnostic[] | undefined;
  const diagnostics = (): Diagnostic[] => (all ??= compile(compiler, FILES, { checksDeclarations: true }));

  test.each(Object.keys(FILES))("%s", (name) => {
    const own = diagnostics().filter(({ file }) => file === name);
    const lines = FILES[name].split("\n");
    expect(
      lines.flatMap(
        (text, i) =>
          complaint(
            text,
            own.filter(({ line }) => line === i + 1),
          ) ?? [],
      ),
    ).toEqual([]);
  });

  test("the declarations themselves", () => {
    expect(diagnostics().filter(({ file }) => !(file in FILES))).toEqual([]);
  });
});
