/** gpu.js in Chromium, as the package carries it: the webgl2 mode, and what only a page shows. */
import { build } from "esbuild";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { selectCases } from "../conformance/harness.js";
import { describeInBrowser, launchBrowser } from "../support/browser.js";
import { serve, type Site } from "../support/site.js";
import { KERNELS } from "./kernels.js";
import { TRAPS } from "./traps.js";

const HTML = `<script type="importmap">{ "imports": { "gpu.js": "/gpu.js" } }</script>
<script type="module" src="/page.js"></script>`;

describeInBrowser("gpu.js in a browser", () => {
  let browser: Browser;
  let site: Site;
  let tab: Page;

  beforeAll(async () => {
    const { outputFiles } = await build({
      entryPoints: ["test/gpujs/page.ts"],
      alias: { cotangent: "./index.ts", "cotangent/props": "./props/index.ts" },
      external: ["gpu.js", "node:*"],
      bundle: true,
      format: "esm",
      write: false,
    });
    site = await serve({
      root: "dist/vendor",
      pages: { "/index.html": HTML, "/page.js": outputFiles[0].text },
    });
    browser = await launchBrowser();
    tab = await browser.newPage();
    await tab.goto(site.url);
  });
  afterAll(() => Promise.all([browser?.close(), site?.close()]));

  test("gpu.js loads only when asked for, and leaves WebGPU's global GPU alone", async () => {
    expect(site.requests).not.toContain("/gpu.js");
    await tab.evaluate(() => page.ct.useBackend("gpujs:webgl2"));
    expect(site.requests).toContain("/gpu.js");
    expect(
      await tab.evaluate(() => page.nativeGpu !== undefined && page.nativeGpu === Reflect.get(globalThis, "GPU")),
    ).toBe(true);
  });

  test.each(["eager", "jit"] as const)(
    "webgl2 passes a sample of the conformance cases, %s",
    { timeout: 1_800_000 },
    async (mode) => {
      const cases = selectCases({ suites: ["core", "control", "more-control"], skipIeee: true, sample: 0.03 });
      expect(await tab.evaluate(([chosen, how]) => page.failuresOf(chosen, how), [cases, mode] as const)).toEqual([]);
    },
  );

  test.each(Object.keys({ ...TRAPS, ...KERNELS }))("webgl2: %s", (name) =>
    tab.evaluate(async (chosen) => {
      await page.ct.useBackend("wasm");
      await page.check(chosen, "gpujs:webgl2");
    }, name),
  );

  test("webgl2 agrees with the reference on random programs", { timeout: 1_800_000 }, () => {
    const { FUZZ_SEED: seed = 1, FUZZ_RUNS: runs = 10 } = process.env;
    return tab.evaluate(([first, count]) => page.fuzz(first, count), [Number(seed), Number(runs)]);
  });

  test("a warm webgl2 call compiles, uploads and reads nothing, and a loop that never awaits reuses textures", async () => {
    const [warm, loop] = await tab.evaluate(async () => {
      const { add, jit, ones, sum } = page.ct;
      const step = jit((x, y) => add(x, sum(y)), { backend: "gpujs:webgl2" });
      const y = ones([3000]);
      let x = await step(ones([2 ** 20]), y).ready();
      const first = await page.count(() => (x = step(x, y)));
      // Drawing is slow on a software driver, and has no bearing on what is allocated.
      const gl = Object.assign(page.contexts.at(-1)!, { drawArrays() {} });
      const many = await page.count(async () => {
        for (let i = 0; i < 600; i++) x = step(x, y);
        await x.ready();
      });
      Reflect.deleteProperty(gl, "drawArrays");
      return [first, many];
    });
    expect(warm).toMatchObject({ createProgram: 0, texSubImage2D: 0, readPixels: 0 });
    expect(loop).toMatchObject({ createProgram: 0, texSubImage2D: 0, readPixels: 1 });
    expect(loop.createTexture).toBeLessThan(300);
  });

  test("a huge draw goes in bands, each flushed, and a wait for the device is a fence", async () => {
    const seen = await tab.evaluate(async () => {
      const { arange, jit, sin, sum, useBackend, zeros } = page.ct;
      // A new context has not been timed.
      page.contexts.at(-1)?.getExtension("WEBGL_lose_context")!.loseContext();
      await useBackend("gpujs:webgl2").then(() => useBackend("wasm"));
      const f = jit((x) => sum(sin(x.reshape([-1, 1]).sub(x)), { axis: 1 }), { backend: "gpujs:webgl2" });
      await f(arange(4).astype("float32")).ready();
      const gl = page.contexts.at(-1)!;
      const [scissor, calls] = [gl.scissor.bind(gl), [] as (number[] | string)[]];
      let band: number[] = [];
      // No software driver could draw 10⁹ sines in the time of a test.
      const spies = {
        scissor: (...box: [number, number, number, number]) => scissor(...(band = box)),
        drawArrays: () => calls.push(band),
        flush: () => calls.push("flush"),
        finish: () => calls.push("finish"),
        clientWaitSync: () => (calls.push("fence"), gl.ALREADY_SIGNALED),
      };
      Object.assign(gl, spies);
      await f(zeros([32_768])).ready();
      for (const name of Object.keys(spies)) Reflect.deleteProperty(gl, name);
      return calls;
    });
    const bands = seen.filter((call) => typeof call !== "string").slice(0, 20);
    expect(bands.map(([, first]) => first)).toEqual(bands.map((_, i) => i * bands[0][3]));
    expect(seen.filter((call) => call === "flush").length).toBeGreaterThan(20);
    expect([seen.includes("fence"), seen.includes("finish")]).toEqual([true, false]);
  });

  test("an array too large for a texture fails on reading", async () => {
    const message = await tab.evaluate(() => {
      const { add, jit, ones, zeros } = page.ct;
      const spread = jit((x) => add(zeros([2 ** 31 - 1]), x), { backend: "gpujs:webgl2" });
      return spread(ones([])).data().then(String, String);
    });
    expect(message).toMatch(/^BackendError: gpujs:webgl2: .*over the limit.*in parts/);
  });

  test("a lost context fails its arrays, and useBackend opens another", async () => {
    const [lost, afresh] = await tab.evaluate(async () => {
      const { add, array, useBackend } = page.ct;
      await useBackend("gpujs:webgl2");
      const unread = add(array([1, 2]), 1);
      page.contexts.at(-1)!.getExtension("WEBGL_lose_context")!.loseContext();
      const message = await unread.data().then(String, String);
      await useBackend("gpujs:webgl2");
      return [message, String(await add(array([1, 2]), 1).data())];
    });
    expect(lost).toMatch(/^BackendError: .*context was lost.*useBackend/);
    expect(afresh).toBe("2,3");
  });

  test("webasm keeps more kernels than a page may have WebAssembly memories", async () => {
    const total = await tab.evaluate(async () => {
      const { add, ones, useBackend } = page.ct;
      await useBackend("gpujs:webasm");
      return Array.from({ length: 200 }, (_, i) => add(ones([i + 1]), 1).dataSync()[i]).reduce((a, b) => a + b);
    });
    expect(total).toBe(400);
  });

  test('"gpujs" takes WebGPU, and WebGL 2 in a page that has none', async () => {
    const bestMode = (where: Page) =>
      where.evaluate(async () => {
        await page.ct.useBackend("gpujs");
        const { explain, ones, tanh } = page.ct;
        return [explain(tanh)(ones([3])).kernels[0].on, (await tanh(ones([3])).data())[0].toFixed(5)];
      });
    expect(await bestMode(tab)).toEqual(["gpujs:webgpu", "0.76159"]);
    const without = await browser.newPage();
    await without.addInitScript(() => void Reflect.deleteProperty(Navigator.prototype, "gpu"));
    await without.goto(site.url);
    expect(await bestMode(without)).toEqual(["gpujs:webgl2", "0.76159"]);
  });
});
