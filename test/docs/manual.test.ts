import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { transform } from "sucrase";
import { afterAll, expect, test } from "vitest";
import { blocksOf, modulesOf, PAGES, patternOf, withAssertions } from "./blocks.js";

/** Inside the checkout, where "cotangent" is the built package. */
const folder = resolve(mkdtempSync("build/manual-"));
afterAll(() => rmSync(folder, { recursive: true }));

const node = (args: readonly string[], input?: string) =>
  spawnSync(process.execPath, args, { cwd: folder, input, encoding: "utf8", timeout: 100_000 });

function written(page: string, extension: string, convert: (module: string) => string): string[] {
  return modulesOf(page).map((module, i) => {
    const path = join(folder, `${basename(page)}.${i}.${extension}`);
    writeFileSync(path, convert(module));
    return path;
  });
}

test("every TypeScript block type-checks", () => {
  const files = PAGES.flatMap((page) => written(page, "mts", (module) => module));
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: "nodenext",
    target: "es2023",
    types: ["node"],
  };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions, files }));
  expect(files.length).toBeGreaterThan(10);
  expect(node([resolve("node_modules/typescript/bin/tsc")]).stdout).toBe("");
});

const transcriptsOf = (page: string) => blocksOf(page).filter(({ info }) => info === "js repl");

test.each(PAGES.filter((page) => modulesOf(page).length > 0))(
  "the code in %s runs, and prints what it says",
  (page) => {
    const stripped = (module: string): string =>
      transform(withAssertions(module), { transforms: ["typescript"], disableESTransforms: true }).code;
    const { status, stderr } = node([resolve("test/docs/runner.mjs"), ...written(page, "mjs", stripped)]);
    expect(status, stderr).toBe(0);
  },
);

test.each(PAGES.filter((page) => transcriptsOf(page).length > 0))(
  "the transcripts in %s are one session of the command",
  (page) => {
    const lines = transcriptsOf(page).flatMap(({ code }) => code.split("\n"));
    const isTyped = (line: string): boolean => /^(>|\.\.\.) /.test(line);
    const typed = [
      "void (process.stderr.write = (text) => process.stdout.write(text))",
      ...lines.filter(isTyped).map((line) => line.replace(/^\S+ /, "")),
    ];
    const { stdout } = node([resolve("dist/cli.js")], typed.join("\n"));
    expect(stdout.replace(/\s/g, ""), stdout).toMatch(
      new RegExp(patternOf(lines.filter((line) => !isTyped(line)).join(""))),
    );
  },
);

test.each(PAGES)("the links in %s lead to files that exist", (page) => {
  const prose = readFileSync(page, "utf8").replace(/```[^]*?```|`[^`]*`/g, "");
  const targets = [...prose.matchAll(/\]\((?!\w+:|#)([^)#]+)/g)].map(([, target]) => target);
  expect(targets.filter((target) => !existsSync(join(dirname(page), target)))).toEqual([]);
});
