import { describeConformance } from "../conformance/harness.js";

describeConformance({ backend: "wasm", dtype: "float32", suites: ["core", "control", "more-control"], modes: ["jit"] });
describeConformance({
  backend: "wasm",
  dtype: "float64",
  suites: ["core", "control", "more-control"],
  modes: ["jit"],
  sample: 0.15,
});
describeConformance({ backend: "wasm", dtype: "float32", suites: ["core"], modes: ["eager"], sample: 0.1 });
