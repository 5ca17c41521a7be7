/** What the benchmark runs on. */
import { add, explain, useBackend, zeros, type BackendName } from "cotangent";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { installWebGpu } from "./process/dawn.js";

export interface Device {
  /** With `"gpujs"` resolved to its mode. */
  readonly backend: BackendName;
  readonly onGpu: boolean;
  /** A GPU driver that runs on the CPU, and gets the reduced sizes. */
  readonly isSoftware: boolean;
  readonly description: string;
}

const SOFTWARE_DRIVERS = /swiftshader|llvmpipe|lavapipe|basic render|software/i;

export async function findDevice(asked: BackendName): Promise<Device> {
  // Vulkan drivers complain where this is unset.
  process.env.XDG_RUNTIME_DIR ??= tmpdir();
  await useBackend(asked);
  const { backend } = explain((x) => add(x, x))(zeros([1]));
  const host = `${cpus()[0]?.model.trim() ?? process.arch}, ${availableParallelism()} cores, Node ${process.versions.node}`;
  if (!backend.endsWith("webgpu")) return { backend, onGpu: false, isSoftware: false, description: host };

  const gpu = await installWebGpu();
  const { info } = (await gpu.requestAdapter({ powerPreference: "high-performance" }))!;
  const name = [info.vendor, info.device, info.description].filter(Boolean).join(", ");
  const isSoftware = info.isFallbackAdapter || SOFTWARE_DRIVERS.test(`${name} ${info.architecture}`);
  const caveat = isSoftware ? ", a software driver and not a GPU, at reduced sizes" : "";
  return { backend, onGpu: true, isSoftware, description: `adapter "${name}"${caveat}; ${host}` };
}
