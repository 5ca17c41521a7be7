import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

// The compiler merges the matchers into vitest's `Assertion` only if it has read vitest's declarations by then.
test("the matchers' declarations load vitest's first, whatever the order of a user's imports", () => {
  expect(readFileSync("dist/types/props/vitest.d.ts", "utf8")).toMatch(/^import "vitest";$/m);
});
