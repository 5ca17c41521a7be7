import { expect, test, vi } from "vitest";

test.each(["ndarray", "operand", "functions/unary", "functions/promotion", "functions/slice", "functions/tree"])(
  "the package works when core/%s is the first of its import cycle to load",
  async (first) => {
    vi.resetModules();
    await import(/* @vite-ignore */ `../../core/${first}.js`);
    const { array } = await import("cotangent");
    expect(array([1, 2]).neg().slice(1).item()).toBe(-2);
  },
);

test("every export can name a parameter", async () => {
  const names = Object.keys(await import("cotangent"));
  // oxlint-disable-next-line typescript/no-implied-eval -- only the parser knows every reserved word
  expect(() => new Function(...names, '"use strict";')).not.toThrow();
});
