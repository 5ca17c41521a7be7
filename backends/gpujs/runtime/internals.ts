/**
 * The undocumented parts of gpu.js that this backend overrides or edits. Were one renamed, the override would silently
 * do nothing, so each is looked for first.
 */
import { BackendError } from "../../../core/errors.js";
import type { Mode } from "../emit/index.js";

const METHODS = [
  "GPU.prototype.chooseKernel",
  "CPUKernel.prototype.initCanvas",
  "WebAssemblyKernel.prototype.valueDimensions",
  "WebAssemblyKernel.prototype.computeLayout",
  "WebAssemblyKernel.prototype._assembleModule",
  "WebAssemblyKernel.prototype._entryKey",
  "WebAssemblyKernel.prototype._instantiate",
  "WebAssemblyKernel.prototype._shapeOutput",
  "WebGL2Kernel.prototype._setupOutputTexture",
  "WebGL2Kernel.prototype._replaceOutputTexture",
  "WebGPUKernel.prototype.assembleWGSL",
  "WebGPUKernel.prototype._buildAsync",
  "WebGPUKernel.prototype._ensureOutputBuffer",
  "WebGPUKernel.prototype._computeDispatch",
  "WebGPUContext.acquire",
  "utils.closestSquareDimensions",
];

const FIELDS: Readonly<Record<Mode, readonly string[]>> = {
  cpu: [],
  webasm: ["_active"],
  webgl2: ["program", "maxTexSize"],
  webgpu: ["_device", "outputBuffer", "bindGroupDirty"],
};

function expectNoneMissing(missing: readonly string[]): void {
  if (missing.length === 0) return;
  throw new BackendError(
    `gpujs: gpu.js lacks ${missing.join(", ")}, so it is not the one that this package was built with; ` +
      `install the package again, and let no minifier rename properties`,
  );
}

export function checkMethods(library: unknown): void {
  const at = (path: string): unknown => path.split(".").reduce((part, key) => Reflect.get(Object(part), key), library);
  expectNoneMissing(METHODS.filter((path) => typeof at(path) !== "function"));
}

export const checkFields = (mode: Mode, kernel: object): void =>
  expectNoneMissing(FIELDS[mode].filter((field) => !(field in kernel)).map((field) => `the kernel's ${field}`));

/** gpu.js's WGSL, with the first of each text replaced. */
export function edited(wgsl: string, edits: readonly (readonly [from: string, to: string])[]): string {
  expectNoneMissing(edits.filter(([from]) => !wgsl.includes(from)).map(([from]) => `the WGSL "${from}"`));
  return edits.reduce((text, [from, to]) => text.replace(from, to), wgsl);
}
