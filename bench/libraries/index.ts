/** The libraries that are measured, and finding or installing each. */
import { execSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Case } from "../workloads/index.js";

export const LIBRARY_IDS = ["cotangent", "warm", "exported", "jax-js", "tfjs", "onnx", "jax", "by-hand"] as const;

export type LibraryId = (typeof LIBRARY_IDS)[number];

export interface Library {
  readonly id: LibraryId;
  readonly title: string;
  readonly version?: string;
  /** What starts its measuring process. */
  readonly command: readonly string[];
  /** What a user imports. */
  readonly modules?: readonly string[];
  /** Why it is not given a case, if it is not. */
  readonly lacks?: (row: Case) => string | undefined;
}

/** This file runs from build/bench/libraries/. */
export const built = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));
const source = (path: string): string => built(`../../bench/${path}`);

const manifestAt = (folder: string): { version: string; dependencies: Record<string, string> } =>
  JSON.parse(readFileSync(source(`${folder}/package.json`), "utf8"));

/** Installs the peers into bench/ unless they are there, and lets the built programs find them. */
function installPeers(): Readonly<Record<string, string>> {
  const { dependencies } = manifestAt(".");
  const isInstalled = ([name, version]: [string, string]): boolean =>
    existsSync(source(`node_modules/${name}/package.json`)) && manifestAt(`node_modules/${name}`).version === version;
  if (!Object.entries(dependencies).every(isInstalled)) {
    console.error("Installing the JavaScript peers into bench/node_modules.");
    execSync("npm ci --ignore-scripts --no-audit --no-fund", { cwd: source("."), stdio: ["ignore", 2, 2] });
  }
  const link = built("peers/node_modules");
  if (!existsSync(link)) symlinkSync(source("node_modules"), link, "junction");
  return dependencies;
}

const pythonsOnPath = (): string[] =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => ["python3", "python", "python.exe"].map((name) => join(folder, name)))
    .filter(existsSync);

/** JAX in the given Python, or else in the first on the PATH that has it. */
function nativeJax(python: string | undefined): Library | undefined {
  for (const candidate of python === undefined ? pythonsOnPath() : [python]) {
    const asked = spawnSync(candidate, ["-c", "from importlib.metadata import version; print(version('jax'))"]);
    if (asked.status !== 0) continue;
    return {
      id: "jax",
      title: "JAX",
      version: String(asked.stdout).trim(),
      command: [candidate, source("peers/native_jax.py")],
      // Ten times the steps take it a hundred times as long, which is minutes.
      lacks: ({ program, sizes }) => (program === "indexedLoop" && sizes[0] > 100_000 ? "not run" : undefined),
    };
  }
  return undefined;
}

const inNode = (path: string): string[] => [process.execPath, built(path)];

const lacksLoops = ({ program }: Case): string | undefined => (program === "indexedLoop" ? "no loops" : undefined);

const FINDERS: Readonly<Record<LibraryId, (python: string | undefined) => Library | undefined>> = {
  cotangent: () => ({
    id: "cotangent",
    title: "cotangent",
    version: manifestAt("..").version,
    command: inNode("libraries/cotangent.js"),
    modules: ["cotangent"],
  }),
  warm: () => ({ id: "warm", title: "warm cache", command: inNode("libraries/cotangent.js") }),
  "jax-js": () => ({
    id: "jax-js",
    title: "jax-js",
    version: installPeers()["@jax-js/jax"],
    command: inNode("peers/jax-js.js"),
    modules: ["@jax-js/jax"],
    lacks: lacksLoops,
  }),
  tfjs: () => ({
    id: "tfjs",
    title: "TensorFlow.js",
    version: installPeers()["@tensorflow/tfjs"],
    command: inNode("peers/tfjs.js"),
    modules: ["@tensorflow/tfjs", "@tensorflow/tfjs-backend-wasm"],
    lacks: (row) => (["solve", "cholesky", "eigh", "svd"].includes(row.program) ? "has none" : lacksLoops(row)),
  }),
  onnx: () => ({
    id: "onnx",
    title: "onnxruntime-web",
    version: installPeers()["onnxruntime-web"],
    command: inNode("peers/onnx.js"),
  }),
  jax: nativeJax,
  exported: (python) => {
    const jax = nativeJax(python);
    return (
      jax && { id: "exported", title: "exported to XLA", command: [...inNode("libraries/exported.js"), ...jax.command] }
    );
  },
  "by-hand": () => ({ id: "by-hand", title: "by hand", command: inNode("libraries/by-hand.js") }),
};

/** Those of the libraries that can run here. Only those that need JAX may be missing. */
export const findLibraries = (ids: readonly LibraryId[], python: string | undefined): Library[] =>
  LIBRARY_IDS.filter((id) => ids.includes(id)).flatMap((id) => FINDERS[id](python) ?? []);
