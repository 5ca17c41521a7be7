// Makes a checkout runnable: installs the dependencies if they are missing, then builds unless the build is up to date.
import { execSync } from "node:child_process";
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const NO_SOURCES = new Set(["node_modules", "dist", "build", "test", "docs", "coverage"]);

/** When a source was last changed. A folder's own time shows a file that was removed. */
const lastChange = (folder) =>
  readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith(".") && !NO_SOURCES.has(name))
    .reduce((latest, entry) => {
      const path = join(folder, entry.name);
      return Math.max(latest, statSync(path).mtimeMs, entry.isDirectory() ? lastChange(path) : 0);
    }, 0);

// No install script is needed, and leaving them out spares the native build of gpu.js's optional `gl`.
if (!existsSync("node_modules/esbuild")) execSync("npm ci --include=dev --ignore-scripts", { stdio: "inherit" });

const built = existsSync("build") && statSync("dist/reference.json", { throwIfNoEntry: false });
if (!built || built.mtimeMs < lastChange(".")) await import("./build.mjs");
