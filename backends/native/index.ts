/**
 * The `"native"` backend: the kernels of a plan as C for this processor, built by the system's compiler. Node only.
 * Every import of the package loads it, so it fetches the builtins that are slow to load only where it uses them.
 */
import type { Backend, BackendSource, Explanation, Use } from "../../core/backend.js";
import { once } from "../../core/cache.js";
import { BackendError } from "../../core/errors.js";
import { showShape } from "../../core/shape.js";
import { worthStreaming } from "../cpu/kernels/stream.js";
import { rowsInPlace } from "../cpu/program/rows.js";
import { hostBackend, TIERS } from "../host/index.js";
import { allSteps, isKernel, planMemory, showKernel, timelineOf, type Plan } from "../../compiler/lower/index.js";
import { workOf } from "../../compiler/lower/work.js";
import { wasmEngine } from "../wasm/index.js";
import { detectPlatform, isNode } from "../wasm/runtime/platform.js";
import { Runner } from "./runner.js";
import { openRuntime } from "./runtime.js";

/** Up to these, which come to about a millisecond, an eager call would have to be made hundreds of times to repay a C compiler. */
const [SMALL_ELEMENTS, SMALL_WORK] = [2 ** 16, 2 ** 24];
/** What a `whileLoop` is taken to make. */
const ITERATIONS = 16;

/** Under `ulimit -v`, as on many clusters, V8 cannot reserve the 10 GiB of addresses that a WebAssembly memory takes. */
const hasWasm = once((): boolean => {
  try {
    wasmEngine.device();
    return true;
  } catch {
    return false;
  }
});

/** The choice goes by shapes alone, so the same call always gives the same bits. */
const isSmallEager = (plan: Plan, use: Use): boolean =>
  use === "eager" &&
  TIERS.interprets &&
  workOf(plan.steps, ITERATIONS) <= SMALL_WORK &&
  [...timelineOf(plan).buffers.keys()].every(({ size }) => size <= SMALL_ELEMENTS) &&
  hasWasm();

/** Each kernel as a file that compiles, although a small loop is one function and a plain copy needs none. */
function explain({ routines }: Runner, plan: Plan): Explanation {
  const cold = worthStreaming(plan, rowsInPlace(plan));
  const kernels = allSteps(plan.steps)
    .filter(isKernel)
    .map((kernel) => {
      const [{ routines: own }] = routines.ofKernel(kernel, cold.has(kernel));
      const comments = [...showKernel(kernel), `tiles: ${own.map(({ tiles }) => tiles).join(", ")}`];
      const code = routines.printer.unit(own.map(({ definition }) => definition));
      const source = [...comments.map((line) => `// ${line}`), code].join("\n");
      return { name: `${kernel.kind} ${showShape(kernel.extents)}`, on: "native" as const, source };
    });
  return { backend: "native", kernels, peakBytes: planMemory(plan).peakBytes };
}

function open(): Backend {
  if (!isNode()) throw new BackendError('native: this backend needs Node 20.16 or later; upgrade, or use "wasm"');
  const runner = new Runner(openRuntime(detectPlatform().threads));
  return hostBackend({
    name: "native",
    device: () => runner.device,
    load: (plan, use) => (isSmallEager(plan, use) ? wasmEngine.load(plan, use) : runner.prepare(plan)),
    build: (plan) => runner.build(plan),
    runInBackground: (plan, inputs) => runner.runInBackground(plan, inputs),
    explain: (plan, use) =>
      isSmallEager(plan, use) ? { ...wasmEngine.explain(plan, use), backend: "native" } : explain(runner, plan),
  });
}

/** It reads its settings from the environment when it is first used. */
export function nativeSource(): BackendSource {
  const get = once(open);
  return { get, open: async () => get() };
}
