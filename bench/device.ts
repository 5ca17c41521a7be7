/** What the benchmark runs on. */
import { add, explain, useBackend, zeros, type BackendName } from "cotangent";
import { existsSync, readFileSync } from "node:fs";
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

/** With its widest vectors, where Linux names them: a virtual machine gives several generations one model. */
function processorName(): string {
  const model = cpus()[0]?.model.trim() ?? process.arch;
  const features = existsSync("/proc/cpuinfo") ? readFileSync("/proc/cpuinfo", "utf8") : "";
  if (features.includes("avx512f")) return `${model} with AVX-512`;
  return features.includes("avx2") ? `${model} with AVX2` : model;
}

export async function findDevice(asked: BackendName): Promise<Device> {
  // Vulkan drivers complain where this is unset.
  process.env.XDG_RUNTIME_DIR ??= tmpdir();
  await useBackend(asked);
  const { backend } = explain((x) => add(x, x))(zeros([1]));
  const host = `${processorName()}, ${availableParallelism()} cores, Node ${process.versions.node}`;
  if (!backend.endsWith("webgpu")) return { backend, onGpu: false, isSoftware: false, description: host };

  const gpu = await installWebGpu();
  const { info } = (await gpu.requestAdapter({ powerPreference: "high-performance" }))!;
  const name = [info.vendor, info.device, info.description].filter(Boolean).join(", ");
  const isSoftware = info.isFallbackAdapter || SOFTWARE_DRIVERS.test(`${name} ${info.architecture}`);
  const caveat = isSoftware ? ", a software driver and not a GPU, at reduced sizes" : "";
  return { backend, onGpu: true, isSoftware, description: `adapter "${name}"${caveat}; ${host}` };
}
