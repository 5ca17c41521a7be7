import { describeConformance } from "../conformance/harness.js";

const staged = { backend: "wasm", suites: ["core", "control", "more-control"], modes: ["jit"], kernelsOnly: true };

describeConformance({ ...staged, dtype: "float32" });
describeConformance({ ...staged, dtype: "float64", sample: 0.15 });
describeConformance({ backend: "wasm", suites: ["core"], modes: ["eager"], kernelsOnly: true, sample: 0.1 });
describeConformance({ backend: "wasm", suites: ["core"], sample: 0.2 });
