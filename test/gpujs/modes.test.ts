import { useBackend } from "cotangent";
import { beforeAll, describe, test } from "vitest";
import { describeConformance } from "../conformance/harness.js";
import { describeOnGpu } from "../support/gpu.js";
import { KERNELS } from "./kernels.js";
import { TRAPS } from "./traps.js";

function declareChecks(backend: "gpujs:webasm" | "gpujs:cpu" | "gpujs:webgpu"): void {
  beforeAll(() => useBackend(backend).then(() => useBackend("wasm")));
  for (const [name, check] of Object.entries({ ...TRAPS, ...KERNELS })) test(name, () => check(backend));
}

describe("the webasm mode", () => {
  describeConformance({ backend: "gpujs:webasm", suites: ["core", "control", "more-control"], sample: 0.15 });
  declareChecks("gpujs:webasm");
});

describe("the cpu mode", () => {
  describeConformance({ backend: "gpujs:cpu", suites: ["core", "control", "more-control"], sample: 0.03 });
  declareChecks("gpujs:cpu");
});

describeOnGpu("the webgpu mode", () => {
  describeConformance({
    backend: "gpujs:webgpu",
    suites: ["core", "control", "more-control"],
    skipIeee: true,
    sample: 0.04,
  });
  declareChecks("gpujs:webgpu");
});
