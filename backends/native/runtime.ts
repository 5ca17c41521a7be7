/** Builds and loads the C runtime, and gives its functions to JavaScript. */
import type Koffi from "koffi";
import type { LibraryHandle } from "koffi";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { getSystemErrorName, promisify } from "node:util";
import { BackendError } from "../../core/errors.js";
import type { Processor } from "../cpu/processor.js";
import { ISAS, type Isa } from "./c/isa.js";
import { ISA_NAMES, RUNTIME_SOURCE } from "./c/runtime.js";
import { findCompiler, KERNEL_LINK_FLAGS, runtimeLinkFlags, tuningFlags } from "./compiler.js";
import { addressIn, Workshop, type Command, type RunCommands, type StartCommands } from "./workshop.js";

export type Memory = ArrayBuffer | ArrayBufferView;

/** Each function is described in c/runtime.ts. */
export interface Runtime {
  readonly isa: Isa;
  readonly processor: Processor;
  readonly workshop: Workshop;
  readonly kernelFlags: readonly string[];
  readonly runCommands: RunCommands;
  readonly startCommands: StartCommands;
  readonly follow: (
    table: BigInt64Array,
    at: number,
    arrays: readonly Memory[],
    count: number,
    threads: number,
    budget: number,
  ) => number;
  /** `follow`, on one of libuv's threads. */
  readonly followInBackground: (...args: Parameters<Runtime["follow"]>) => Promise<number>;
  readonly copy: (target: Memory, source: Memory, bytes: number, threads: number) => void;
  readonly keep: (unmapped: number, kept: number) => void;
  readonly trim: () => void;
  readonly advise: (start: Memory, bytes: number) => void;
}

/** The caches are those of a common core, where the system does not say. */
export const processorFor = (
  { lanes, registers, fused, extreme, widenHalf }: Isa,
  threads: number,
  l1Bytes = 0,
  l2Bytes = 0,
): Processor => ({
  lanes,
  registers,
  fused,
  hasExtremes: extreme !== undefined,
  convertsHalves: widenHalf !== undefined,
  l1Bytes: l1Bytes > 0 ? l1Bytes : 2 ** 15,
  l2Bytes: l2Bytes > 0 ? l2Bytes : 2 ** 20,
  prefetches: true,
  // A C compiler takes a hundred times as long over each copy as a Wasm engine does.
  interleave: 2,
  speculates: false,
  // A few microseconds, of which handing over takes one. An array that is shared out in every kernel stays in the same caches.
  parallelWork: 2 ** 16,
  tileWork: 2 ** 15,
  threads,
});

/** koffi's own prebuilt addon. The package `koffi` adds only an install script and deprecated names to it. */
function requireKoffi(): typeof Koffi {
  const name = `@koromix/koffi-${process.platform}-${process.arch}`;
  try {
    // Reached without an import, which webpack would follow and warn of.
    return process.getBuiltinModule("node:module").createRequire(import.meta.url)(name) as typeof Koffi;
  } catch (cause) {
    const cure = "install cotangent again with optional dependencies allowed, and keep it out of a server's bundle";
    throw new BackendError(`native: the package ${name}, which calls C, did not load; ${cure}`, { cause });
  }
}

/** A kernel gets as much stack on libuv's threads as on this one. */
function enlargeAsyncStacks(koffi: typeof Koffi): void {
  try {
    koffi.config({ async_stack_size: koffi.config().sync_stack_size! });
  } catch {
    // Its settings are fixed once it has loaded a library, as for the application itself.
  }
}

const environmentOf = ({ folder }: Command): NodeJS.ProcessEnv => ({ ...process.env, TMPDIR: folder });

const runInTurn: RunCommands = (commands) =>
  commands.flatMap((command) => {
    const [program, ...words] = command.words;
    const { spawnSync } = process.getBuiltinModule("node:child_process");
    const { status, signal, stderr, error } = spawnSync(program, words, {
      env: environmentOf(command),
      encoding: "utf8",
    });
    return status === 0 ? [] : [error?.message ?? (stderr || `it ended with ${signal ?? status}`)];
  });

/** Node cannot wait for several processes without returning to its event loop, so the runtime does. */
function runningTogether(library: LibraryHandle): Pick<Runtime, "runCommands" | "startCommands"> {
  const spawn = library.func("int cotangent_spawn(const char **, const char **, const char *)");
  const wait = library.func("int cotangent_wait(int)");
  const logOf = ({ folder }: Command): string => join(folder, "log");
  const start = (command: Command): number => {
    const variables = Object.entries(environmentOf(command)).map((pair) => pair.join("="));
    return spawn([...command.words, null], [...variables, null], logOf(command));
  };
  const complaints = (commands: readonly Command[], statuses: readonly number[]): string[] =>
    statuses.flatMap((status, i) => {
      if (status <= 0) return status === 0 ? [] : [getSystemErrorName(status)];
      return [readFileSync(logOf(commands[i]), "utf8") || `it ended with ${status >> 8 || `signal ${status & 127}`}`];
    });
  return {
    runCommands: (commands) =>
      complaints(
        commands,
        commands.map(start).map((id) => (id < 0 ? id : wait(id))),
      ),
    async startCommands(commands) {
      const statuses: number[] = [];
      // One at a time, as each wait takes one of libuv's few threads.
      for (const id of commands.map(start)) statuses.push(id < 0 ? id : await promisify(wait.async)(id));
      return complaints(commands, statuses);
    },
  };
}

function loadRuntime(koffi: typeof Koffi, workshop: Workshop): LibraryHandle {
  const key = workshop.keyOf(RUNTIME_SOURCE);
  const name = `libcotangent-${key}.so`;
  try {
    return koffi.load(name); // Another thread of this process has loaded it, and has a pool to share.
  } catch {
    const order = { source: RUNTIME_SOURCE, flags: runtimeLinkFlags(name), keys: [key] };
    const [cached] = workshop.fetch([key]);
    return cached && addressIn(cached, "cotangent_follow") ? cached : workshop.build([order], runInTurn)[0];
  }
}

export function openRuntime(threads: number): Runtime {
  const [compiler, koffi] = [findCompiler(), requireKoffi()];
  enlargeAsyncStacks(koffi);
  const workshop = new Workshop(compiler, (path) => koffi.load(path));
  const library = loadRuntime(koffi, workshop);
  const facts = new Int32Array(4);
  library.func("void cotangent_describe(void *)")(facts);
  if (facts[0] < 0) {
    throw new BackendError(
      'native: the compiler builds for neither x86-64 with SSE4.1 nor AArch64; check the flags in CC, or use "wasm"',
    );
  }
  const follow = library.func("long cotangent_follow(void *, long, void **, long, long, double)");
  const isa = ISAS[ISA_NAMES[facts[0]]];
  return {
    isa,
    processor: processorFor(isa, threads, facts[1], facts[2]),
    workshop,
    kernelFlags: [...tuningFlags(facts[3] === 1), ...KERNEL_LINK_FLAGS],
    ...runningTogether(library),
    follow,
    followInBackground: promisify(follow.async) as Runtime["followInBackground"],
    copy: library.func("void cotangent_copy(void *, void *, long, long)"),
    keep: library.func("void cotangent_keep(int, int)"),
    trim: library.func("void cotangent_trim()"),
    advise: library.func("void cotangent_advise(void *, long)"),
  };
}
