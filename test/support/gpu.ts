/**
 * WebGPU for tests in Node. Importing this points Vulkan at SwiftShader, in this process and those that it starts,
 * unless VK_ICD_FILENAMES is set or COTANGENT_GPU=hardware asks for the machine's own driver.
 */
import { tmpdir } from "node:os";
import { findGpu, messageOf } from "../../backends/device/adapter.js";
import { swiftShaderPath } from "./chromium-path.js";
import { describeUnless } from "./requirement.js";

if (swiftShaderPath && process.env.COTANGENT_GPU !== "hardware") process.env.VK_ICD_FILENAMES ??= swiftShaderPath;
process.env.XDG_RUNTIME_DIR ??= tmpdir();

const NO_ADAPTER = "WebGPU has no adapter; install a GPU driver, or Chromium and the Vulkan loader (libvulkan1)";

/** Why WebGPU cannot run here, if it cannot. */
export const gpuLacking: string | undefined = await findGpu("tests")
  .then((gpu) => gpu.requestAdapter())
  .then((adapter) => (adapter ? undefined : NO_ADAPTER), messageOf);

/** `describe` for a suite that needs WebGPU in Node. */
export const describeOnGpu = (name: string, suite: () => void): void => describeUnless(gpuLacking, name, suite);
