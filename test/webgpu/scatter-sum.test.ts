import { describe, test } from "vitest";
import { expectAccurateSums, expectMeanOfOneId } from "../support/crowded-sums.js";
import { describeOnGpu } from "../support/gpu.js";

describe("reference", () => {
  test("one frequent id", () => expectMeanOfOneId("reference", 1e5));
  test("terms of every size", () => expectAccurateSums("reference", 20_000));
});

for (const backend of ["webgpu", "gpujs:webgpu"] as const) {
  describeOnGpu(backend, () => {
    test("one frequent id", () => expectMeanOfOneId(backend, 1e6));
    test("terms of every size", () => expectAccurateSums(backend, 20_000));
  });
}
