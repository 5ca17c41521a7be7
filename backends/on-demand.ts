/** Stands in for the GPU backends, whose code a page loads only when it asks for one, and for those of Node alone. */
import {
  deferredStorages,
  type Backend,
  type BackendName,
  type BackendSource,
  type Executable,
} from "../core/backend.js";
import { once } from "../core/cache.js";
import { BackendError } from "../core/errors.js";
import type { Graph } from "../core/graph.js";
import type { Storage } from "../core/tensor.js";

type Sources = Partial<Record<BackendName, BackendSource>>;

const loaded: Sources = {};

/** Hands over real backends. */
export const provideSources = (sources: Sources): void => void Object.assign(loaded, sources);

async function load(name: BackendName): Promise<BackendSource> {
  try {
    if (name === "webgpu") provideSources({ webgpu: (await import("./webgpu/index.js")).webgpuSource });
    else provideSources((await import("./gpujs/index.js")).GPUJS_SOURCES);
    return loaded[name]!;
  } catch (cause) {
    const message = `${name}: the backend's code did not load (${String(cause)}); serve the package's whole dist folder`;
    throw new BackendError(message, { cause });
  }
}

/** The end of the line of calls that wait for code. They keep their order: these backends may share a device's queue. */
let backlog: Promise<void> | undefined;

function runLater(name: BackendName, count: number, run: () => readonly Storage[]): Storage[] {
  const pending = Promise.resolve(backlog)
    .then(() => loaded[name] ?? load(name))
    .then(run);
  const leave = (): void => {
    if (backlog === place) backlog = undefined;
  };
  const place = (backlog = pending.then(leave, leave));
  return deferredStorages(count, pending);
}

function compile(name: BackendName, graph: Graph): Executable {
  const real = once(() => loaded[name]!.get().compile(graph));
  return {
    run: (inputs) =>
      loaded[name] && !backlog ? real().run(inputs) : runLater(name, graph.outputs.length, () => real().run(inputs)),
    async build() {
      if (!loaded[name]) await load(name);
      await real().build?.();
    },
    explain() {
      if (loaded[name]) return real().explain();
      throw new BackendError(`explain: the "${name}" backend has not loaded yet; first await useBackend("${name}")`);
    },
  };
}

export function onDemand(name: BackendName): BackendSource {
  const backend: Backend = {
    name,
    compile: (graph) => compile(name, graph),
    device: () => loaded[name]?.get().device?.(),
  };
  return {
    get: () => backend,
    async open() {
      await (loaded[name] ?? (await load(name))).open();
      return backend;
    },
  };
}

/** A backend that the entry for Node provides, and of which no other build holds any code. */
export function inNodeOnly(name: BackendName): BackendSource {
  const source = (): BackendSource => {
    if (loaded[name]) return loaded[name];
    throw new BackendError(`${name}: this backend runs only in Node; use the "wasm" backend here`);
  };
  return { get: () => source().get(), open: async () => source().open() };
}
