/** One WebGPU for every library. Each asks `navigator.gpu` for the high-performance adapter, and so gets the same. */
export async function installWebGpu(): Promise<GPU> {
  const { create, globals } = await import("webgpu");
  const gpu = create([]);
  Object.assign(globalThis, globals);
  if (typeof navigator === "undefined") Object.assign(globalThis, { navigator: {} });
  Object.assign(navigator, { gpu });
  return gpu;
}
