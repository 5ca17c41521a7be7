/** A gpu.js that is not the one that the backend was written for. */
import { expect, test } from "vitest";
import { checkFields, checkMethods, edited } from "../../backends/gpujs/runtime/internals.js";
import { loadLibrary } from "../../backends/gpujs/runtime/library.js";

test("a method, a field or a piece of WGSL that is missing is named", async () => {
  const library = await loadLibrary();
  expect(() => checkMethods({ ...library, WebGPUContext: {} })).toThrow(/gpu.js lacks WebGPUContext.acquire, so/);
  expect(() => checkFields("webasm", {})).toThrow(/gpu.js lacks the kernel's _active/);
  expect(() => edited("a : array<f16>", [["array<f32>", "array<i32>"]])).toThrow(/lacks the WGSL "array<f32>"/);
});
