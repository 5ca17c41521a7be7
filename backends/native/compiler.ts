/** Finds the system's C compiler, and says how to run it. */
import { accessSync, constants, readFileSync, realpathSync, statSync } from "node:fs";
import { cpus } from "node:os";
import { delimiter, resolve } from "node:path";
import { BackendError } from "../../core/errors.js";
import { digestOf } from "./digest.js";

export interface Compiler {
  /** The program, and the flags that every build has. */
  readonly words: readonly string[];
  /** It differs wherever the same source might give other machine code. */
  readonly identity: string;
}

export const INSTALL_A_COMPILER = 'install GCC or Clang, or name one in the variable CC, or use the "wasm" backend';

/**
 * Kernels come with their common terms shared and their invariants lifted, so -O2 would add time and no speed.
 * Nothing here lets the compiler change a result: it fuses no product, and assumes nothing of NaN.
 */
export const FLAGS = [
  "-O1",
  "-fPIC",
  "-fvisibility=default",
  "-pipe",
  "-w",
  "-fno-fast-math",
  "-ffp-contract=off",
  "-fno-strict-aliasing",
  "-fno-stack-protector",
  "-fno-asynchronous-unwind-tables",
];

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** An empty or relative entry of PATH is passed over, as it would run whatever lies in the current folder. */
function locate(program: string): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => folder.startsWith("/"));
  return (program.includes("/") ? [resolve(program)] : folders.map((folder) => resolve(folder, program))).find(
    isProgram,
  );
}

/** A virtual machine may hide features of its processor, so Linux is asked for them. */
function describeProcessor(): string {
  if (process.platform !== "linux") return cpus()[0]?.model ?? "";
  const [first] = readFileSync("/proc/cpuinfo", "utf8").split("\n\n");
  return String(first.match(/^(vendor_id|cpu family|model|flags|Features|CPU part)\b.*/gm));
}

/** `CC` is a program's path, or a program and flags with spaces between them. No shell reads it. */
export function findCompiler(): Compiler {
  if (process.platform === "win32")
    throw new BackendError('native: Windows is not supported; use WSL, or the "wasm" backend');
  const named = process.env.CC?.trim() || "cc";
  const [program, ...own] = isProgram(named) ? [named] : named.split(/\s+/);
  const path = locate(program);
  if (!path)
    throw new BackendError(`native: found no C compiler named ${JSON.stringify(program)}; ${INSTALL_A_COMPILER}`);
  const march = own.some((word) => word.startsWith("-march=")) ? [] : ["-march=native"];
  const words = [path, ...own, ...(process.arch === "x64" ? [...march, "-mprefer-vector-width=512"] : []), ...FLAGS];
  // A wrapper such as ccache names the real compiler next.
  const programs = [path, ...own.slice(0, 1).flatMap((word) => locate(word) ?? [])];
  const versions = programs.map((each) => [realpathSync(each), statSync(each).size, statSync(each).mtimeMs]);
  return { words, identity: digestOf(JSON.stringify([words, versions, process.arch, describeProcessor()])) };
}

/** These passes take GCC over half of its time, and redo what the function builder has done. */
const GCC_PASSES_OFF = [
  "tree-loop-optimize",
  "tree-pta",
  "tree-dominator-opts",
  "tree-dse",
  "dse",
  "tree-reassoc",
  "tree-bit-ccp",
  "tree-sink",
  "tree-ch",
  "move-loop-invariants",
  "inline",
  "ipa-pure-const",
];

export const tuningFlags = (isClang: boolean): string[] =>
  isClang ? [] : GCC_PASSES_OFF.map((pass) => `-fno-${pass}`);

/** A library of kernels needs no start-up code, and finds `sin` and `memcpy` in the process. */
export const KERNEL_LINK_FLAGS = process.platform === "darwin" ? ["-shared"] : ["-shared", "-nostdlib"];

/** The runtime's threads outlive a JavaScript worker, so its code must too. The loader knows it by `name`. */
export const runtimeLinkFlags = (name: string): string[] => [
  "-shared",
  "-pthread",
  process.platform === "darwin" ? `-Wl,-install_name,${name}` : `-Wl,-soname,${name},-z,nodelete`,
];
