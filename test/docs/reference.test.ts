import * as cotangent from "cotangent";
import * as fp from "cotangent/fp";
import * as props from "cotangent/props";
import * as matchers from "cotangent/props/vitest";
import { flow, pipe } from "fp-ts/lib/function.js";
import { readFileSync } from "node:fs";
import { transform } from "sucrase";
import { expect, test } from "vitest";
import type { Documented } from "../../repl/reference.js";
import { REFERENCE_PAGE, referencePage } from "../../scripts/reference/markdown.js";

const reference: Documented[] = JSON.parse(readFileSync("dist/reference.json", "utf8"));
const ENTRIES: Record<string, object> = {
  cotangent,
  "cotangent/fp": fp,
  "cotangent/props": props,
  "cotangent/props/vitest": matchers,
};

test("every export is in the reference, with a summary", () => {
  for (const [entry, module] of Object.entries(ENTRIES)) {
    const documented = new Set(reference.filter((item) => item.entry === entry).map(({ name }) => name.split(".")[0]));
    expect(Object.keys(module).filter((name) => !documented.has(name))).toEqual([]);
  }
  expect(reference.filter(({ summary }) => summary === "").map(({ name }) => name)).toEqual([]);
});

test("no function stands among the types, and no option has the description of another thing", () => {
  const misplaced = reference.filter(({ group, usage }) => group === "Types" && usage[0].includes("("));
  expect(misplaced.map(({ name }) => name)).toEqual([]);
  const { fields } = reference.find(({ name }) => name === "scan")!;
  expect(fields).toMatchObject([
    { name: "length", summary: expect.stringContaining("number of steps") },
    { name: "reverse" },
  ]);
});

/** Every list of this length that can be drawn from `pool`. */
const listsOf = (pool: readonly unknown[], length: number): unknown[][] =>
  length === 0 ? [[]] : listsOf(pool, length - 1).flatMap((list) => pool.map((item) => [...list, item]));

/** The options that a function says it has when it is given another, once some arguments get it that far. */
async function optionsTakenBy(f: Function, count: number): Promise<string[] | undefined> {
  const pool = [cotangent.eye(2), cotangent.sum, 1, [1], cotangent.random.key(0), cotangent.ones([2]), {}];
  for (const args of listsOf(pool, count)) {
    try {
      const result = await f(...args, { noSuchOption: 1 });
      if (typeof result === "function") for (const x of pool) await (async () => result(x))().catch(throwIfOption);
    } catch (error) {
      const known = /"noSuchOption"; the options are (.*)/.exec((error as Error).message);
      if (known) return known[1].split(", ");
    }
  }
  return undefined;
}

function throwIfOption(error: Error): void {
  if (error.message.includes("noSuchOption")) throw error;
}

test("the options in the reference are those that each function takes", async () => {
  const [documented, taken]: Record<string, unknown>[] = [{}, {}];
  for (const { name, entry, usage } of reference) {
    for (const form of usage) {
      const [, before, options] = /\((.*)\{ (.*) \}\)$/.exec(form) ?? [];
      if (!options) continue;
      const f = name.split(".").reduce((owner, key) => owner[key], ENTRIES[entry]);
      documented[`${entry} ${form}`] = options.split(", ").sort();
      taken[`${entry} ${form}`] = (await optionsTakenBy(f, before.split(",").length - 1))?.sort();
    }
  }
  expect(Object.keys(documented).length).toBeGreaterThan(100);
  expect(taken).toEqual(documented);
});

test("the page is up to date; `npm run docs` writes it", async () => {
  expect(readFileSync(REFERENCE_PAGE, "utf8")).toBe(await referencePage(reference));
});

test("every example runs", async () => {
  const failures: string[] = [];
  const seen = new Set<string>();
  for (const { name, entry, examples } of reference) {
    const scope = { ...cotangent, ...ENTRIES[entry], pipe, flow, expect, load: (name: string) => import(name) };
    for (const example of examples.filter((text) => !seen.has(text) && seen.add(text))) {
      const { code } = transform(example.replaceAll("import(", "load("), { transforms: ["typescript"] });
      await cotangent.useBackend("wasm");
      try {
        // oxlint-disable-next-line typescript/no-implied-eval -- running the text is the test
        await new Function(...Object.keys(scope), `return (async () => { ${code}\n})()`)(...Object.values(scope));
      } catch (error) {
        failures.push(`${name} of ${entry}: ${example}: ${String(error)}`);
      }
    }
  }
  expect(seen.size).toBeGreaterThan(50);
  expect(failures).toEqual([]);
});
