/** Loads gpu.js, and says what this backend relies on in it. Much of that is undocumented, so its version is pinned. */
import { BoundedCache } from "../../../core/cache.js";
import { BackendError } from "../../../core/errors.js";
import { messageOf } from "../../device/adapter.js";
import type { KernelSource, Mode } from "../emit/index.js";
import { checkFields, checkMethods } from "./internals.js";

/** A kernel of any mode. Each mode's file extends gpu.js's class for it, and declares what else it touches. */
export interface GpuJsKernel {
  build(...args: readonly unknown[]): unknown;
  run(...args: readonly unknown[]): unknown;
}

export interface KernelClass<K = object> {
  new (source: string, settings: object): GpuJsKernel & K;
}

interface Gpu {
  Kernel: KernelClass;
  chooseKernel(): void;
  createKernel(source: string, settings: object): { readonly kernel: object };
}

export interface Library {
  readonly GPU: new (settings: { mode: Mode }) => Gpu;
  readonly CPUKernel: KernelClass;
  readonly WebAssemblyKernel: KernelClass;
  readonly WebGL2Kernel: KernelClass;
  readonly WebGPUKernel: KernelClass;
  readonly WebGPUContext: { acquire: () => Promise<object> };
  readonly utils: { closestSquareDimensions(texels: number): Int32Array };
}

/** The build puts gpu.js in a file of the package's own. */
export async function loadLibrary(): Promise<Library> {
  const { default: library }: { readonly default?: unknown } = await import("gpu.js").catch((cause: unknown) => {
    const cure = "serve or install the package's whole dist folder";
    throw new BackendError(`gpujs: gpu.js did not load (${messageOf(cause)}); ${cure}`, { cause });
  });
  checkMethods(library);
  return library as Library;
}

const TYPES = { float: "Number", integer: "Integer" } as const;

/** Has gpu.js make a kernel of the given class. It is yet to be built. */
export function createKernel<K>(
  { GPU }: Library,
  mode: Mode,
  Kernel: KernelClass<K>,
  { source, helpers, grid, target }: KernelSource,
  settings: { readonly argumentTypes: readonly string[] },
): GpuJsKernel & K {
  class Maker extends GPU {
    override chooseKernel(): void {
      this.Kernel = Kernel as KernelClass;
    }
  }
  const declared = helpers.map(({ name, source: text, isNative, parameters, result }) => ({
    name,
    source: text,
    isNative,
    argumentTypes: parameters.map((kind) => TYPES[kind]),
    returnType: TYPES[result],
  }));
  // A `GPU` holds on to every kernel that it made, so each kernel gets its own.
  const { kernel } = new Maker({ mode }).createKernel(source, {
    output: [...grid],
    returnType: target.packed ? "Array(4)" : "Number",
    functions: declared.filter(({ isNative }) => !isNative),
    nativeFunctions: declared.filter(({ isNative }) => isNative),
    // Left alone, a loop may silently stop after 1,000 iterations. Infinity means the same, or none at all.
    loopMaxIterations: 2 ** 31 - 1,
    ...settings,
  });
  checkFields(mode, kernel);
  return kernel as GpuJsKernel & K;
}

export const buildFailure = (mode: Mode, { name }: KernelSource, cause: unknown): BackendError =>
  new BackendError(
    `gpujs:${mode}: the kernel "${name}" did not compile (${messageOf(cause).slice(0, 400)}); use the "wasm" backend`,
    { cause },
  );

const KERNELS_KEPT = 512;

/** Built kernels. A program keeps its own alive, and programs share those that are the same. */
export class KernelCache<Built> {
  readonly #own = new WeakMap<KernelSource, Built>();
  readonly #shared = new BoundedCache<string, Built>(KERNELS_KEPT);
  readonly #build: (kernel: KernelSource) => Built;

  constructor(build: (kernel: KernelSource) => Built) {
    this.#build = build;
  }

  get(kernel: KernelSource): Built {
    let built = this.#own.get(kernel);
    if (built === undefined) {
      const key = JSON.stringify([kernel.source, kernel.grid, kernel.reads, kernel.target]);
      built = this.#shared.get(key) ?? this.#shared.set(key, this.#build(kernel));
      this.#own.set(kernel, built);
    }
    return built;
  }
}
