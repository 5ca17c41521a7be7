import { afterEach, expect, test, vi } from "vitest";

afterEach(() => void vi.restoreAllMocks());

// Each example asserts on its own result as it goes.
test.each([
  ["curve-fit", /growth \(1\/year\) +0\.016\d+ ± /],
  ["classifier", /the reloaded weights give the same logits/],
  ["hamiltonian-monte-carlo", /Body Mass.* R-hat +1\.0/],
  ["deconvolution", /the edges are back/],
  ["u-net", /the resumed run ends with the same bits/],
  ["transformer", /fresh lists are reversed/],
])("the %s example runs to its end", async (name, ending) => {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  await import(`../../examples/${name}.ts`);
  expect(log.mock.calls.join("\n")).toMatch(ending);
});
