import { describeConformance } from "../conformance/harness.js";

describeConformance({
  backend: "wasm",
  dtype: "float32",
  suites: ["library", "everyday", "spectral"],
  modes: ["jit"],
  sample: 0.25,
});
describeConformance({
  backend: "wasm",
  dtype: "float64",
  suites: ["library", "everyday", "spectral"],
  modes: ["eager"],
  sample: 0.1,
});
