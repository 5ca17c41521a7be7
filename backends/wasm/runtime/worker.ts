/** What a worker runs, and how one is started in Node and in a browser. */
import type * as WorkerThreads from "node:worker_threads";
import { JOB, MAX_THREADS, OPEN, THREAD } from "./address-map.js";

/** What float functions call on their slow paths. The worker's source has the same. */
export const HOST_IMPORTS = {
  sin: Math.sin,
  cos: Math.cos,
  tan: Math.tan,
  remainder: (a: number, b: number): number => a % b,
};

/** How long a worker stays awake after a job. The next often follows at once, and waking takes some 100 µs. */
const LINGER_MS = Number(globalThis.process?.env.LINGER ?? 1);
const INSTANCES_KEPT = 64;
const PATIENCE_MS = 5000;

/**
 * A worker never returns to its event loop. It finds each module's bytes in the shared memory, and the engine gives it
 * the machine code that the main thread already has. It compiles outside the job, so that nobody waits for that.
 */
const SERVE = `({ memory, thread }) => {
  const words = new Int32Array(memory.buffer);
  const own = ${THREAD.first} + ${THREAD.words} * thread, bell = own + ${THREAD.bell}, asleep = own + ${THREAD.asleep};
  const env = { memory, parallel() {}, sin: Math.sin, cos: Math.cos, tan: Math.tan, remainder: (a, b) => a % b };
  const instances = new Map();
  const join = () => {
    try {
      if (!(Atomics.add(words, ${JOB.state}, 1) & ${OPEN}) || thread >= words[${JOB.width}]) return;
      const id = words[${JOB.module}], tasks = instances.get(id);
      if (tasks) return void tasks[words[${JOB.task}]](thread);
      return { id, bytes: new Uint8Array(memory.buffer, words[${JOB.moduleAddress}] >>> 0, words[${JOB.moduleBytes}]).slice() };
    } catch (error) {
      Atomics.store(words, ${JOB.failed}, 1);
      throw error;
    } finally {
      if (Atomics.sub(words, ${JOB.state}, 1) === 1) Atomics.notify(words, ${JOB.state});
    }
  };
  for (;;) {
    const heard = Atomics.load(words, bell);
    for (let missing; (missing = join()); ) {
      if (instances.size === ${INSTANCES_KEPT}) instances.delete(instances.keys().next().value);
      instances.set(missing.id, new WebAssembly.Instance(new WebAssembly.Module(missing.bytes), { env }).exports);
    }
    for (const until = performance.now() + ${LINGER_MS}; Atomics.load(words, bell) === heard && performance.now() < until; );
    Atomics.store(words, asleep, 1);
    Atomics.wait(words, bell, heard);
    Atomics.store(words, asleep, 0);
  }
}`;

export interface WorkerData {
  readonly memory: WebAssembly.Memory;
  readonly thread: number;
}

/** Starts a worker, and gives the function that stops it. A worker that dies on its own is simply never heard from. */
export type StartWorker = (data: WorkerData) => () => void;

export interface Platform {
  /** The main thread included. */
  readonly threads: number;
  readonly start: StartWorker;
  /** The least time to wait for a worker that has begun a tile. */
  readonly patienceMs: number;
}

const startInNode =
  ({ Worker }: typeof WorkerThreads): StartWorker =>
  (workerData) => {
    const source = `import("node:worker_threads").then(({ workerData }) => (${SERVE})(workerData));`;
    // With no flags and no environment, it loads none of the application's preloads.
    const worker = new Worker(source, { eval: true, workerData, execArgv: [], env: {} });
    worker.on("error", () => {}).unref();
    return () => void worker.terminate();
  };

const startInBrowser: StartWorker = (data) => {
  const url = URL.createObjectURL(
    new Blob([`onmessage = ({ data }) => (${SERVE})(data);`], { type: "text/javascript" }),
  );
  const worker = new Worker(url);
  URL.revokeObjectURL(url);
  worker.addEventListener("error", (event) => event.preventDefault());
  worker.postMessage(data);
  return () => worker.terminate();
};

/** `COTANGENT_THREADS`, where it is a whole number of at least 1, overrides the number of cores. */
function threadCount(cores: number, setting?: string): number {
  const chosen = Number(setting);
  return Math.min(Number.isInteger(chosen) && chosen >= 1 ? chosen : cores, MAX_THREADS);
}

/** Node's modules are reached without an import, which a browser or a bundler would trip over. */
export function detectPlatform(): Platform {
  const node = globalThis.process as Partial<NodeJS.Process> | undefined;
  if (node?.getBuiltinModule && typeof SharedArrayBuffer === "function") {
    const cores = node.getBuiltinModule("node:os").availableParallelism();
    const start: StartWorker = (data) => startInNode(node.getBuiltinModule!("node:worker_threads"))(data);
    return { threads: threadCount(cores, node.env?.COTANGENT_THREADS), start, patienceMs: PATIENCE_MS };
  }
  const canShare = globalThis.crossOriginIsolated && typeof Worker === "function";
  return {
    threads: canShare ? threadCount(navigator.hardwareConcurrency) : 1,
    start: startInBrowser,
    patienceMs: PATIENCE_MS,
  };
}
