import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { expect, test } from "vitest";

/** The files of core/ that lead back to themselves through the imports that match, by way of `via` if it is given. */
function inCircles(pattern, via) {
  const files = readdirSync("core", { recursive: true }).map((file) => file.replaceAll("\\", "/"));
  const importsOf = (file) =>
    [...readFileSync(`core/${file}`, "utf8").matchAll(pattern)].map(([, to]) => posix.join(file, "..", `${to}.ts`));
  const imports = new Map(files.filter((file) => file.endsWith(".ts")).map((file) => [file, importsOf(file)]));
  const reaches = (from, to) => {
    const reached = new Set(imports.get(from));
    for (const other of reached) for (const next of imports.get(other)) reached.add(next);
    return reached.has(to);
  };
  return [...imports.keys()].filter((file) => reaches(file, via ?? file) && reaches(via ?? file, file));
}

test("no file of core needs itself in order to load", () => {
  expect(inCircles(/^(?:import|export) (?!type )[^;]*?"(\.[^"]+)\.js"/gm)).toEqual([]);
});

test("NDArray shares a circle only with the types of its own members", () => {
  const circle = inCircles(/^(?:import|export) [^;]*?"(\.[^"]+)\.js"/gm, "ndarray.ts");
  expect(circle.sort((a, b) => a.localeCompare(b))).toEqual([
    "ndarray.ts",
    "types/arguments.ts",
    "types/dtypes.ts",
    "types/members.ts",
    "types/positions.ts",
    "types/verdict.ts",
  ]);
});

test("every export can name a parameter", async () => {
  const names = Object.keys(await import("cotangent"));
  // oxlint-disable-next-line typescript/no-implied-eval -- only the parser knows every reserved word
  expect(() => new Function(...names, '"use strict";')).not.toThrow();
});
