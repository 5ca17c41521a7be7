import { describeConformance } from "./harness.js";

for (const dtype of ["float32", "float64"] as const) {
  describeConformance({ backend: "reference", dtype });
}
