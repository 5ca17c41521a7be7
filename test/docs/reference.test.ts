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
