/** `cotangent doctor`, and the checks that it shares with the playground. */
import { currentBackend } from "cotangent";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { examine, showFinding } from "../../repl/doctor/examine.js";
import { intercept } from "../support/counters.js";
import { describeOnGpu } from "../support/gpu.js";

const cwd = mkdtempSync(join(tmpdir(), "cotangent-doctor-"));
afterAll(() => rmSync(cwd, { recursive: true }));

const doctor = (backends: readonly string[], flags: readonly string[] = []) =>
  spawnSync(process.execPath, [...flags, resolve("dist/cli.js"), "doctor", ...backends], { cwd, encoding: "utf8" });

test("it says what works and on what, and why the rest cannot run", () => {
  const { status, stdout } = doctor(["wasm", "gpujs:webgl2"]);
  expect(stdout).toMatch(/^cotangent \d.*Node/);
  expect(stdout).toMatch(/\nwasm: works\n {2}on 128-bit SIMD.*\n {2}9 of 9 programs agree.*\n {2}a small call: \d/);
  expect(stdout).toMatch(/\ngpujs:webgl2: cannot run\n {2}there is no WebGL 2 here/);
  expect([status, doctor(["cuda"]).status]).toEqual([0, 2]);
});

test("a backend that ends its process is reported, and the others are still examined", () => {
  writeFileSync(
    join(cwd, "crash.cjs"),
    `if (process.argv.at(-1) === "doctor" && process.argv.at(-2) === "webgpu") process.kill(process.pid, "SIGKILL");`,
  );
  const { status, stdout } = doctor(["webgpu", "gpujs:webgl2"], ["--require", "./crash.cjs"]);
  expect(stdout).toMatch(/webgpu: CRASHED\n {2}its process ended with SIGKILL\n\ngpujs:webgl2: cannot run/);
  expect(status).toBe(1);
});

test("a script of that name still runs", () => {
  writeFileSync(join(cwd, "doctor"), `console.log("mine")`);
  onTestFinished(() => rmSync(join(cwd, "doctor")));
  expect(doctor([]).stdout).toBe("mine\n");
});

describeOnGpu("a driver that is wrong", () => {
  test("is found out, with the operation at fault", async () => {
    onTestFinished(
      intercept("GPUDevice.createShaderModule", (original, _, { code }: GPUShaderModuleDescriptor) =>
        original({ code: code.replace(/= sin_f32\(/, "= 1.01 * sin_f32(") }),
      ),
    );
    const text = showFinding(await examine("webgpu"));
    expect(text).toMatch(/^webgpu: FAULTY\n {2}on .+\n {2}8 of 9 .*\n {2}FAILED elementary functions:.*\bsin\b/s);
    expect(currentBackend()).toBe("wasm");
  });
});
