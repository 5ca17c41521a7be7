/** The usual bundlers, test runners and runtimes, each on a folder that has the package installed. */
import assert from "node:assert/strict";
import { copyFileSync, existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { EXPECTED, output } from "./installed.js";

/** They are large, and only this check needs them, so they are no dependencies of the project. */
const TOOLS = { yarn: "1", webpack: "5", "webpack-cli": "*", jest: "*", bun: "1", deno: "2" };
const TOOLS_FOLDER = resolve("node_modules/.cache/package-tools");

/** A worker holds the CPU backend and the functions that it imports. With the GPU backends it is over 900 kB. */
const MOST_WORKER_BYTES = 350_000;

export function tool(name: string): string {
  const path = join(TOOLS_FOLDER, "node_modules/.bin", name);
  if (existsSync(path)) return path;
  mkdirSync(TOOLS_FOLDER, { recursive: true });
  writeFileSync(join(TOOLS_FOLDER, "package.json"), JSON.stringify({ dependencies: TOOLS }));
  output(TOOLS_FOLDER, "npm", "install", "--no-audit", "--no-fund");
  return path;
}

function write(folder: string, files: Readonly<Record<string, string>>): void {
  copyFileSync("build/scripts/package/consumer.js", join(folder, "consumer.mjs"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
}

function runtime(folder: string, ...[command, ...args]: readonly string[]): void {
  write(folder, {});
  assert.equal(output(folder, "env", "NO_COLOR=1", command, ...args, "consumer.mjs"), EXPECTED);
}

function viteWorker(folder: string): void {
  write(folder, {
    "index.html": `<script type="module">new Worker(new URL("./worker.js", import.meta.url), { type: "module" });</script>`,
    "worker.js": `import { array, sum } from "cotangent"; postMessage(sum(array([1, 2])).item());`,
    "vite.config.mjs": `export default { worker: { format: "es" } };`,
  });
  output(folder, resolve("node_modules/.bin/vite"), "build", "--outDir", "vite");
  const worker = readdirSync(join(folder, "vite/assets")).find((name) => name.startsWith("worker"))!;
  const { size } = statSync(join(folder, "vite/assets", worker));
  assert.ok(size < MOST_WORKER_BYTES, `the worker has ${size} bytes`);
}

/** For a page and for Node, with no warning. Its hint about any file of over 244 kB is turned off. */
function webpack(folder: string): void {
  const configs = ["web", "node"].map((target) => ({
    mode: "production",
    target,
    entry: "./consumer.mjs",
    output: { path: join(folder, target), filename: "main.cjs", chunkFilename: "[id].cjs" },
    optimization: { minimize: false },
    performance: false,
  }));
  write(folder, { "webpack.config.cjs": `module.exports = ${JSON.stringify(configs)};` });
  output(folder, tool("webpack"), "--fail-on-warnings");
  assert.equal(output(folder, process.execPath, "node/main.cjs"), EXPECTED);
}

function jest(folder: string): void {
  write(folder, {
    "consumer.test.mjs": `test("the program", async () => {
      let printed = "";
      console.log = (...parts) => (printed += parts.join(" ") + "\\n");
      await import("./consumer.mjs");
      expect(printed).toBe(${JSON.stringify(EXPECTED)});
    }, 600000);`,
  });
  output(folder, "env", "NODE_OPTIONS=--experimental-vm-modules", tool("jest"), "--testMatch", "**/*.test.mjs");
}

export const TOOLCHAINS: Readonly<Record<string, (folder: string) => void>> = {
  Bun: (folder) => runtime(folder, tool("bun")),
  "Deno, with no permissions": (folder) => runtime(folder, tool("deno"), "run", "--no-prompt"),
  "a Vite worker": viteWorker,
  webpack,
  Jest: jest,
};
