import { Deferred, failedStorage } from "./deferred.js";
import { BackendError, describeValue } from "./errors.js";
import type { Graph } from "./graph.js";
import type { Op } from "./primitive.js";
import type { Storage, Tensor } from "./tensor.js";

/** The name of a backend. */
export type BackendName =
  "reference" | "wasm" | "native" | "gpujs" | "gpujs:webgpu" | "gpujs:webgl2" | "gpujs:webasm" | "gpujs:cpu" | "webgpu";

/** How a backend runs a function. */
export interface Explanation {
  readonly backend: BackendName;
  /** The kernels in order, each with the backend that really runs it at the next call: `"reference"` if it is interpreted. */
  readonly kernels: readonly { readonly name: string; readonly on: BackendName; readonly source: string }[];
  /** The most memory held at once, leaving out the arguments. */
  readonly peakBytes: number;
  /** The adapter or the processor, in words, once the backend has opened it. */
  readonly device?: string;
}

export interface Executable {
  /** Returns at once, on every backend. Inputs may come from any backend. */
  readonly run: (inputs: readonly Storage[]) => readonly Storage[];
  explain(): Explanation;
  /** Does now what the first run would have to compile. */
  readonly build?: () => Promise<void>;
  /** `run` on another thread, for a backend that would otherwise compute on this one. */
  readonly runInBackground?: (inputs: readonly Storage[]) => readonly Storage[];
}

/** How a call is made: by `runHere` or by `runElsewhere`. */
export type Launcher = (executable: Executable, inputs: readonly Storage[]) => readonly Storage[];

export const runHere: Launcher = (executable, inputs) => executable.run(inputs);
export const runElsewhere: Launcher = (executable, inputs) => (executable.runInBackground ?? executable.run)(inputs);

/** `"eager"` marks a graph that the user did not ask to compile, and which should not wait for a slow compiler. */
export type Use = "eager" | "staged";

export interface Backend {
  readonly name: BackendName;
  /** The graph holds no `constant`, `effect`, `call` or `adjoint` node. `legalising` spares a backend the dtypes that it lacks. */
  compile(graph: Graph, use?: Use): Executable;
  readonly device?: () => string | undefined;
  /** The result of an operation that the backend can do at once, with no graph. */
  readonly evaluate?: (op: Op, operands: readonly Tensor[]) => Tensor | undefined;
}

/** How the package's entry file offers a backend. Each function throws a `BackendError` where it cannot run. */
export interface BackendSource {
  /** A backend for use at once. If it must first load, its calls queue, and a failure surfaces on reading. */
  get(): Backend;
  /** A backend that is known to work. */
  open(): Promise<Backend>;
}

let sources: Partial<Record<BackendName, BackendSource>> = {};
let chosen: BackendName = "reference";
let active: Backend | undefined;

export function installBackends(table: typeof sources, initial: BackendName): void {
  [sources, chosen, active] = [table, initial, undefined];
}

function sourceOf(caller: string, name: BackendName): BackendSource {
  const source = Object.hasOwn(sources, name) ? sources[name] : undefined;
  if (source) return source;
  throw new BackendError(
    `${caller}: ${describeValue(name)} is no backend; use one of ${Object.keys(sources).join(", ")}`,
  );
}

export const activeBackend = (): Backend => (active ??= sourceOf("currentBackend", chosen).get());

/** The backend of this name, or the default one. */
export const backendNamed = (caller: string, name: BackendName | undefined): Backend =>
  name === undefined ? activeBackend() : sourceOf(caller, name).get();

/**
 * Sets the default backend. Rejects with a `BackendError` where it cannot run, and never substitutes another.
 * @example await useBackend("reference");
 */
export async function useBackend(name: BackendName): Promise<void> {
  active = await sourceOf("useBackend", name).open();
  chosen = name;
}

/** The name of the default backend. */
export const currentBackend = (): BackendName => chosen;

/** Results of work that can start only after something asynchronous. */
export function deferredStorages(count: number, pending: Promise<readonly Storage[]>): Storage[] {
  const results = Array.from({ length: count }, () => new Deferred());
  pending.then(
    (storages) => results.forEach((result, i) => result.settle(storages[i])),
    (error: unknown) => results.forEach((result) => result.settle(failedStorage(error))),
  );
  return results;
}

/** For a backend on the CPU: `run` as soon as every input can be peeked at, which may be now. */
export function runWhenLoaded(inputs: readonly Storage[], count: number, run: Executable["run"]): readonly Storage[] {
  for (const input of inputs) input.reroot?.();
  if (inputs.every((input) => (input.parkable?.() ?? input.peek()) !== undefined)) return run(inputs);
  const loaded = Promise.all(inputs.map((input) => input.load()));
  return deferredStorages(
    count,
    loaded.then(() => runWhenLoaded(inputs, count, run)),
  );
}
