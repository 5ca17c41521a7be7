/** The thread that runs whole programs for `jitted.async`: its source text, and how it is started. */
import { ADDRESS_SPACE, HEAP, JOB, OPEN, PAGE, THREAD } from "../runtime/address-map.js";
import { isNode } from "../runtime/platform.js";

export interface Request {
  /** Shared with the threads that take tiles. With none, the worker makes its own. */
  readonly memory: WebAssembly.Memory | undefined;
  /** How far the memory must reach. */
  readonly end: number;
  readonly module: { readonly id: number; readonly bytes: Uint8Array; readonly address: number; readonly main: number };
  /** The worker itself included. */
  readonly threads: number;
  readonly patienceMs: number;
  readonly writes: readonly (readonly [address: number, bytes: ArrayBuffer])[];
  readonly reads: readonly (readonly [address: number, length: number])[];
}

/** What was read, or why not. */
type Reply = ArrayBuffer[] | string;

const INSTANCES_KEPT = 64;
/** As in `pool.ts`, whose part this thread plays for the others. */
const [SPIN_MS, PATIENCE_FACTOR] = [0.2, 20];

const ANSWER = `(send) => {
  const instances = new Map();
  let memory, words, request, tasks, isPublished;
  const parallel = (task, tiles) => {
    const { module, threads, patienceMs } = request, width = Math.min(threads, tiles), start = performance.now();
    if (!isPublished) new Uint8Array(memory.buffer, module.address).set(module.bytes);
    isPublished = true;
    const own = (thread) => ${THREAD.first} + ${THREAD.words} * thread;
    for (let thread = 0; thread < width; thread++) {
      words[own(thread) + ${THREAD.next}] = Math.floor((tiles * thread) / width);
      words[own(thread) + ${THREAD.end}] = Math.floor((tiles * (thread + 1)) / width);
    }
    words[${JOB.width}] = width, words[${JOB.task}] = task, words[${JOB.module}] = module.id;
    words[${JOB.moduleAddress}] = module.address, words[${JOB.moduleBytes}] = module.bytes.length;
    Atomics.or(words, ${JOB.state}, ${OPEN});
    for (let thread = 1; thread < width; thread++) {
      Atomics.add(words, own(thread) + ${THREAD.bell}, 1);
      Atomics.notify(words, own(thread) + ${THREAD.bell});
    }
    tasks[task](0);
    Atomics.and(words, ${JOB.state}, ~${OPEN});
    const closed = performance.now(), patience = Math.max(patienceMs, ${PATIENCE_FACTOR} * (closed - start));
    for (let joined; (joined = Atomics.load(words, ${JOB.state})) !== 0; ) {
      if (performance.now() - closed < ${SPIN_MS}) continue;
      if (Atomics.wait(words, ${JOB.state}, joined, patience) === "timed-out") throw "a thread went silent";
    }
    if (Atomics.load(words, ${JOB.failed})) throw "a thread failed";
  };
  return (given) => {
    try {
      const { end, module, writes, reads } = (request = given);
      memory ??= request.memory ?? new WebAssembly.Memory({ initial: ${HEAP / PAGE}, maximum: ${ADDRESS_SPACE / PAGE} });
      if (end > memory.buffer.byteLength) memory.grow(Math.ceil((end - memory.buffer.byteLength) / ${PAGE}));
      words = new Int32Array(memory.buffer, 0, ${HEAP / 4});
      const env = { memory, parallel, sin: Math.sin, cos: Math.cos, tan: Math.tan, remainder: (a, b) => a % b };
      tasks = instances.get(module.id) ?? new WebAssembly.Instance(new WebAssembly.Module(module.bytes), { env }).exports;
      instances.delete(module.id);
      if (instances.set(module.id, tasks).size > ${INSTANCES_KEPT}) instances.delete(instances.keys().next().value);
      for (const [address, bytes] of writes) new Uint8Array(memory.buffer, address, bytes.byteLength).set(new Uint8Array(bytes));
      isPublished = false;
      tasks[module.main](0);
      const results = reads.map(([address, length]) => new Uint8Array(memory.buffer, address, length).slice().buffer);
      send(results, results);
    } catch (error) {
      send(String(error), []);
    }
    request = undefined;
  };
}`;

interface Thread {
  postMessage(request: Request, transfer: ArrayBuffer[]): void;
  terminate(): unknown;
  /** In Node, whether it keeps the process alive. */
  ref?(): void;
  unref?(): void;
}

function startInNode(hear: (reply: Reply) => void): Thread {
  const { Worker } = process.getBuiltinModule("node:worker_threads");
  const source = `import("node:worker_threads").then(({ parentPort: port }) =>
    port.on("message", (${ANSWER})((reply, transfer) => port.postMessage(reply, transfer))));`;
  const worker = new Worker(source, { eval: true, execArgv: [], env: {} });
  worker.on("message", hear);
  worker.on("error", (error) => hear(String(error)));
  worker.on("exit", () => hear("it exited"));
  return worker;
}

function startInBrowser(hear: (reply: Reply) => void): Thread {
  const source = `const answer = (${ANSWER})((reply, transfer) => postMessage(reply, transfer));
    onmessage = ({ data }) => answer(data);`;
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  const worker = new Worker(url);
  URL.revokeObjectURL(url);
  worker.addEventListener("message", ({ data }: MessageEvent<Reply>) => hear(data));
  worker.addEventListener("error", (event) => {
    event.preventDefault();
    hear(event.message || "it did not start");
  });
  return worker;
}

/** It takes one request at a time, and is of no more use after one fails. */
export class ProgramWorker {
  readonly #thread: Thread;
  #hear: ((reply: Reply) => void) | undefined;

  constructor() {
    this.#thread = (isNode() ? startInNode : startInBrowser)((reply) => this.#hear?.(reply));
  }

  /** Takes over the buffers that are to be written. */
  async ask(request: Request): Promise<ArrayBuffer[]> {
    this.#thread.ref?.();
    const reply = await new Promise<Reply>((resolve) => {
      this.#hear = resolve;
      this.#thread.postMessage(
        request,
        request.writes.map(([, bytes]) => bytes),
      );
    });
    this.#hear = undefined;
    this.#thread.unref?.();
    if (typeof reply === "string") throw new Error(reply);
    return reply;
  }

  stop(): void {
    this.#thread.terminate();
  }
}
