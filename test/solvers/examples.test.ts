import { afterEach, expect, test, vi } from "vitest";

afterEach(() => void (vi.restoreAllMocks(), vi.unstubAllEnvs()));

// Each example asserts on its own result as it goes. The large ones run at a smaller size.
test.each([
  ["epidemic", /contacts a day +0\.\d+ ± /],
  ["bratu", /differences give the same slope/],
  ["bundle-adjustment", /what is left is noise/],
])("the %s example runs to its end", async (name, ending) => {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  vi.stubEnv("SIDE", "61").stubEnv("POINTS", "500");
  await import(`../../examples/${name}.ts`);
  expect(log.mock.calls.join("\n")).toMatch(ending);
});
