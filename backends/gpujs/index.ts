/**
 * The `"gpujs"` backends: the shared lowering's kernels, generated for gpu.js. They can be written and explained at
 * once, while gpu.js and the code that drives it load on first use.
 */
import { deferredStorages, type Backend, type BackendName, type BackendSource } from "../../core/backend.js";
import type { Graph } from "../../core/graph.js";
import type { Storage } from "../../core/tensor.js";
import { awaited } from "../device/queue.js";
import { describeGpu, gpuQueue, openGpu } from "../device/session.js";
import { DIALECTS, type Mode } from "./emit/index.js";
import { compileProgram, explainProgram, type Program, type Run } from "./program.js";
import type { Runtime } from "./runtime/index.js";

/** The way into one mode. `open` makes sure that it works, replacing a device that was lost. */
interface Engine {
  readonly run: Run;
  open(): Promise<unknown>;
  build(program: Program): Promise<unknown>;
  readonly device: () => string | undefined;
}

/** Something that takes time to start. After a failure it is tried afresh. */
class Startup<T> {
  ready: T | undefined;
  #pending: Promise<T> | undefined;
  readonly #start: () => Promise<T>;

  constructor(start: () => Promise<T>) {
    this.#start = start;
  }

  get pending(): Promise<T> {
    return this.#pending ?? this.restart();
  }

  restart(): Promise<T> {
    return (this.#pending = this.#start().then(
      (started) => (this.ready = started),
      (error: unknown) => {
        this.#pending = undefined;
        throw error;
      },
    ));
  }
}

const runtime = new Startup<Runtime>(async () => (await import("./runtime/index.js")).loadRuntime());

function engineFor(mode: Exclude<Mode, "webgpu">): Engine {
  const opening = new Startup(async () => (await runtime.pending).open(mode));
  return {
    open: () => opening.restart(),
    device: () => opening.ready?.describe?.(),
    build: async (program) => (await opening.pending).build(program),
    run: (program, inputs) =>
      opening.ready?.run(program, inputs) ??
      deferredStorages(
        program.outputs.length,
        opening.pending.then(({ run }) => run(program, inputs)),
      ),
  };
}

/** A call takes its place in the device's queue at once, or a later one there could wait on it for ever. */
const webGpuEngine: Engine = {
  open: () => openGpu("gpujs:webgpu").then(() => runtime.pending),
  device: describeGpu,
  async build(program) {
    const queue = gpuQueue("gpujs:webgpu");
    const [gpu, loaded] = await Promise.all([queue.opened, runtime.pending]);
    return loaded.onWebGpu(queue, gpu).build(program);
  },
  run(program, inputs) {
    const queue = gpuQueue("gpujs:webgpu");
    return queue.call(program.outputs.length, function* (gpu) {
      const loaded = runtime.ready ?? (yield* awaited(runtime.pending));
      return yield* loaded.onWebGpu(queue, gpu).run(program, inputs);
    });
  },
};

const ENGINES: Readonly<Record<Mode, Engine>> = {
  webgpu: webGpuEngine,
  webgl2: engineFor("webgl2"),
  webasm: engineFor("webasm"),
  cpu: engineFor("cpu"),
};

function programsOf(graph: Graph): (mode: Mode) => Program {
  const programs: Partial<Record<Mode, Program>> = {};
  return (mode) => (programs[mode] ??= compileProgram(graph, DIALECTS[mode]));
}

const sourceOf = (backend: Backend, open: () => Promise<unknown>): BackendSource => ({
  get: () => backend,
  open: () => open().then(() => backend),
});

function inMode(mode: Mode): BackendSource {
  const name = `gpujs:${mode}` as const;
  const compile: Backend["compile"] = (graph) => {
    const programFor = programsOf(graph);
    return {
      run: (inputs) => ENGINES[mode].run(programFor(mode), inputs),
      build: async () => {
        await ENGINES[mode].build(programFor(mode));
      },
      explain: () => explainProgram(programFor(mode), name),
    };
  };
  return sourceOf({ name, compile, device: ENGINES[mode].device }, () => ENGINES[mode].open());
}

async function openBestMode(): Promise<Mode> {
  for (const mode of ["webgpu", "webgl2", "webasm"] as const) {
    if (
      await ENGINES[mode].open().then(
        () => true,
        () => false,
      )
    )
      return mode;
  }
  return ENGINES.cpu.open().then(() => "cpu");
}

function inBestMode(): BackendSource {
  const best = new Startup(openBestMode);
  const compile: Backend["compile"] = (graph) => {
    const programFor = programsOf(graph);
    return {
      run(inputs) {
        const runIn = (mode: Mode): readonly Storage[] => ENGINES[mode].run(programFor(mode), inputs);
        if (best.ready) return runIn(best.ready);
        // The call queues for WebGPU at once, and runs there unless the device turns out not to open.
        const queued = runIn("webgpu");
        return deferredStorages(
          queued.length,
          best.pending.then((mode) => (mode === "webgpu" ? queued : runIn(mode))),
        );
      },
      build: async () => {
        const mode = await best.pending;
        await ENGINES[mode].build(programFor(mode));
      },
      // Until the mode is known, the kernels shown are those that need no GPU.
      explain: () => explainProgram(programFor(best.ready ?? "webasm"), best.ready ? `gpujs:${best.ready}` : "gpujs"),
    };
  };
  return sourceOf({ name: "gpujs", compile, device: () => best.ready && ENGINES[best.ready].device() }, () =>
    best.restart(),
  );
}

export const GPUJS_SOURCES = {
  gpujs: inBestMode(),
  "gpujs:webgpu": inMode("webgpu"),
  "gpujs:webgl2": inMode("webgl2"),
  "gpujs:webasm": inMode("webasm"),
  "gpujs:cpu": inMode("cpu"),
} satisfies Partial<Record<BackendName, BackendSource>>;
