// Makes a checkout runnable: installs the dependencies if they are missing, then builds.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

// No install script is needed, and leaving them out spares the native build of gpu.js's optional `gl`.
if (!existsSync("node_modules/esbuild")) execSync("npm ci --include=dev --ignore-scripts", { stdio: "inherit" });
await import("./build.mjs");
