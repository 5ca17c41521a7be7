/** The built package in Firefox, which FIREFOX_PATH names. Playwright drives only its own build, so the page reports by itself. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, onTestFinished, test, vi } from "vitest";
import { describeUnless } from "../support/requirement.js";
import { serve } from "../support/site.js";

const { FIREFOX_PATH: firefox, LAVAPIPE_ICD: driver } = process.env;

/** With a proxy that leads nowhere but to the test's own server, it reaches no other host. */
const preferencesFor = (port: number): Record<string, unknown> => ({
  "dom.webgpu.enabled": true,
  "gfx.webgpu.ignore-blocklist": true,
  "network.proxy.type": 1,
  "network.proxy.http": "127.0.0.1",
  "network.proxy.http_port": port,
  "network.proxy.ssl": "127.0.0.1",
  "network.proxy.ssl_port": port,
  "network.proxy.failover_direct": false,
  "network.proxy.allow_bypass": false,
  "network.dns.disabled": true,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
});

const PAGE = `
  import { add, array, jit } from "cotangent";
  import { examine } from "./repl/doctor/examine.js";
  const report = (value) => fetch("/report/" + encodeURIComponent(JSON.stringify(value)));
  try {
    const findings = [await examine("wasm"), await examine("webgpu")];
    const later = (await jit((x) => add(x, x)).async(array([1, 2]))).toArray();
    await report({ findings, later });
  } catch (error) {
    await report({ error: String(error) });
  }`;

describeUnless(
  firefox && driver ? undefined : "FIREFOX_PATH or LAVAPIPE_ICD is not set; see .ci/run",
  "Firefox",
  () => {
    test("wasm and webgpu pass the doctor's checks, and async works", { timeout: 600_000 }, async () => {
      const { outputFiles } = await build({
        stdin: { contents: PAGE, resolveDir: "." },
        external: ["webgpu", "node:*"],
        bundle: true,
        format: "esm",
        write: false,
      });
      const pages = {
        "/index.html": `<meta charset="utf-8"><script type="module" src="/page.js"></script>`,
        "/page.js": outputFiles[0].text,
      };
      const profile = mkdtempSync(join(tmpdir(), "cotangent-firefox-"));
      const site = await serve({ root: join(profile, "none"), pages, isolated: true });
      const preferences = Object.entries(preferencesFor(Number(new URL(site.url).port)));
      writeFileSync(
        join(profile, "user.js"),
        preferences.map((pair) => `user_pref(${JSON.stringify(pair).slice(1, -1)});\n`).join(""),
      );
      const env = { ...process.env, HOME: profile, XDG_RUNTIME_DIR: profile, VK_ICD_FILENAMES: driver };
      const browser = spawn(firefox!, ["--headless", "--no-remote", "--profile", profile, site.url], {
        env,
        stdio: "ignore",
      });
      const exited = once(browser, "exit");
      onTestFinished(async () => {
        browser.kill();
        await Promise.all([exited, site.close()]);
        rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
      });
      const path = await vi.waitUntil(() => site.requests.find((each) => each.startsWith("/report/")), 500_000);
      const { findings, later, error } = JSON.parse(decodeURIComponent(path.slice("/report/".length)));
      expect([error, later]).toEqual([undefined, [2, 4]]);
      for (const { refusal, checks } of findings) {
        expect([refusal, checks.filter((check: object) => "fault" in check)]).toEqual([undefined, []]);
      }
    });
  },
);
