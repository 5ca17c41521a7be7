import { describeConformance } from "../conformance/harness.js";

// A case takes a tenth of a second to build. scripts/check-native.sh runs them all.
describeConformance({ backend: "native", dtype: "float32", modes: ["jit"], sample: 0.004 });
describeConformance({ backend: "native", dtype: "float64", modes: ["jit"], sample: 0.002 });
