import { describeConformance } from "../conformance/harness.js";
import { describeOnGpu } from "../support/gpu.js";

describeOnGpu("webgpu in Node", () => {
  describeConformance({ backend: "webgpu", skipIeee: true, suites: ["core", "control"], modes: ["jit"], sample: 0.2 });
  describeConformance({ backend: "webgpu", skipIeee: true, modes: ["eager"], sample: 0.02 });
  describeConformance({ backend: "webgpu", dtype: "float64", sample: 0.03 });
});
