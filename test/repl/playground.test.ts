import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { EXAMPLES } from "../../repl/playground/examples.js";
import { describeInBrowser, launchBrowser } from "../support/browser.js";

describeInBrowser("the playground", () => {
  let server: ChildProcess;
  let browser: Browser;
  let page: Page;
  let url: string;
  const [requests, errors]: string[][] = [[], []];

  const settled = () => page.waitForSelector("body:not([data-state=running]) #panel[aria-busy=false]");

  async function view(tab: string): Promise<string> {
    await page.click(`[data-tab=${tab}]`);
    await settled();
    return (await page.textContent("#panel"))!;
  }

  async function start(code: string): Promise<void> {
    await page.fill(".cm-content", code);
    await page.keyboard.press("Control+Enter");
  }

  beforeAll(async () => {
    server = spawn(process.execPath, ["build/scripts/playground.js", "--port", "0"], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    [url] = /http:\S+/.exec(String(await once(server.stdout!, "data")))!;
    browser = await launchBrowser();
    page = await browser.newPage();
    page.setDefaultTimeout(100_000);
    page.context().on("request", (request) => requests.push(request.url()));
    page.on("pageerror", (error) => errors.push(error.message));
    await page.goto(url);
    await settled();
  });

  afterAll(async () => {
    await browser?.close();
    server.kill();
  });

  test("every example runs, and fills the tab that it opens", async () => {
    for (const { title, tab } of EXAMPLES) {
      await page.selectOption("#example", title);
      await settled();
      expect(await page.textContent("#status"), `${title}: ${await page.textContent("#panel")}`).toMatch(
        /^Ran on wasm/,
      );
      const content = {
        result: ".value",
        plot: ".chart svg",
        graph: ".drawing svg",
        source: ".code",
        kernels: ".kernel",
      }[tab];
      expect(await page.locator(`#panel ${content}`).count(), title).toBeGreaterThan(0);
    }
  });

  test("each tab shows the last call", async () => {
    await start(
      "const f = (q: NDArray) => sum(q ** 3);\nconsole.log('isolated', crossOriginIsolated);\ngrad(f)(array([1, 2]))",
    );
    expect(await view("result")).toMatch(/isolated true.*\[ 3\. 12\.\] {2}float32\[2\]/);
    expect(await view("source")).toContain("function gradF(q)");
    expect(await view("graph")).toContain("float32[2]");
    expect(await view("kernels")).toContain("1 kernel for wasm");
  });

  test.each(["reference", "webgpu", "gpujs"])("the picker runs it on %s", async (backend) => {
    await page.selectOption("#backend", backend);
    expect(await view("result")).toContain("[ 3. 12.]");
    expect(await view("kernels")).toContain(`for ${backend}`);
    await page.selectOption("#backend", "wasm");
    await settled();
  });

  test("an error names its line", async () => {
    await start("const a = ones([2]);\na + ones([3]);");
    expect(await view("graph")).toMatch(/^ShapeError: add: .*Go to line 2$/);
    await start("1;\n\n1 +* 2");
    expect(await view("result")).toMatch(/^SyntaxError: .*Go to line 3$/);
  });

  test("an endless program can be stopped, and is not run again on reload", async () => {
    await start("for (;;) {}");
    await page.getByRole("button", { name: "Stop" }).click();
    expect(await view("result")).toBe("Stopped.");
    await page.reload();
    expect(await view("result")).toContain("Your last program is back");
    await start("6 * 7");
    expect(await view("result")).toContain("42");
  });

  test("names from the program stay text", async () => {
    const key = "<u id=marked>&amp;</u>";
    await start(`const f = (t) => t;\nconsole.log("${key}");\nf({ "${key}": arange(3) })`);
    for (const tab of ["result", "plot", "graph", "source"]) {
      expect(await view(tab)).toContain(key);
      expect(await page.locator("#marked").count()).toBe(0);
    }
  });

  test("it fits a phone, and asks nothing of another host", async () => {
    await page.setViewportSize({ width: 360, height: 740 });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
    expect(requests.filter((request) => !request.startsWith(url) && !/^(data|blob):/.test(request))).toEqual([]);
    expect(errors).toEqual([]);
  });
});
