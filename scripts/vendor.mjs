// What the package carries of others' code: gpu.js, and the licences of all that is bundled in.
import { build } from "esbuild";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

/** What gpu.js asks for on behalf of headless GL and its own threads, neither of which is used. */
const withoutNativeCode = {
  name: "without-native-code",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^(gl|os|worker_threads)$/ }, ({ path }) => ({ path, namespace: "absent" }));
    onLoad({ filter: /./, namespace: "absent" }, () => ({ contents: "module.exports = null;" }));
  },
};

/** As a dependency, gpu.js would install a Dawn and a `gl` of its own: 200 MB, and two install scripts. */
export const buildGpuJs = () =>
  build({
    // Its build for browsers would take over WebGPU's global `GPU`.
    entryPoints: [createRequire(import.meta.url).resolve("gpu.js")],
    outfile: "dist/vendor/gpu.js",
    bundle: true,
    minify: true,
    metafile: true,
    format: "esm",
    target: "es2023",
    banner: { js: "/*! gpu.js, with acorn and gpu-mock.js, under the MIT licence: see cotangent/dist/LICENSES.txt */" },
    plugins: [withoutNativeCode],
    logLevel: "error",
  });

/** Leads the one import of gpu.js, which is in a chunk, to that file. */
export const vendoredGpuJs = {
  name: "vendored-gpu-js",
  setup: ({ onResolve }) => onResolve({ filter: /^gpu\.js$/ }, () => ({ path: "../vendor/gpu.js", external: true })),
};

function licenceOf(folder) {
  const { name, version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
  return `${name} ${version}\n\n${readFileSync(join(folder, file), "utf8").trim()}\n`;
}

/** Writes the licence of each package that these builds took code from. */
export function writeLicences(builds) {
  const inputs = builds.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  writeFileSync("dist/LICENSES.txt", [...folders].map(licenceOf).join(`\n${"-".repeat(80)}\n\n`));
}
