import { describeConformance } from "./harness.js";

describeConformance({ backend: "reference", dtype: "float32", modes: ["eager"] });
describeConformance({ backend: "reference", dtype: "float64", modes: ["jit"] });
