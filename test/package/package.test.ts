/** The tarball, unpacked beside its declared dependencies and nothing else. `npm run check:package` installs it for real. */
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { checkCommand, checkProgram, checkTypes, output, pack } from "../../scripts/package/installed.js";

const folder = mkdtempSync(join(tmpdir(), "cotangent-package-"));
const installed = join(folder, "node_modules/cotangent");
const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const tool = (name: string): string => resolve("node_modules/.bin", name);
let tarball: string;

beforeAll(() => {
  tarball = pack(folder);
  mkdirSync(installed, { recursive: true });
  output(installed, "tar", "-xzf", tarball, "--strip-components=1");
  for (const name of Object.keys(manifest.dependencies)) {
    symlinkSync(realpathSync(join("node_modules", name)), join(folder, "node_modules", name));
  }
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

test("it holds the build, the loader for JAX and the three usual files, and nothing of the playground", () => {
  const files = readdirSync(installed, { recursive: true, encoding: "utf8" }).filter((name) =>
    statSync(join(installed, name)).isFile(),
  );
  const isExpected = (name: string): boolean =>
    /^(dist\/.*\.(js|d\.ts|json)|dist\/LICENSES\.txt|python\/cotangent_jax\.py|package\.json|README\.md|LICENSE)$/.test(
      name,
    );
  expect(files.filter((name) => !isExpected(name))).toEqual([]);
  expect(files.filter((name) => /types\/(repl|bench|examples|scripts|backends)\//.test(name))).toEqual([]);
  expect(
    files.filter((name) => /codemirror|observablehq|viz-js/.test(readFileSync(join(installed, name), "utf8"))),
  ).toEqual(["package.json"]);
});

test("it carries the licence of all that is bundled in, and needs no install script", () => {
  const licences = readFileSync(join(installed, "dist/LICENSES.txt"), "utf8");
  for (const name of ["gpu.js", "gpu-mock.js", "acorn", "fp-ts", "fflate"])
    expect(licences).toMatch(new RegExp(`^${name} \\d`, "m"));
  const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
  const scripted = Object.keys(packages).filter((path) => packages[path].hasInstallScript && !packages[path].dev);
  expect(scripted).toEqual([]);
});

test("publint has nothing to say", () => {
  expect(output(folder, tool("publint"), "run", tarball, "--strict")).toContain("All good");
});

test("arethetypeswrong finds the types of each entry point", () => {
  expect(
    output(folder, tool("attw"), tarball, "--profile", "esm-only", "--format", "ascii", "--no-definitely-typed"),
  ).toContain("cotangent/props");
});

test("a program runs on wasm and gpujs, and exits by itself", () => checkProgram(folder));
test("that program type-checks", () => checkTypes(folder, "typescript"));
test("the command answers", () => checkCommand(folder, join(installed, manifest.bin.cotangent)));
