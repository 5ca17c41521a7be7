// Builds the package into dist/, and the programs that use it (examples, benchmarks, tools) into build/.
// `--no-types` leaves out the declarations, and with them the type check and the documentation for `.doc`.
import { build } from "esbuild";
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join, resolve, sep } from "node:path";
import { writeFloat64Types } from "./float64-types.mjs";
import { buildGpuJs, vendoredGpuJs, writeLicences } from "./vendor.mjs";

const require = createRequire(import.meta.url);
const manifest = JSON.parse(readFileSync("package.json", "utf8"));

/** Each is a file of its own, outside the manifest's `sideEffects`, so that a bundler drops those that go unused. */
const NAMESPACES = [
  "fft",
  "implicit",
  "io",
  "linalg",
  "nn",
  "ode",
  "optim",
  "random",
  "sparse",
  "special",
  "stats",
  "tree",
];
const FP_NAMESPACES = ["fft", "nn", "special", "stats"];

const ENTRIES = {
  ...Object.fromEntries(FP_NAMESPACES.map((name) => [`fp/${name}`, `fp/${name}.ts`])),
  ...Object.fromEntries(NAMESPACES.map((name) => [`library/${name}`, `library/${name}/index.ts`])),
  index: "index.ts",
  node: "node.ts",
  float64: "float64.ts",
  fp: "fp.ts",
  props: "props/index.ts",
  "props-vitest": "props/vitest.ts",
  cli: "repl/cli.ts",
};
const PROGRAM_FOLDERS = ["examples", "bench", "scripts"];

/** Bundled in, so that a browser can load the package with no further import map entries. */
const BUNDLED = ["fp-ts"];

/** Node can import only the CommonJS build of fp-ts, and only its ES build can be tree-shaken. */
const shakeableFpTs = {
  name: "shakeable-fp-ts",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^fp-ts\/lib\// }, ({ path }) => ({
      path: require.resolve(path.replace("/lib/", "/es6/")),
      sideEffects: false,
    })),
};

/**
 * Where one entry imports another, it imports the built file. Bundled in, a whole module becomes an object that names
 * every export, and an application's bundler could then drop none of them.
 */
const linkedEntries = {
  name: "linked-entries",
  setup: ({ onResolve }) =>
    onResolve({ filter: /\.js$/ }, ({ path, importer, resolveDir }) => {
      if (importer === resolve("fp/index.ts") && FP_NAMESPACES.includes(basename(path, ".js")))
        return { path: `./fp/${basename(path)}`, external: true };
      if (importer === resolve("library/index.ts"))
        return { path: `./library/${path.split("/")[1]}.js`, external: true };
      if (resolve(resolveDir, path) !== resolve("index.js")) return null;
      return { path: resolveDir === resolve() ? path : manifest.name, external: true };
    }),
};

/** Defining a compiled function does nothing until it is called. Marked so, those that go unused in a shared chunk are dropped. */
const pureDefinitions = {
  name: "pure-definitions",
  setup: ({ onLoad }) =>
    onLoad({ filter: /[\\/]library[\\/].*\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replaceAll(/= (?=(?:fused|specialised|named)[(<])/g, "= /* @__PURE__ */ "),
      loader: "ts",
    })),
};

const common = {
  bundle: true,
  splitting: true,
  format: "esm",
  target: "es2023",
  supported: { "import-attributes": true },
  logLevel: "warning",
  logOverride: { "unsupported-dynamic-import": "silent" },
};

const buildPackage = () =>
  build({
    ...common,
    entryPoints: ENTRIES,
    outdir: "dist",
    chunkNames: "chunks/[name]-[hash]",
    external: [
      "node:*",
      manifest.name,
      ...Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }).filter(
        (name) => !BUNDLED.includes(name),
      ),
    ],
    plugins: [shakeableFpTs, linkedEntries, pureDefinitions, vendoredGpuJs],
    metafile: true,
  });

/** esbuild has each namespace import every chunk below it. The chunks import each other, and Node is slow to resolve a path. */
function dropImpliedImports() {
  for (const name of NAMESPACES) {
    const path = `dist/library/${name}.js`;
    writeFileSync(path, readFileSync(path, "utf8").replaceAll(/^import "\.\.\/chunks\/.*\n/gm, ""));
  }
}

const typeScriptIn = (folder) =>
  readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return entry.name === "node_modules" ? [] : typeScriptIn(path);
    return /(?<!\.d)\.ts$/.test(path) ? [path] : [];
  });

/** The programs import "cotangent" as any user does, which Node resolves to dist/. */
const buildPrograms = () =>
  build({
    ...common,
    entryPoints: PROGRAM_FOLDERS.filter(existsSync).flatMap(typeScriptIn),
    outdir: "build",
    outbase: ".",
    bundle: false,
    splitting: false,
  });

/** Removes the declarations that no entry point leads to. */
function keepReachable(folder, entries) {
  const reached = new Set(entries.map((entry) => join(entry)));
  for (const file of reached) {
    for (const [, specifier] of readFileSync(file, "utf8").matchAll(/"(\.\.?\/[^"]+)\.js"/g)) {
      reached.add(join(dirname(file), `${specifier}.d.ts`));
    }
  }
  for (const name of readdirSync(folder, { recursive: true })) {
    const path = join(folder, name);
    const isNeeded = reached.has(path) || [...reached].some((file) => file.startsWith(path + sep));
    if (!isNeeded) rmSync(path, { recursive: true, force: true });
  }
}

function buildDeclarations() {
  const compiler = join(dirname(require.resolve("typescript/package.json")), "bin", "tsc");
  const { status } = spawnSync(process.execPath, [compiler, "--emitDeclarationOnly"], { stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
  writeFloat64Types("dist/types");
  keepReachable(
    "dist/types",
    Object.values(manifest.exports).flatMap(({ types }) => types ?? []),
  );
}

for (const folder of ["dist", "build"]) rmSync(folder, { recursive: true, force: true });
const [, ...bundles] = await Promise.all([buildPrograms(), buildPackage(), buildGpuJs()]);
dropImpliedImports();
writeLicences(bundles);
if (!process.argv.includes("--no-types")) {
  buildDeclarations();
  const { collectReference } = await import("../build/scripts/reference/collect.js");
  // Last, so that this file also marks a build as complete.
  writeFileSync("dist/reference.json", JSON.stringify(collectReference()));
}
