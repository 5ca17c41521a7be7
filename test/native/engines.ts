/** Ways to run a plan as C: in this process, or as a program of its own under AddressSanitizer or an emulator. */
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Run } from "../../backends/host/index.js";
import { bytesIn, timelineOf, type Plan } from "../../compiler/lower/index.js";
import { ISAS, type Isa } from "../../backends/native/c/isa.js";
import { RUNTIME_SOURCE } from "../../backends/native/c/runtime.js";
import { findCompiler, FLAGS, tuningFlags } from "../../backends/native/compiler.js";
import { translate } from "../../backends/native/program.js";
import { Routines } from "../../backends/native/routines.js";
import { Runner } from "../../backends/native/runner.js";
import { openRuntime, processorFor } from "../../backends/native/runtime.js";
import { once } from "../../core/cache.js";
import { allocate, ELEMENTS } from "../../core/dtype.js";
import { HostStorage } from "../../core/tensor.js";

export interface Engine {
  prepare(plan: Plan): Run;
}

const THREADS = 3;

/** The flags that hold vectors to at most so many bits. */
export const WIDTHS = process.arch === "x64" ? { 512: "", 256: "-mno-avx512f", 128: "-mno-avx" } : { 128: "" };

/** Why a suite that needs these programs cannot run, if it cannot. */
export const lacking = (...programs: string[]): string | undefined =>
  programs
    .filter((program) => spawnSync(program, ["--version"]).error)
    .map((program) => `${program} is not installed`)[0];

export const nativeWith = (threads: number): Engine => new Runner(openRuntime(threads));

/** Reads the inputs from its standard input, and writes the results. What it does not read starts as NaN. */
const mainFor = (table: readonly string[], sizes: readonly number[], inputs: number): string => `
#include <stdio.h>
#include <stdlib.h>
static const long table[] = {${table.join()}}, sizes[] = {${sizes.join()}};
static long *arrays[${sizes.length}];
int main(void) {
  for (int i = 0; i < ${sizes.length}; i++) arrays[i] = memset(malloc(sizes[i]), 255, sizes[i]);
  for (int i = 1; i <= ${inputs}; i++) fread(arrays[i], 1, sizes[i], stdin);
  for (long at = 0; (at = cotangent_follow(table, at, arrays, ${sizes.length}, ${THREADS}, 1e5)););
  for (int i = ${inputs + 1}; i < ${sizes.length}; i++) fwrite(arrays[i], 1, sizes[i], stdout);
}`;

/** With `isolates`, each temporary has an allocation of its own, so that a stray address leaves it. */
function standalone(isa: Isa, compiler: readonly string[], emulator: readonly string[], isolates: boolean): Engine {
  const routines = new Routines(isa, processorFor(isa, THREADS));
  const execute = (source: string, input: Buffer): Buffer => {
    const folder = mkdtempSync(join(tmpdir(), "cotangent-test-"));
    const [file, binary] = [join(folder, "main.c"), join(folder, "main")];
    try {
      writeFileSync(file, source);
      execFileSync(compiler[0], [...compiler.slice(1), "-pthread", "-o", binary, file, "-lm"]);
      const [program, ...words] = [...emulator, binary];
      return execFileSync(program, words, {
        input,
        maxBuffer: 2 ** 31,
        env: { ...process.env, ASAN_OPTIONS: "detect_leaks=0" },
      });
    } finally {
      rmSync(folder, { recursive: true });
    }
  };
  return {
    prepare: (plan) => (storages) => {
      const outputs = isolates ? [...plan.outputs, ...timelineOf(plan).buffers.keys()] : plan.outputs;
      const { table, inputs, results, workspaceBytes } = translate({ ...plan, outputs }, routines);
      const given = inputs.map((i) => storages[i].peek()!);
      const sizes = [workspaceBytes, ...given.map(({ byteLength }) => byteLength), ...results.map(bytesIn)];
      const words = table.map((word) => (typeof word === "number" ? `${word}` : `(long)${word.name}`));
      const kernels = routines.printer.unit(table.filter((word) => typeof word !== "number"));
      const bytes = execute(
        [RUNTIME_SOURCE, kernels, mainFor(words, sizes, inputs.length)].join("\n"),
        Buffer.concat(given.map((x) => new Uint8Array(x.buffer, x.byteOffset, x.byteLength))),
      );
      let end = 0;
      const made = results.map((buffer) => {
        const own = new Uint8Array(bytes.subarray(end, (end += bytesIn(buffer))));
        return new HostStorage(new ELEMENTS[buffer.dtype](own.buffer));
      });
      return plan.outputs.map((buffer) =>
        buffer
          ? (made[results.indexOf(buffer)] ?? storages[plan.inputs.indexOf(buffer)])
          : new HostStorage(allocate("float32", 0)),
      );
    },
  };
}

/** `CC` chooses the compiler and the width of vectors for the first two, and `NEON_CC` the cross compiler. */
export const C_ENGINES: Record<string, () => Engine> = {
  native: once(() => nativeWith(THREADS)),
  asan: once(() => standalone(openRuntime(1).isa, [...findCompiler().words, "-fsanitize=address"], [], true)),
  neon: once(() => {
    const compiler = (process.env.NEON_CC ?? "aarch64-linux-gnu-gcc").split(" ");
    return standalone(
      ISAS.neon,
      [...compiler, ...FLAGS, ...tuningFlags(compiler[0].includes("clang")), "-static"],
      ["qemu-aarch64"],
      false,
    );
  }),
};
