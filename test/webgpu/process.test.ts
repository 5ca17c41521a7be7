/** Whole programs in Node, on a bundle of the package. */
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, test } from "vitest";
import { describeOnGpu } from "../support/gpu.js";

describeOnGpu("a Node process", () => {
  let folder: string;

  async function run(program: string): Promise<string> {
    writeFileSync(join(folder, "main.mjs"), `import * as ct from "./cotangent.mjs";\n${program}`);
    const { stdout } = await promisify(execFile)(process.execPath, ["main.mjs"], { cwd: folder, timeout: 60_000 });
    return stdout.trim();
  }

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "cotangent-"));
    const outfile = join(folder, "cotangent.mjs");
    await build({ entryPoints: ["node.ts"], outfile, bundle: true, format: "esm", external: ["node:*", "gpu.js"] });
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  test("without the webgpu package, useBackend says to install it and the default stays", async () => {
    const output = await run(`
      await ct.useBackend("webgpu").catch((error) => console.log(error.name, error.message));
      console.log(ct.currentBackend());`);
    expect(output).toMatch(/^BackendError webgpu: .*npm install webgpu.*\nwasm$/s);
  });

  test("explain needs no device", async () => {
    const output = await run(`
      const [{ on, source }] = ct.explain(ct.tanh, { backend: "webgpu" })(ct.ones([3])).kernels;
      console.log(on, source.includes("@compute"));`);
    expect(output).toBe("webgpu true");
  });

  test("jit needs no useBackend, and the process ends by itself with work unread", async () => {
    symlinkSync(resolve("node_modules"), join(folder, "node_modules"), "junction");
    const output = await run(`
      const twice = ct.jit((x) => ct.add(x, x), { backend: "webgpu" });
      console.log(String(await twice(ct.array([1, 2])).data()));
      twice(ct.ones([100000]));`);
    expect(output).toBe("2,4");
  });

  test("a worker that is asked to stop during a read ends, and the process lives on", async () => {
    const output = await run(`
      import { once } from "node:events";
      import { isMainThread, parentPort, Worker } from "node:worker_threads";
      if (isMainThread) {
        const worker = new Worker(new URL(import.meta.url));
        await once(worker, "message");
        worker.postMessage("stop");
        console.log("exit", ...(await once(worker, "exit")));
      } else {
        await ct.useBackend("webgpu");
        ct.tanh(ct.ones([100000])).data();
        parentPort.once("message", () => parentPort.close()).postMessage("reading");
      }`);
    expect(output).toBe("exit 0");
  });
});
