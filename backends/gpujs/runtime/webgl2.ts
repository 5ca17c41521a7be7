/** The webgl2 mode. Kernels draw into pooled textures, where gpu.js would overwrite its last result or make a new one. */
import { deferredStorages } from "../../../core/backend.js";
import type { Elements } from "../../../core/dtype.js";
import type { BackendError } from "../../../core/errors.js";
import type { Storage } from "../../../core/tensor.js";
import { interpret, type Machine } from "../../device/interpreter.js";
import { DeviceQueue, type Task } from "../../device/queue.js";
import type { Buffer } from "../../../compiler/lower/index.js";
import { DIALECTS, wordsIn, type DeviceBuffer, type KernelSource } from "../emit/index.js";
import type { Device, Run } from "../program.js";
import { buildFailure, createKernel, KernelCache, type KernelClass, type Library } from "./library.js";
import { Textures, type Texture } from "./textures.js";

interface Internals {
  readonly program: WebGLProgram;
  maxTexSize: number[];
}

type Launch = (reads: readonly Texture[], target: Texture) => void;

const typeOf = (isPacked: boolean): string => (isPacked ? "MemoryOptimizedNumberTexture" : "ArrayTexture(1)");

function kernelFor(library: Library, { gl, watchdog }: Textures, source: KernelSource): Launch {
  let output: Texture;
  let band: readonly [first: number, count: number];
  class Kernel extends (library.WebGL2Kernel as KernelClass<Internals>) {
    _setupOutputTexture(): void {}
    _replaceOutputTexture(): void {
      gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, output.texture, 0);
      gl.viewport(0, 0, output.width, output.height);
      gl.scissor(0, band[0], output.width, band[1]);
    }
  }
  const settings = {
    argumentTypes: source.reads.map(({ packed }) => typeOf(packed === true)),
    context: gl,
    // gpu.js resizes its canvas to the largest output so far, though nothing is drawn there.
    canvas: {},
    pipeline: true,
    precision: "single",
    // Otherwise gpu.js lowers the precision of a kernel that has few threads.
    tactic: "precision",
    // Its checks open two more contexts, and its division is slower and no more exact.
    validate: false,
    fixIntegerDivisionAccuracy: false,
  };
  const build = (args: readonly object[]): Kernel => {
    try {
      const kernel = createKernel(library, "webgl2", Kernel, source, settings);
      kernel.maxTexSize = [0, 0];
      kernel.build(...args);
      if (gl.getProgramParameter(kernel.program, gl.LINK_STATUS)) return kernel;
      throw new Error(gl.getProgramInfoLog(kernel.program) ?? "");
    } catch (cause) {
      throw buildFailure("webgl2", source, cause);
    }
  };
  let kernel: Kernel | undefined;
  return (reads, target) => {
    const args = reads.map(({ texture, width, height, channels }) => ({
      type: typeOf(channels === 4),
      texture,
      size: [width, height],
      dimensions: [1, 1, 1],
      context: gl,
    }));
    output = target;
    watchdog.launch({ load: source.load, rows: target.height }, (...rows) => {
      band = rows;
      (kernel ??= build(args)).run(...args);
    });
  };
}

export class WebGlDevice implements Device, Machine<KernelSource, Texture> {
  readonly #textures: Textures;
  readonly #queue: DeviceQueue<Texture, Textures>;
  readonly #kernels: KernelCache<Launch>;
  readonly #results = new WeakSet<Storage>();

  constructor(library: Library) {
    const textures = (this.#textures = new Textures(library));
    this.#queue = new DeviceQueue(Promise.resolve(textures));
    this.#kernels = new KernelCache((source) => kernelFor(library, textures, source));
  }

  describe(): string {
    const { gl } = this.#textures;
    const unmasked = gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL;
    return String(gl.getParameter(unmasked ?? gl.RENDERER));
  }

  failure(): BackendError | undefined {
    return this.#textures.failure();
  }

  /** gpu.js builds a WebGL kernel only from the textures of a real call. */
  build(): void {}

  /** A call joins the queue once it needs nothing from elsewhere, which might be waiting on a later call here. */
  readonly run: Run = (program, inputs) => {
    const count = program.outputs.length;
    const awaitedInputs = inputs.filter((input) => !this.#results.has(input) && !input.peek());
    if (awaitedInputs.length > 0) {
      const loaded = Promise.all(awaitedInputs.map((input) => input.load()));
      return deferredStorages(
        count,
        loaded.then(() => this.run(program, inputs)),
      );
    }
    const results = this.#queue.call(count, () => {
      if (this.#textures.gl.isContextLost()) throw this.failure();
      return interpret(this, program, inputs);
    });
    for (const result of results) this.#results.add(result);
    return results;
  };

  allocate(buffer: DeviceBuffer): Texture {
    return this.#textures.allocate(buffer);
  }

  free(texture: Texture): void {
    this.#textures.release(texture);
  }

  adopt(texture: Texture, buffer: Buffer): Storage {
    return this.#queue.adopt(texture, buffer);
  }

  bring(storage: Storage, buffer: Buffer): Task<Texture> {
    return this.#queue.bring(storage, buffer);
  }

  write(texture: Texture, elements: Elements, buffer: Buffer): void {
    this.#textures.write(texture, elements, buffer);
  }

  read(texture: Texture, buffer: Buffer): Promise<Elements> {
    return this.#textures.download(texture, buffer);
  }

  copy(from: Texture, fromRow: number, to: Texture, toRow: number, row: Buffer): void {
    const words = wordsIn(DIALECTS.webgl2, row);
    this.#textures.copy(from, fromRow * words, to, toRow * words, words);
  }

  launch(source: KernelSource, reads: readonly Texture[], [target]: readonly Texture[]): void {
    this.#kernels.get(source)(reads, target);
  }
}
