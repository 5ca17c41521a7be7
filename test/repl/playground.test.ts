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

  const programIn = async (tab: Page) => (await tab.locator(".cm-line").allTextContents()).join("\n");
  const stored = () => page.evaluate(() => Object.values(localStorage));

  beforeAll(async () => {
    server = spawn(process.execPath, ["build/scripts/playground.js", "--port", "0"], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    [url] = /http:\S+/.exec(String(await once(server.stdout!, "data")))!;
    browser = await launchBrowser();
    page = await (await browser.newContext()).newPage();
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

  test.each(EXAMPLES)("$title fills every tab", async ({ title }) => {
    await page.selectOption("#example", title);
    await settled();
    const contents = {
      result: ".value",
      plot: ".chart svg",
      graph: ".drawing svg",
      source: ".code",
      kernels: ".kernel",
    };
    for (const [tab, content] of Object.entries(contents)) {
      const text = await view(tab);
      expect(await page.locator(`#panel ${content}`).count(), `${tab}: ${text}`).toBeGreaterThan(0);
      if (tab === "plot") expect(text).not.toMatch(/finite|NaN|∞/);
    }
    expect(await page.textContent("#status")).toMatch(/^Ran on wasm/);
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

  test.each([
    ["const a = ones([2]);\na + ones([3]);", /^ShapeError: add: .*Go to line 2$/],
    ["1;\n\n1 +* 2", /^SyntaxError: .*Go to line 3$/],
    ["1;\nconst a = sin(cos(1);\na;\n", /^SyntaxError: .*never closed.*Go to line 2$/],
    ["const a = ones([2, 3]);\n\nmatmul(a, a)", /^ShapeError: matmul: .*Go to line 3$/],
    [
      "1;\nforiLoop(0, 3,\n(i, y) => {\nconst z = y[0];\nreturn y @ ones([5]);\n}, ones([2]))",
      /matmul: .*Go to line 5$/,
    ],
  ])("an error names its line in %j", async (code, expected) => {
    await start(code);
    expect(await view("graph")).toMatch(expected);
  });

  test("a function is plotted around its argument, under true labels", async () => {
    await start("const f = (x) => sqrt(x - 10) * 1e7;\nf(14)");
    expect(await view("plot")).toMatch(/^f \(where finite\)derivative of f.*30,000,000/s);
    const edge = (await page.locator(".chart svg").boundingBox())!.x;
    expect((await page.getByText("30,000,000").boundingBox())!.x).toBeGreaterThanOrEqual(edge);
  });

  test("a small heat map shows its numbers, and infinity apart", async () => {
    await start("array([[1.5, 7], [Infinity, NaN]])");
    await view("plot");
    expect(await page.locator("[aria-label=text] text").allTextContents()).toEqual(["1.5", "7", "∞", "NaN"]);
    expect(await page.locator(".key").allTextContents()).toEqual(["∞", "NaN"]);
  });

  test("Stop reaches a view, and the other views still work", async () => {
    await view("result");
    await start("const f = (x) => whileLoop((y) => y < 100, (y) => y * 2, x);\nf(3)");
    await settled();
    await page.click("[data-tab=plot]");
    expect(await page.textContent("#status")).toBe("Making the plot…");
    await page.getByRole("button", { name: "Stop" }).click();
    await settled();
    expect(await page.textContent("#panel")).toMatch(/^Stopped/);
    expect(await view("source")).toContain("whileLoop");
  });

  test("a run meets nothing of the one before, and says when it is out of date", async () => {
    await start("globalThis.left = 1; setInterval(() => console.log('tick'), 5); 0");
    await view("result");
    await start("await useBackend('reference'); await new Promise((go) => setTimeout(go, 50)); typeof left");
    expect(await view("result")).toBe('typeof left"undefined"');
    expect(await page.textContent("#status")).toMatch(/^Ran on reference/);
    await page.fill(".cm-content", "1");
    expect(await page.textContent("#status")).toMatch(/^Edited since/);
  });

  test("Enter keeps a finished word, Tab completes a member, and a name has help", async () => {
    await page.fill(".cm-content", "");
    for (const [word, key] of [
      ["x.T", "Enter"],
      ["linalg.chol", "Tab"],
    ]) {
      await page.keyboard.type(word);
      await page.waitForSelector(".cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled)");
      await page.waitForTimeout(100); // The editor ignores a key that comes just as the list opens.
      await page.keyboard.press(key);
    }
    expect(await programIn(page)).toBe("x.T\nlinalg.cholesky");
    await page.fill(".cm-content", "cumsum(x)");
    await page.getByText("cumsum", { exact: true }).first().hover();
    expect(await page.textContent(".cm-tooltip-hover .help")).toContain("cumsum(x, {");
  });

  test("the released draft opens whole, and no example, undo or second tab loses it", async () => {
    const draft = "// naïve ∑\nconst kept = 1;\n\nkept";
    await page.evaluate((text) => (localStorage.clear(), localStorage.setItem("cotangent-draft", text)), draft);
    await page.reload();
    await page.click(".cm-content");
    await page.keyboard.press("Control+z");
    expect(await programIn(page)).toBe(draft);

    const second = await page.context().newPage();
    await second.goto(url);
    for (const [tab, text] of [
      [page, "1"],
      [second, "2"],
    ] as const) {
      await tab.click(".cm-content");
      await tab.keyboard.press("Control+End");
      await tab.keyboard.insertText(text);
      await expect.poll(stored).toContain(draft + text);
    }
    await second.close();
    await page.fill(".cm-content", "'pasted over'");
    await page.selectOption("#example", EXAMPLES[0].title);
    expect(await stored()).toEqual(expect.arrayContaining([`${draft}1`, `${draft}2`, "'pasted over'"]));
    await page.selectOption("#example", "cotangent-draft");
    expect(await programIn(page)).toBe(`${draft}1`);
  });

  test("a link carries the program and the backend, and waits for Run", async () => {
    const program = "// 100% <b>&x=#é\n6 * 7 + 0";
    await page.fill(".cm-content", program);
    await page.selectOption("#backend", "reference");
    await page.click("#share");
    const link = page.url();
    await page.goto("about:blank");
    await page.goto(link);
    expect([await programIn(page), await page.inputValue("#backend")]).toEqual([program, "reference"]);
    await page.selectOption("#backend", "wasm");
    expect(await view("plot")).toContain("came from a link");
    expect(page.workers()).toEqual([]);
    await page.click("#run");
    expect(await view("result")).toContain("42");
    await page.goto(link.slice(0, -25));
    await page.getByText("cut short").waitFor();
  });

  test("an endless program shows its logs, can be stopped, and is not run again on reload", async () => {
    await start("grad((x) => (console.log(x), x))(1); console.log(ones([1])); for (;;) {}");
    await page.locator(".log", { hasText: "[1.]" }).waitFor();
    await page.getByRole("button", { name: "Stop" }).click();
    expect(await view("result")).toMatch(/traced.*Stopped\.$/);
    await page.reload();
    expect(await view("result")).toContain("Your last program is back");
    await start("6 * 7");
    expect(await view("result")).toContain("42");
  });

  test("the device check reports on each backend in turn, until it is stopped", async () => {
    await page.click("#doctor");
    await page.locator(".report", { hasText: "reference: works" }).waitFor();
    await page.getByRole("button", { name: "Stop" }).click();
    expect(await view("result")).toMatch(/cores, isolated\n\nwasm: works.* (\d+) of \1 programs agree/s);
    expect(await page.textContent("#status")).toMatch(/^Stopped while checking/);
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
    await start("ones([2, 16])");
    await view("result");
    expect(await page.$eval(".value", (block) => block.scrollWidth > block.clientWidth)).toBe(true);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
    expect(requests.filter((request) => !request.startsWith(url) && !/^(data|blob):/.test(request))).toEqual([]);
    expect(errors).toEqual([]);
  });
});
