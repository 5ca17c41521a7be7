import { array, grad, ones, square, sum, useBackend } from "cotangent";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { checkAgainstDifferences } from "../../examples/support/differences.js";
import { noise } from "../../examples/support/noise.js";
import { checkValues } from "../../examples/support/report.js";

let printed = "";

beforeEach(() => {
  printed = "";
  vi.spyOn(console, "log").mockImplementation((line: string) => void (printed += `${line}\n`));
});

afterEach(async () => {
  vi.restoreAllMocks();
  process.exitCode = undefined;
  await useBackend("wasm");
});

test("npm start solves the five problems on gpu.js", async () => {
  await import("../../examples/start.js");
  expect(printed).not.toContain("FAILED");
  expect(process.exitCode).toBeUndefined();
  for (const line of [
    /answer +float32\[/g,
    /backend +gpujs:\w+/g,
    /time +\d/g,
    /passed.* numerical differentiation/g,
  ]) {
    expect(printed.match(line)).toHaveLength(5);
  }
  for (const known of ["is 1000", "100 throughout", "12.5, 65, 105, 170", "-230, -310", "on the CPU in wasm"]) {
    expect(printed).toContain(known);
  }
});

test.each([
  ["thomas", "every equation holds"],
  ["pendulum", "of the truth"],
])("the %s example passes its checks", async (name, last) => {
  await import(`../../examples/${name}.ts`);
  expect(printed).toContain(last);
  expect(printed).not.toContain("FAILED");
  expect(process.exitCode).toBeUndefined();
});

test.each([1, NaN])("one element of a gradient that is off by %d fails the run", async (fault) => {
  const x = noise([1000]);
  const wrong = grad((given) => sum(square(given)))(x).dataSync();
  wrong[617] += fault;
  await checkAgainstDifferences((given) => sum(square(given)), x, array(wrong));
  expect(printed).toContain("FAILED");
  expect(process.exitCode).toBe(1);
});

test("a wrong value fails the run, and both are shown", async () => {
  await checkValues("it is", ones([2]), [1, 2]);
  expect(printed).toMatch(/FAILED.* it is 1 throughout, not 1, 2/);
  expect(process.exitCode).toBe(1);
});
