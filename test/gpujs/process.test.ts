/** Whole programs in Node, on a bundle of the package. Each has to end by itself. */
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { buildSync } from "esbuild";
import { afterAll, expect, test } from "vitest";
import { describeOnGpu } from "../support/gpu.js";

const [bare, installed] = ["bare", "installed"].map((name) => mkdtempSync(join(tmpdir(), `cotangent-${name}-`)));
symlinkSync(resolve("node_modules"), join(installed, "node_modules"), "junction");
for (const outdir of [bare, installed]) {
  const outExtension = { ".js": ".mjs" };
  buildSync({
    entryPoints: ["node.ts"],
    outdir,
    outExtension,
    bundle: true,
    splitting: true,
    format: "esm",
    external: ["node:*", "gpu.js"],
  });
}
afterAll(() => [bare, installed].forEach((folder) => rmSync(folder, { recursive: true })));

async function run(cwd: string, program: string, env = process.env): Promise<string> {
  const args = ["--input-type=module", "--eval", `import * as ct from "./node.mjs";\n${program}`];
  return (await promisify(execFile)(process.execPath, args, { cwd, env, timeout: 60_000 })).stdout.trim();
}

const BEST_MODE = `
  await ct.useBackend("gpujs");
  const { backend, kernels } = ct.explain(ct.neg)(ct.ones([3]));
  console.log(ct.currentBackend(), backend, kernels[0].on, String(await ct.neg(ct.ones([2])).data()));
  ct.neg(ct.ones([100000]));`;

test("without gpu.js, explain still works, and useBackend says what to install", async () => {
  const output = await run(
    bare,
    `for (const backend of ["gpujs", "gpujs:webgpu"]) console.log(ct.explain(ct.tanh, { backend })(ct.ones([3])).kernels[0].on);
    await ct.useBackend("gpujs").catch((error) => console.log(String(error)));`,
  );
  expect(output).toMatch(/^gpujs\ngpujs:webgpu\nBackendError: gpujs: gpu.js did not load .*install/s);
});

// Elsewhere WebGPU does not go through Vulkan, so no variable hides the driver.
test.runIf(process.platform === "linux")('with no WebGPU driver, "gpujs" runs on webasm', async () => {
  const none = join(bare, "none.json");
  const output = await run(installed, BEST_MODE, { ...process.env, VK_ICD_FILENAMES: none, VK_DRIVER_FILES: none });
  expect(output).toBe("gpujs gpujs:webasm gpujs:webasm -1,-1");
});

describeOnGpu("with a WebGPU driver", () => {
  test('"gpujs" runs on it', async () =>
    expect(await run(installed, BEST_MODE)).toBe("gpujs gpujs:webgpu gpujs:webgpu -1,-1"));
});
