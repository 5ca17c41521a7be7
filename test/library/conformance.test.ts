import { describeConformance } from "../conformance/harness.js";

describeConformance({ backend: "wasm", dtype: "float32", suites: ["library"], modes: ["jit"], sample: 0.25 });
describeConformance({ backend: "wasm", dtype: "float64", suites: ["library"], modes: ["eager"], sample: 0.1 });
