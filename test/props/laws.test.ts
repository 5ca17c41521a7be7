/** A short, seeded run of the fuzzer's laws. */
import { array, jit, mul, square, sum } from "cotangent";
import { arbProgram, checkGrads, checkVmap, numericalGrad } from "cotangent/props";
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { backendLaw, TRANSFORM_LAWS, type Law } from "../../scripts/fuzz/laws.js";
import { describeOnGpu } from "../support/gpu.js";

function holds({ programs, check }: Law, numRuns: number): Promise<void> {
  const property = fc.asyncProperty(fc.oneof(...programs.map(arbProgram)), check);
  return fc.assert(property, { seed: 1, numRuns });
}

it.each(Object.keys(TRANSFORM_LAWS))("the %s law holds of random programs", (name) => holds(TRANSFORM_LAWS[name], 30));

it.each([
  ["reference", 60],
  ["wasm", 120],
  ["gpujs:cpu", 15],
  ["gpujs:webasm", 15],
] as const)("%s agrees with the interpreter on random programs", (backend, runs) => holds(backendLaw(backend), runs));

describeOnGpu("on a GPU", () => {
  it.each(["webgpu", "gpujs:webgpu"] as const)("%s agrees too", (backend) => holds(backendLaw(backend), 8));

  it("the checks take arrays that are still on the device", async () => {
    const onDevice = () => jit(square, { backend: "webgpu" })(array([1, 2]));
    const scale = onDevice();
    await checkGrads((x) => sum(mul(square(x), scale)), [onDevice()]);
    await checkVmap(square, [onDevice()]);
    const gradient = numericalGrad((x) => sum(square(x)))(onDevice());
    expect([...(await gradient.data())]).toEqual([2, 8]);
  });
});
