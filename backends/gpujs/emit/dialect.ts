/** What the four modes of gpu.js disagree on, as far as a kernel's source goes. */
import { GLSL_NATIVES, WGSL_NATIVES, type NativeName } from "./natives.js";

export type Mode = "webgpu" | "webgl2" | "webasm" | "cpu";

export interface Dialect {
  readonly mode: Mode;
  /** Whether a shader compiler gets the kernel: threads run side by side, and `Math` is not to be trusted. */
  readonly isShader: boolean;
  /**
   * Whether a kernel may store anywhere in its result, and buffers hold int32. Otherwise each thread returns one
   * float, and an integer is kept as two of them.
   */
  readonly storesFreely: boolean;
  /** The most arrays that a kernel may read. */
  readonly maxArguments: number;
  readonly natives: Partial<Record<NativeName, string>>;
  /**
   * gpu.js makes a variable an int32 only if it starts as this text and meets `++` somewhere. In webasm a literal
   * will not do, as its type changes between passes. Where there is none, variables are JavaScript's own.
   */
  readonly integerSeed?: string;
}

export const DIALECTS: Readonly<Record<Mode, Dialect>> = {
  // Every device has 8 storage bindings, and the result takes one.
  webgpu: {
    mode: "webgpu",
    isShader: true,
    storesFreely: true,
    maxArguments: 7,
    natives: WGSL_NATIVES,
    integerSeed: "0",
  },
  // Every context has 16 texture units, and gpu.js uses two itself. It miscomputes when it runs out.
  webgl2: {
    mode: "webgl2",
    isShader: true,
    storesFreely: false,
    maxArguments: 14,
    natives: GLSL_NATIVES,
    integerSeed: "0",
  },
  webasm: {
    mode: "webasm",
    isShader: false,
    storesFreely: false,
    maxArguments: 32,
    natives: {},
    integerSeed: "this.output.x",
  },
  cpu: { mode: "cpu", isShader: false, storesFreely: false, maxArguments: 32, natives: {} },
};
