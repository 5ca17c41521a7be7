/** A device with only what WebGPU guarantees: no subgroups, 8 buffers to a kernel and 16 KiB of workgroup memory. */
import { add, matmul, max, sum } from "cotangent";
import { beforeAll, expect, test } from "vitest";
import { intercept, seen } from "../support/counters.js";
import { describeOnGpu } from "../support/gpu.js";
import { expectAgreement, kernelsOf, whole } from "./agreement.js";
import { useLargeGpu } from "./large-gpu.js";

describeOnGpu("the least device", () => {
  beforeAll(() => intercept("GPUAdapter.requestDevice", (original) => original()));
  useLargeGpu();

  test("reduces without subgroups", async () => {
    const x = whole([3, 70_001]);
    await expectAgreement((y) => [sum(y), max(y, { axis: 1 })], x);
    expect(kernelsOf((y) => sum(y), x)[0].source).not.toContain("subgroup");
  });

  test("splits a sum of more arrays than a kernel may bind", async () => {
    const terms = Array.from({ length: 20 }, () => whole([20_000]));
    await expectAgreement((...xs) => sum(xs.reduce((a, b) => add(a, b))), ...terms);
    expect(seen.device!.limits.maxStorageBuffersPerShaderStage).toBe(8);
  });

  test("multiplies in tiles that fit", async () => {
    await expectAgreement((a, b) => matmul(a, b), whole([1409, 17]), whole([17, 1531]));
  });
});
