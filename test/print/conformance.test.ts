import * as cotangent from "cotangent";
import { beforeAll, expect, test } from "vitest";
import { failureOf, type Library } from "../conformance/check.js";
import { selectCases } from "../conformance/harness.js";
import { viaSource } from "./printed.js";

beforeAll(() => cotangent.useBackend("reference"));

const printing = { ...cotangent, wrap: viaSource } as Library;

test.each(["float32", "float64"] as const)("the printed source of each case agrees with JAX in %s", async (dtype) => {
  const cases = selectCases({ dtype, sample: dtype === "float32" ? 0.3 : 0.1 }).filter(({ eagerOnly }) => !eagerOnly);
  const failures: string[] = [];
  for (const testCase of cases) {
    const failure = await failureOf({ ...testCase, source: `wrap(${testCase.source})` }, printing, dtype, "eager");
    if (failure) failures.push(`${testCase.id}: ${failure}\n  ${testCase.source}`);
  }
  expect(cases.length).toBeGreaterThan(100);
  expect(failures.length, failures.slice(0, 20).join("\n")).toBe(0);
});
