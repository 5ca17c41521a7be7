/** Times each supported compiler on 1,500 operations, against the built declarations. */
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { programOf } from "./program.js";

const OPERATIONS = 1500;
const RUNS = 3;

// Inside the package, so that "cotangent" resolves through its own exports.
const folder = fileURLToPath(new URL("project/", import.meta.url));
const compilerOptions = {
  strict: true,
  module: "nodenext",
  lib: ["es2023"],
  types: [],
  skipLibCheck: true,
  noEmit: true,
};
mkdirSync(folder, { recursive: true });
writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions, files: ["program.ts"] }));
writeFileSync(join(folder, "program.ts"), programOf(OPERATIONS));

const require = createRequire(import.meta.url);

/** What the compiler reports of one run. It throws if the program has an error. */
function measure(tsc: string): { seconds: number; instantiations: number } {
  const report = execFileSync(process.execPath, [tsc, "--extendedDiagnostics"], { cwd: folder, encoding: "utf8" });
  const figure = (name: string): number => Number(new RegExp(`^${name}:\\s+([\\d.]+)`, "m").exec(report)?.[1]);
  return { seconds: figure("Total time"), instantiations: figure("Instantiations") };
}

for (const name of ["typescript", "typescript-5"]) {
  const manifest = require.resolve(`${name}/package.json`);
  const { version } = require(manifest) as { version: string };
  const runs = Array.from({ length: RUNS }, () => measure(join(dirname(manifest), "bin", "tsc")));
  const best = Math.min(...runs.map(({ seconds }) => seconds));
  console.log(
    `TypeScript ${version}: ${OPERATIONS} operations in ${best.toFixed(2)} s (best of ${RUNS}), ${runs[0].instantiations} instantiations`,
  );
}
