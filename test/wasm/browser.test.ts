import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { describeInBrowser, launchBrowser } from "../support/browser.js";
import { serve } from "../support/site.js";
import { bundled } from "./bundle.js";

describeInBrowser("wasm in a browser", () => {
  let browser: Browser;
  let pages: Record<string, string>;

  beforeAll(async () => {
    pages = { "/index.html": "<title>wasm</title>", "/page.js": await bundled("test/wasm/page.ts") };
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  test.each([
    { isolated: false, workers: 0 },
    { isolated: true, workers: 2 },
  ])("starts $workers workers where isolation is $isolated", async ({ isolated, workers }) => {
    const [site, tab] = await Promise.all([serve({ root: "test/wasm", pages, isolated }), browser.newPage()]);
    try {
      await tab.addInitScript(`Object.defineProperty(navigator, "hardwareConcurrency", { value: 3 })`);
      await tab.goto(site.url);
      const totals = await tab.evaluate(`import("/page.js").then((page) => page.multiply())`);
      expect(totals).toEqual([1, 2, 3, 4, 5, 6].flatMap((round) => [400 * round, 400 * round]));
      await expect.poll(() => tab.workers().length, { timeout: 20_000 }).toBe(workers);
    } finally {
      await Promise.all([tab.close(), site.close()]);
    }
  });
});
