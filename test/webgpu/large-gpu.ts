/**
 * Makes a software driver run the kernels that a large GPU would get. Two things keep that affordable: inner loops
 * stay rolled unless a test says otherwise, and workgroup memory is not zeroed, which SwiftShader compiles element by
 * element and which no kernel relies on.
 */
import { useBackend } from "cotangent";
import { beforeAll, vi } from "vitest";
import * as profiles from "../../backends/webgpu/profile.js";

export const machine = { ...profiles.LARGE_GPU, unrolls: false };

/** Call it inside a suite, before anything has opened a device. */
export function useLargeGpu(): void {
  beforeAll(async () => {
    const { create } = await import("webgpu");
    vi.stubGlobal("navigator", { gpu: create(["enable-dawn-features=disable_workgroup_init"]) });
    const { profileOf } = profiles;
    vi.spyOn(profiles, "profileOf").mockImplementation((gpu) => ({ ...profileOf(gpu), machine }));
    await useBackend("webgpu");
  });
}
