/** An application that depends on the built package, through Vite with no configuration. */
import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Browser } from "playwright-core";
import { build, createLogger, createServer, type InlineConfig } from "vite";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { describeInBrowser, launchBrowser } from "../support/browser.js";
import { serve } from "../support/site.js";

const MAIN = `
  import { array, grad, jit, sum, square, useBackend } from "cotangent";
  const answers = [];
  for (const backend of new URLSearchParams(location.search).get("backends").split(",")) {
    await useBackend(backend);
    answers.push(String(await jit(grad((x) => sum(square(x))))(array([1, 2, 3])).data()));
  }
  document.body.innerHTML = "<output>" + answers.join(" ") + "</output>";`;

describeInBrowser("Vite", () => {
  let browser: Browser;
  let root: string;

  beforeAll(async () => {
    root = realpathSync(mkdtempSync(join(tmpdir(), "application-")));
    for (const path of ["package.json", "dist"])
      cpSync(path, join(root, "node_modules/cotangent", path), { recursive: true });
    writeFileSync(join(root, "index.html"), `<script type="module" src="/main.js"></script>`);
    writeFileSync(join(root, "main.js"), MAIN);
    browser = await launchBrowser();
  });
  afterAll(async () => {
    await browser?.close();
    rmSync(root, { recursive: true, force: true });
  });

  /** Runs the application that `start` serves, and expects its answers with no warning about our code. */
  async function expectAnswers(start: (config: InlineConfig) => Promise<string>): Promise<void> {
    const warnings: string[] = [];
    const note = (message: string): void => void warnings.push(message);
    const customLogger = { ...createLogger("silent"), warn: note, warnOnce: note, error: note };
    const tab = await browser.newPage();
    await tab.goto(`${await start({ root, configFile: false, customLogger })}?backends=wasm,webgpu,gpujs:webgl2`);
    expect(await tab.textContent("output", { timeout: 60_000 })).toBe("2,4,6 2,4,6 2,4,6");
    expect(warnings.filter((warning) => warning.includes("cotangent"))).toEqual([]);
    await tab.close();
  }

  test("builds it", () =>
    expectAnswers(async (config) => {
      await build(config);
      const site = await serve({ root: join(root, "dist") });
      onTestFinished(() => site.close());
      return site.url;
    }));

  test("an application with arrays, transforms, wasm and webgpu loads under 140 kB gzipped", async () => {
    const site = await serve({ root: join(root, "small") });
    const tab = await browser.newPage();
    onTestFinished(() => tab.close().then(() => site.close()));
    await build({ root, configFile: false, logLevel: "silent", build: { outDir: "small" } });
    await tab.goto(`${site.url}/?backends=wasm,webgpu`);
    expect(await tab.textContent("output", { timeout: 60_000 })).toBe("2,4,6 2,4,6");
    const scripts = site.requests.filter((path) => path.endsWith(".js"));
    const sizes = scripts.map((path) => gzipSync(readFileSync(join(root, "small", path))).length);
    expect(sizes.reduce((total, size) => total + size)).toBeLessThan(140_000);
  });

  test("serves it in development", () =>
    expectAnswers(async (config) => {
      const server = await createServer({ ...config, server: { host: "127.0.0.1", port: 0, watch: null } });
      onTestFinished(() => server.close());
      return (await server.listen()).resolvedUrls!.local[0];
    }));
});
