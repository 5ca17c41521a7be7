import { describeConformance } from "./harness.js";

describeConformance({ backend: "reference", dtype: "float32", modes: ["eager"], sample: 0.5 });
describeConformance({ backend: "reference", dtype: "float64", modes: ["jit"], sample: 0.5 });
