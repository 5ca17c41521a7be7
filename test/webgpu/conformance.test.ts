import { cumsum, matmul, sum } from "cotangent";
import { test } from "vitest";
import { describeConformance } from "../conformance/harness.js";
import { describeOnGpu } from "../support/gpu.js";
import { expectAgreement, whole } from "./agreement.js";

describeOnGpu("webgpu in Node", () => {
  describeConformance({
    backend: "webgpu",
    skipIeee: true,
    suites: ["core", "control", "more-control"],
    modes: ["jit"],
    sample: 0.15,
  });
  describeConformance({ backend: "webgpu", skipIeee: true, modes: ["eager"], sample: 0.02 });
  describeConformance({ backend: "webgpu", dtype: "float64", sample: 0.03 });

  test("larger arrays are right as this adapter schedules them", async () => {
    await expectAgreement((a, b) => matmul(a, b), whole([70, 67]), whole([67, 129]));
    await expectAgreement((a, b) => matmul(a, b), whole([9, 5001]), whole([5001, 12]));
    await expectAgreement((x) => [sum(x), sum(x, { axis: 0 }), cumsum(x)], whole([3001, 100]));
  });
});
