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

  test.each([false, true])("runs on workers exactly if the page is isolated: %s", async (isolated) => {
    const [site, tab] = await Promise.all([serve({ root: "test/wasm", pages, isolated }), browser.newPage()]);
    try {
      await tab.addInitScript(`Object.defineProperty(navigator, "hardwareConcurrency", { value: 3 })`);
      await tab.goto(site.url);
      const outcome = await tab.evaluate(`import("/page.js").then((page) => page.multiply())`);
      expect(outcome).toEqual({ shared: isolated, elements: [500] });
      expect(tab.workers().length > 0).toBe(isolated);
      expect(await tab.evaluate(`import("/page.js").then((page) => page.multiplyInBackground())`)).toEqual([500]);
    } finally {
      await Promise.all([tab.close(), site.close()]);
    }
  });
});
