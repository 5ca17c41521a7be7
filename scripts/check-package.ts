/**
 * Installs the package in empty folders, from a tarball and from this repository's last commit, and uses it there.
 * It needs the npm registry, and tests the Node that runs it. Arguments go to `npm install`.
 */
import assert from "node:assert/strict";
import { lstatSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { checkCommand, checkProgram, checkTypes, output, pack } from "./package/installed.js";
import { tool, TOOLCHAINS } from "./package/toolchains.js";

const MOST_BYTES = 20e6;

const bytesUnder = (folder: string): number =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((name) => lstatSync(join(folder, name)))
    .reduce((total, stats) => total + (stats.isFile() ? stats.size : 0), 0);

const root = mkdtempSync(join(tmpdir(), "cotangent-package-"));

function checkInstall(name: string, ...[command, ...args]: readonly string[]): string {
  const folder = join(root, name);
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), "{}");
  output(folder, command, ...args);
  const bytes = bytesUnder(join(folder, "node_modules"));
  assert.ok(bytes < MOST_BYTES, `${name} installed ${bytes} bytes`);
  checkProgram(folder);
  checkTypes(folder, "typescript");
  checkTypes(folder, "typescript-5");
  checkCommand(folder, "npx", "--no", "--", "cotangent");
  const size = (bytes / 1e6).toFixed(1);
  console.log(`Node ${process.version}, from ${name} (${size} MB): the program, its types and the command all work.`);
  return folder;
}

try {
  const [tarball, npm] = [pack(root), ["npm", "install", "--no-audit", "--no-fund", ...process.argv.slice(2)]];
  const folder = checkInstall("npm", ...npm, "--ignore-scripts", tarball);
  for (const [name, check] of Object.entries(TOOLCHAINS)) {
    check(folder);
    console.log(`With ${name}: it works.`);
  }
  const registry = output(".", "npm", "config", "get", "registry").trim();
  checkInstall("Yarn", tool("yarn"), "add", "--ignore-scripts", "--registry", registry, `file:${tarball}`);
  checkInstall("git", ...npm, `git+${pathToFileURL(".").href}`);
} finally {
  rmSync(root, { recursive: true, force: true });
}
