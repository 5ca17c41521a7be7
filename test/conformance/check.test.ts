import * as cotangent from "cotangent";
import { expect, test } from "vitest";
import { failureOf, type Case } from "./check.js";

const pair = { shape: [2], dtype: "float", data: [1, "NaN"] } as const;
const verdict = (source: string): Promise<string | undefined> => {
  const testCase: Case = { id: "value/probe", source, inputs: [pair], expected: { y: [pair] }, tol: 1e-5 };
  return failureOf(testCase, cotangent, "float32", "eager");
};

test("a result within the tolerance passes", async () => {
  expect(await verdict("(x) => ({ y: [add(x, 1e-6)] })")).toBeUndefined();
});

test.each([
  ["({ y: [add(x, 1e-4)] })", "result.y[0]: element 0 should be 1"],
  ["({ y: [ones([2])] })", "element 1 should be NaN, got 1"],
  ["({ y: [mul(x, NaN)] })", "element 0 should be 1, got NaN"],
  ['({ y: [astype(x, "float64")] })', "expected float32[2], got float64[2]"],
  ["({ y: [reshape(x, [1, 2])] })", "expected float32[2], got float32[1, 2]"],
  ["({ y: [x, x] })", "result.y: expected a list of 1, got a list of 2"],
  ["({ z: [x] })", "result: expected {y}, got {z}"],
  ["sum(x, 0)", "threw DTypeError"],
])("%s fails", async (body, reason) => {
  expect(await verdict(`(x) => ${body}`)).toContain(reason);
});
