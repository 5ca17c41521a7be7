/** How many threads there are to be had, and how a worker is started, in Node and in a browser. */
import { MAX_THREADS } from "./address-map.js";
import { SERVE } from "./worker.js";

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

const PATIENCE_MS = 5000;

/** Where Linux gives a container's allowance of CPU time and then its period, in either version of control groups. */
const QUOTA_FILES = [["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]];

/** Node's modules are reached without an import, which a browser or a bundler would trip over. */
const startInNode: StartWorker = (workerData) => {
  const { Worker } = process.getBuiltinModule("node:worker_threads");
  const source = `import("node:worker_threads").then(({ workerData }) => (${SERVE})(workerData));`;
  // With no flags and no environment, it loads none of the application's preloads.
  const worker = new Worker(source, { eval: true, workerData, execArgv: [], env: {} });
  worker.on("error", () => {}).unref();
  return () => void worker.terminate();
};

const startInBrowser: StartWorker = (data) => {
  const source = new Blob([`onmessage = ({ data }) => (${SERVE})(data);`], { type: "text/javascript" });
  const url = URL.createObjectURL(source);
  const worker = new Worker(url);
  URL.revokeObjectURL(url);
  worker.addEventListener("error", (event) => event.preventDefault());
  worker.postMessage(data);
  return () => worker.terminate();
};

/** The cores' worth of time that a container may use. Node 20 counts all of its host's. */
export function quotaOfCores(read: (path: string) => string): number {
  for (const files of QUOTA_FILES) {
    try {
      const [allowance, period] = files.flatMap((file) => read(`/sys/fs/cgroup/${file}`).trim().split(" ")).map(Number);
      if (allowance / period > 0) return Math.ceil(allowance / period);
    } catch {
      // Not Linux, or not this version.
    }
  }
  return Infinity;
}

interface Deno {
  readonly permissions: { querySync(permission: object): { readonly state: string } };
}

/** Deno throws or prompts for what it has not been allowed, and counting cores is worth neither. */
const isAllowed = (permission: object): boolean =>
  ((Reflect.get(globalThis, "Deno") as Deno | undefined)?.permissions.querySync(permission).state ?? "granted") ===
  "granted";

/** `COTANGENT_THREADS`, where it is an integer of at least 1, overrides the number of cores. */
function threadsInNode(): number {
  const chosen = isAllowed({ name: "env", variable: "COTANGENT_THREADS" })
    ? Number(process.env.COTANGENT_THREADS)
    : NaN;
  if (Number.isInteger(chosen) && chosen >= 1) return chosen;
  const quota = quotaOfCores((path) =>
    isAllowed({ name: "read", path }) ? process.getBuiltinModule("node:fs").readFileSync(path, "utf8") : "",
  );
  return Math.min(process.getBuiltinModule("node:os").availableParallelism(), quota);
}

export const isNode = (): boolean => typeof globalThis.process?.getBuiltinModule === "function";

export function detectPlatform(): Platform {
  const canShare = typeof SharedArrayBuffer === "function" && (isNode() || globalThis.crossOriginIsolated);
  const threads = !canShare ? 1 : isNode() ? threadsInNode() : navigator.hardwareConcurrency || 1;
  return {
    threads: Math.min(threads, MAX_THREADS),
    start: isNode() ? startInNode : startInBrowser,
    patienceMs: PATIENCE_MS,
  };
}
