import { beforeAll, vi } from "vitest";
import { BACKENDS } from "../../backends/index.js";
import { legalising } from "../../compiler/passes.js";
import { nativeSource } from "../../backends/native/index.js";
import { installBackends } from "../../core/backend.js";
import { describeConformance } from "../conformance/harness.js";
import { describeUnless } from "../support/requirement.js";
import { lacking, WIDTHS } from "./engines.js";

for (const compiler of ["gcc", "clang"]) {
  for (const [bits, flags] of Object.entries(WIDTHS)) {
    describeUnless(lacking(compiler), `built by ${compiler} with at most ${bits} bits`, () => {
      beforeAll(() => {
        vi.stubEnv("CC", `${compiler} ${flags}`);
        installBackends({ ...BACKENDS, native: legalising(nativeSource()) }, "wasm");
      });
      // A case takes a tenth of a second to build. scripts/check-native.sh runs them all.
      const run = { backend: "native", modes: ["jit"], kernelsOnly: true } as const;
      describeConformance({ ...run, dtype: "float32", sample: compiler === "gcc" && !flags ? 0.02 : 0.004 });
      describeConformance({ ...run, dtype: "float64", sample: 0.003 });
    });
  }
}
