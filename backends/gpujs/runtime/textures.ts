/** A WebGL 2 context, and pooled float textures in it, laid out as gpu.js expects. */
import type { Elements } from "../../../core/dtype.js";
import { BackendError } from "../../../core/errors.js";
import { nextMacrotask } from "../../../core/sequence.js";
import { Pool } from "../../device/pool.js";
import type { Driver } from "../../device/queue.js";
import { Watchdog } from "../../device/watchdog.js";
import type { Buffer } from "../../../compiler/lower/index.js";
import { DIALECTS, wordsIn, type DeviceBuffer } from "../emit/index.js";
import type { Library } from "./library.js";
import { fromWords, toWords } from "./words.js";

/** Words in row-major order, one to a texel, or four if it is packed. */
export interface Texture {
  readonly texture: WebGLTexture;
  readonly width: number;
  readonly height: number;
  readonly channels: 1 | 4;
}

/** WebGL does not tell how much memory there is. */
const BUDGET_BYTES = 2 ** 27;

const keyOf = ({ width, height, channels }: Omit<Texture, "texture">): string => `${width} ${height} ${channels}`;

function openContext(): WebGL2RenderingContext {
  const canvas =
    typeof OffscreenCanvas === "function" ? new OffscreenCanvas(1, 1) : globalThis.document?.createElement("canvas");
  const gl = canvas?.getContext("webgl2", { powerPreference: "high-performance" }) as
    WebGL2RenderingContext | null | undefined;
  if (gl?.getExtension("EXT_color_buffer_float")) return gl;
  throw new BackendError(
    `gpujs:webgl2: ${gl ? "WebGL 2 cannot draw to float textures here" : "there is no WebGL 2 here"}; ` +
      `use a browser with hardware acceleration turned on, or "gpujs" for the best mode at hand`,
  );
}

export class Textures implements Driver<Texture> {
  readonly gl = openContext();
  readonly budgetBytes = BUDGET_BYTES;
  readonly watchdog = new Watchdog(() => this.#flush());
  readonly #utils: Library["utils"];
  readonly #pool = new Pool<string, Texture>(2 * BUDGET_BYTES, ({ texture }) => this.gl.deleteTexture(texture));
  readonly #framebuffer = this.gl.createFramebuffer();
  readonly #longestSide: number = this.gl.getParameter(this.gl.MAX_TEXTURE_SIZE);
  #failure: BackendError | undefined;

  constructor({ utils }: Library) {
    this.#utils = utils;
  }

  /** Asking waits for the GPU, and cannot tell which call was at fault, so one error fails every later read. */
  failure(): BackendError | undefined {
    const { gl } = this;
    const code = gl.isContextLost() ? gl.CONTEXT_LOST_WEBGL : gl.getError();
    if (code === gl.NO_ERROR) return this.#failure;
    const cause =
      code === gl.CONTEXT_LOST_WEBGL
        ? "was lost"
        : code === gl.OUT_OF_MEMORY
          ? "ran out of memory"
          : `gave error ${code}`;
    return (this.#failure ??= new BackendError(
      `gpujs:webgl2: the WebGL context ${cause}, and the arrays that only it held are gone; ` +
        `call useBackend again for a new context, and compute them afresh`,
    ));
  }

  allocate(buffer: DeviceBuffer): Texture {
    const { gl } = this;
    const [words, channels] = [wordsIn(DIALECTS.webgl2, buffer), buffer.packed ? 4 : 1] as const;
    const [width, height] = this.#utils.closestSquareDimensions(words / channels);
    if (Math.max(width, height) > this.#longestSide) {
      throw new BackendError(
        `gpujs:webgl2: an array of ${buffer.size} ${buffer.dtype} elements is over the limit of ` +
          `${this.#longestSide} x ${this.#longestSide} for one texture; work on it in parts, or use the "wasm" backend`,
      );
    }
    const idle = this.#pool.take(keyOf({ width, height, channels }));
    if (idle) return idle;
    const texture = gl.createTexture();
    this.#bind(texture);
    gl.texStorage2D(gl.TEXTURE_2D, 1, buffer.packed ? gl.RGBA32F : gl.R32F, width, height);
    for (const filter of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER])
      gl.texParameteri(gl.TEXTURE_2D, filter, gl.NEAREST);
    return { texture, width, height, channels };
  }

  release(texture: Texture): void {
    this.#pool.give(keyOf(texture), texture, 4 * texture.width * texture.height * texture.channels);
    this.#pool.trim();
  }

  upload(elements: Elements, buffer: Buffer): Texture {
    const texture = this.allocate(buffer);
    this.write(texture, elements, buffer);
    return texture;
  }

  write({ texture, width }: Texture, elements: Elements, buffer: Buffer): void {
    const [{ gl }, words] = [this, toWords(elements, buffer)];
    const [rows, rest] = [Math.floor(words.length / width), words.length % width];
    this.#bind(texture);
    gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, width, rows, gl.RED, gl.FLOAT, words);
    if (rest > 0) gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, rows, rest, 1, gl.RED, gl.FLOAT, words, rows * width);
  }

  async download({ texture, width, height }: Texture, buffer: Buffer): Promise<Elements> {
    const { gl } = this;
    // RGBA is the one format that every driver can read.
    const texels = new Float32Array(4 * width * height);
    this.#readFrom(texture);
    gl.readPixels(0, 0, width, height, gl.RGBA, gl.FLOAT, texels);
    const failure = this.failure();
    if (failure) throw failure;
    const words = new Float32Array(wordsIn(DIALECTS.webgl2, buffer));
    for (let i = 0; i < words.length; i++) words[i] = texels[4 * i];
    return fromWords(words, buffer);
  }

  /** Copies whole rows at once where they line up, and otherwise from the end of one row to that of the next. */
  copy(from: Texture, fromStart: number, to: Texture, toStart: number, count: number): void {
    const { gl } = this;
    this.#readFrom(from.texture);
    this.#bind(to.texture);
    for (let done = 0; done < count;) {
      const [source, target] = [fromStart + done, toStart + done];
      const [fromX, toX] = [source % from.width, target % to.width];
      const length = Math.min(count - done, from.width - fromX, to.width - toX);
      const rows = length === from.width && length === to.width ? Math.floor((count - done) / length) : 1;
      gl.copyTexSubImage2D(
        gl.TEXTURE_2D,
        0,
        toX,
        (target - toX) / to.width,
        fromX,
        (source - fromX) / from.width,
        length,
        rows,
      );
      done += length * rows;
    }
  }

  idle(): Promise<unknown> {
    this.#flush();
    return this.#finished();
  }

  #flush(): void {
    this.gl.flush();
    this.watchdog.submitted(() => this.#finished());
  }

  /** `gl.finish` does not wait in Chromium. A lost context ends the wait too. */
  async #finished(): Promise<void> {
    const { gl } = this;
    const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    gl.flush();
    while (fence && gl.clientWaitSync(fence, 0, 0) === gl.TIMEOUT_EXPIRED) await nextMacrotask();
    gl.deleteSync(fence);
  }

  /** Each kernel binds its own arguments afresh, so any unit will do. */
  #bind(texture: WebGLTexture): void {
    this.gl.bindTexture(this.gl.TEXTURE_2D, texture);
  }

  #readFrom(texture: WebGLTexture): void {
    const { gl } = this;
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#framebuffer);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
  }
}
