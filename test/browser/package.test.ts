/** The built package in Chromium, from a plain module script with an import map. */
import { readFileSync } from "node:fs";
import type { BackendName, NDArray } from "cotangent";
import { transformSync } from "esbuild";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import type { failureOf, Library } from "../conformance/check.js";
import { selectCases } from "../conformance/harness.js";
import { describeInBrowser, launchBrowser } from "../support/browser.js";
import { serve, type Site } from "../support/site.js";

declare const inPage: { readonly ct: Library; readonly failureOf: typeof failureOf };

const GPU_JS = "/dist/vendor/gpu.js";

const PAGES = {
  "/index.html": `<link rel="icon" href="data:,">
    <script type="importmap">{ "imports": { "cotangent": "/dist/index.js" } }</script>
    <script type="module">
      import * as ct from "cotangent";
      import { failureOf } from "/check.js";
      globalThis.inPage = { ct, failureOf };
    </script>`,
  "/check.js": transformSync(readFileSync("test/conformance/check.ts", "utf8"), { loader: "ts" }).code,
};

describeInBrowser("the package in a page", () => {
  let browser: Browser;
  beforeAll(async () => void (browser = await launchBrowser()));
  afterAll(() => browser?.close());

  /** Opens the page for the running test, which fails if the page logs an error. */
  async function open(isolated = false): Promise<{ tab: Page; site: Site }> {
    const [site, tab] = [await serve({ root: ".", pages: PAGES, isolated }), await browser.newPage()];
    const complaints: string[] = [];
    tab.on("pageerror", (error) => complaints.push(error.message));
    tab.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
    onTestFinished(async () => {
      await Promise.all([tab.close(), site.close()]);
      expect(complaints).toEqual([]);
    });
    await tab.goto(site.url);
    return { tab, site };
  }

  test("gpu.js loads only when asked for", async () => {
    const { tab, site } = await open();
    await tab.evaluate(() => inPage.ct.useBackend("webgpu").then(() => inPage.ct.tanh(inPage.ct.ones([3])).data()));
    expect(site.requests).not.toContain(GPU_JS);
  });

  test("calls made before a backend has loaded run in order, and explain says to wait", async () => {
    const { tab } = await open();
    const [message, answer] = await tab.evaluate(async () => {
      const { add, array, explain, jit, tanh } = inPage.ct;
      const early = await Promise.resolve()
        .then(() => explain(tanh, { backend: "webgpu" })(array([1])).backend)
        .catch(String);
      const [direct, viaGpuJs] = (["webgpu", "gpujs:webgpu"] as const).map((backend) =>
        jit((x: NDArray) => add(x, 1), { backend }),
      );
      await direct(array([0])).ready();
      return [early, String(await direct(viaGpuJs(direct(array([0, 10])))).data())];
    });
    expect(message).toMatch(/^BackendError: explain: .*await useBackend\("webgpu"\)/);
    expect(answer).toBe("3,13");
  });

  test.each<{ backend: BackendName; isolated: boolean; sample: number }>([
    { backend: "wasm", isolated: false, sample: 0.15 },
    { backend: "wasm", isolated: true, sample: 0.15 },
    { backend: "webgpu", isolated: true, sample: 0.05 },
    { backend: "gpujs:webgpu", isolated: false, sample: 0.02 },
    { backend: "gpujs:webgl2", isolated: false, sample: 0.01 },
  ])(
    "$backend passes conformance cases (isolated: $isolated)",
    { timeout: 900_000 },
    async ({ backend, isolated, sample }) => {
      const { tab } = await open(isolated);
      expect(await tab.evaluate(() => crossOriginIsolated)).toBe(isolated);
      const cases = selectCases({ suites: ["core", "control", "more-control"], skipIeee: backend !== "wasm", sample });
      const failures = await tab.evaluate(
        async ([name, chosen]) => {
          await inPage.ct.useBackend(name);
          const found: string[] = [];
          for (const testCase of chosen) {
            const failure = await inPage.failureOf(
              testCase,
              inPage.ct,
              "float32",
              testCase.eagerOnly ? "eager" : "jit",
            );
            if (failure) found.push(`${testCase.id}: ${failure}`);
          }
          return found;
        },
        [backend, cases] as const,
      );
      expect(failures).toEqual([]);
    },
  );

  test("device memory stays bounded in a loop that never awaits", async () => {
    const { tab } = await open();
    const [last, bytes] = await tab.evaluate(async () => {
      const { add, jit, slice, useBackend, zeros } = inPage.ct;
      // oxlint-disable-next-line typescript/unbound-method -- they are called on their own objects below
      const [{ requestDevice }, { createBuffer }] = [GPUAdapter.prototype, GPUDevice.prototype];
      let made = 0;
      // With WebGPU's default limits, garbage may grow to 64 MiB.
      GPUAdapter.prototype.requestDevice = function () {
        return requestDevice.call(this);
      };
      GPUDevice.prototype.createBuffer = function (descriptor) {
        made += descriptor.size;
        return createBuffer.call(this, descriptor);
      };
      await useBackend("webgpu");
      const next = jit((y: NDArray) => add(y, 1));
      let x: NDArray = zeros([2 ** 20]);
      for (let i = 0; i < 60; i++) x = next(x);
      return [(await slice(x, -1).data())[0], made];
    });
    expect(last).toBe(60);
    expect(bytes).toBeLessThan(80 * 2 ** 20);
  });

  test("a page without WebGPU is told so, and keeps its backend", async () => {
    const { tab } = await open();
    const [message, backend] = await tab.evaluate(async () => {
      Reflect.deleteProperty(Navigator.prototype, "gpu");
      return [await inPage.ct.useBackend("webgpu").then(String, String), inPage.ct.currentBackend()];
    });
    expect(message).toMatch(/^BackendError: webgpu: this page has no navigator.gpu; serve it over https/);
    expect(backend).toBe("wasm");
  });
});
