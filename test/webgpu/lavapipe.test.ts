/** A second driver: Mesa's lavapipe folds and rounds otherwise than SwiftShader. LAVAPIPE_ICD names its manifest. */
import { afterAll, expect, test, vi } from "vitest";
import { describeUnless } from "../support/requirement.js";

const manifest = process.env.LAVAPIPE_ICD;
if (manifest) vi.stubEnv("VK_ICD_FILENAMES", manifest);
afterAll(() => vi.unstubAllEnvs());

await import("../support/gpu.js");
const { examine } = await import("../../repl/doctor/examine.js");
const { describeConformance } = await import("../conformance/harness.js");

describeUnless(manifest ? undefined : "LAVAPIPE_ICD is not set; see .ci/run", "lavapipe", () => {
  test.each(["webgpu", "gpujs:webgpu"] as const)("%s passes the doctor's checks", async (backend) => {
    const { refusal, device, checks } = await examine(backend);
    expect([refusal, device]).toEqual([undefined, expect.stringMatching(/llvmpipe/)]);
    expect(checks.filter(({ fault }) => fault)).toEqual([]);
  });

  describeConformance({ backend: "webgpu", skipIeee: true, suites: ["core", "control"], modes: ["jit"], sample: 0.05 });
});
