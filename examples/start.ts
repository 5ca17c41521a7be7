/** `npm start`: five problems that want more than a plain gradient, at full size on fused gpu.js kernels. */
import { explain, neg, useBackend, zeros } from "cotangent";
import { tmpdir } from "node:os";
import { styled } from "./support/report.js";

const MODES: Readonly<Record<string, string>> = {
  "gpujs:webgpu": "through WebGPU, on a GPU or on a software driver",
  "gpujs:webasm": "as SIMD WebAssembly on the CPU, since WebGPU has no adapter here",
};

// Vulkan drivers complain where this is unset.
process.env.XDG_RUNTIME_DIR ??= tmpdir();
await useBackend("gpujs");
const { backend } = explain((x) => neg(x))(zeros([1]));
console.log(
  `${styled("bold", "cotangent")} on ${backend}: gpu.js runs the kernels ${MODES[backend] ?? "in that mode"}.`,
);

await import("./jacobian.js");
await import("./spin-glass.js");
await import("./range-mean.js");
await import("./gather-gradient.js");
await import("./indexed-loop.js");

console.log(`\n${process.exitCode ? styled("red", "A check failed.") : styled("green", "Every check passed.")}`);
