/**
 * The webasm mode. gpu.js would give every kernel a WebAssembly memory of its own, of which a browser grants about
 * a hundred, and copy every argument in on every call. Here small kernels share one memory, and a large one keeps an
 * argument that has not changed.
 */
import { BoundedCache } from "../../../core/cache.js";
import { BackendError } from "../../../core/errors.js";
import { sizeOf } from "../../../core/shape.js";
import { expectWasm } from "../../wasm/runtime/support.js";
import { DIALECTS, wordsIn, type KernelSource } from "../emit/index.js";
import type { Launch } from "./in-memory.js";
import { buildFailure, createKernel, KernelCache, type KernelClass, type Library } from "./library.js";

/** Where a kernel's arguments lie in its memory, by name. */
interface ArgumentPlaces {
  readonly arrays: Readonly<Record<string, { readonly index: number }>>;
}

interface Internals {
  /** What `run` works with. */
  _active: object;
  computeLayout(args: readonly unknown[]): ArgumentPlaces;
  _assembleModule(
    layout: ArgumentPlaces,
    cells: number,
    shared: boolean,
  ): { bytes: Uint8Array<ArrayBuffer>; initial: number };
}

/** A page is 64 KiB. */
const SHARED_PAGES = 64;
/** Addresses are signed. */
const MOST_BYTES = 2 ** 31 - 2 ** 21;
/** Up to about twice this much is kept in the memories of large kernels, with each counted as a sixteenth at least. */
const PAGES_KEPT = 2048;

/** A kernel's module, at work in a memory. */
interface Instance {
  readonly pages: number;
  readonly entry: object;
  /** The arguments that the memory holds, if no other kernel uses it. */
  readonly held: (WeakSet<Float32Array> | undefined)[] | undefined;
}

const memoryOf = (pages: number): WebAssembly.Memory => new WebAssembly.Memory({ initial: pages, maximum: pages });

export function webAssemblyKernels(library: Library): KernelCache<Launch> {
  expectWasm("gpujs:webasm");
  class Kernel extends (library.WebAssemblyKernel as KernelClass<Internals>) {
    /** Takes an argument's length in place of the argument, while building. */
    valueDimensions(length: number): number[] {
      return [length, 1, 1];
    }
    // Its own cache of modules and memories is left empty, and its result flat.
    _entryKey(): undefined {}
    _instantiate(): void {}
    _shapeOutput(words: Float32Array): Float32Array {
      return words;
    }
  }
  const shared = memoryOf(SHARED_PAGES);
  const large = new BoundedCache<Launch, Instance>(PAGES_KEPT, (_, { pages }) => Math.max(pages, PAGES_KEPT / 16));
  const math = Object.fromEntries(
    Object.getOwnPropertyNames(Math).map((name) => [`math_${name}`, Reflect.get(Math, name)]),
  );

  function build(source: KernelSource): {
    kernel: Kernel;
    layout: ArgumentPlaces;
    module: WebAssembly.Module;
    pages: number;
  } {
    const lengths = source.reads.map((buffer) => wordsIn(DIALECTS.webasm, buffer));
    const bytes = 4 * lengths.reduce((sum, length) => sum + length, wordsIn(DIALECTS.webasm, source.target));
    if (bytes > MOST_BYTES) {
      throw new BackendError(
        `gpujs:webasm: a kernel's arrays take ${bytes} bytes, over the limit of ${MOST_BYTES}; work on them in parts`,
      );
    }
    try {
      const kernel = createKernel(library, "webasm", Kernel, source, { argumentTypes: lengths.map(() => "Array") });
      kernel.build(...lengths);
      const layout = kernel.computeLayout(lengths);
      const assembled = kernel._assembleModule(layout, sizeOf(source.grid), false);
      return { kernel, layout, module: new WebAssembly.Module(assembled.bytes), pages: assembled.initial };
    } catch (cause) {
      throw buildFailure("webasm", source, cause);
    }
  }

  return new KernelCache<Launch>((source) => {
    const { kernel, layout, module, pages } = build(source);
    const instantiate = (memory: WebAssembly.Memory): Instance => {
      const { run, run_simd: runSimd } = new WebAssembly.Instance(module, { env: { ...math, memory } }).exports;
      const entry = { cells: sizeOf(source.grid), f32: new Float32Array(memory.buffer), run, runSimd };
      return { pages, entry, held: memory === shared ? undefined : [] };
    };
    const small = pages <= SHARED_PAGES ? instantiate(shared) : undefined;
    const launch: Launch = (reads) => {
      const { entry, held } = small ?? large.get(launch) ?? large.set(launch, instantiate(memoryOf(pages)));
      const stale = Object.entries(layout.arrays).filter(([, { index }]) => !held?.[index]?.has(reads[index]));
      if (held) for (const [, { index }] of stale) held[index] = new WeakSet([reads[index]]);
      kernel._active = { ...entry, layout: { ...layout, arrays: Object.fromEntries(stale) } };
      const words = kernel.run(...reads) as Float32Array;
      kernel._active = {};
      return words;
    };
    return launch;
  });
}
