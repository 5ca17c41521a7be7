/**
 * Installs the package in empty folders, from a tarball and from this repository's last commit, and uses it there.
 * It needs the npm registry, and tests the Node that runs it. Arguments go to `npm install`.
 */
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { checkCommand, checkProgram, checkTypes, output, pack } from "./package/installed.js";

const root = mkdtempSync(join(tmpdir(), "cotangent-package-"));
try {
  for (const [name, source] of Object.entries({ tarball: pack(root), git: `git+${pathToFileURL(".").href}` })) {
    const folder = join(root, name);
    mkdirSync(folder);
    writeFileSync(join(folder, "package.json"), "{}");
    output(folder, "npm", "install", "--no-audit", "--no-fund", ...process.argv.slice(2), source);
    checkProgram(folder);
    checkTypes(folder, "typescript");
    checkTypes(folder, "typescript-5");
    checkCommand(folder, "npx", "--no", "--", "cotangent");
    console.log(`Node ${process.version}, from ${name}: the program, its types and the command all work.`);
  }
} finally {
  rmSync(root, { recursive: true, force: true });
}
