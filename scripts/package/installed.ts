/** What must hold in a folder that has the package installed. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

export const EXPECTED = "wasm 1 3 5 2 4 6\ngpujs 1 3 5 2 4 6\nfp 21\n";
const PATIENCE_MS = 600_000;

/** Runs a command to its end and gives what it printed. It throws if the command fails or never exits. */
export function output(folder: string, command: string, ...args: readonly string[]): string {
  try {
    return execFileSync(command, args, { cwd: folder, encoding: "utf8", stdio: "pipe", timeout: PATIENCE_MS });
  } catch (cause) {
    const { message, stdout } = cause as Error & { readonly stdout?: string };
    throw new Error(`${message}\n${stdout ?? ""}`);
  }
}

/** The file that `npm pack` makes of the current build. */
export function pack(folder: string): string {
  const [{ filename }] = JSON.parse(
    output(".", "npm", "pack", "--ignore-scripts", "--json", "--pack-destination", folder),
  ) as { filename: string }[];
  return join(folder, filename);
}

/** A program imports each entry point, gives the right numbers and exits by itself. */
export function checkProgram(folder: string): void {
  copyFileSync("build/scripts/package/consumer.js", join(folder, "consumer.mjs"));
  assert.equal(output(folder, process.execPath, "consumer.mjs"), EXPECTED);
}

/** `compiler` is a package of this checkout. The declarations are checked too, and with no types for Node. */
export function checkTypes(folder: string, compiler: "typescript" | "typescript-5"): void {
  copyFileSync("scripts/package/consumer.ts", join(folder, "consumer.mts"));
  const compilerOptions = { strict: true, noEmit: true, module: "nodenext", target: "es2022", types: [] };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions, files: ["consumer.mts"] }));
  output(folder, process.execPath, resolve("node_modules", compiler, "bin/tsc"));
}

/** `command` starts the package's `cotangent`. */
export function checkCommand(folder: string, ...[command, ...args]: readonly string[]): void {
  assert.equal(output(folder, command, ...args, "-e", "grad(x => x ** 3 + 2 * x)(2)"), "14\n");
  assert.match(output(folder, command, ...args, "-e", ".doc jacrev"), /Jacobian/);
}
