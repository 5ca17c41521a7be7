/** One WebGPU for every library. Each asks `navigator.gpu` for the high-performance adapter, and so gets the same. */
export async function installWebGpu(): Promise<GPU> {
  const { create, globals } = await import("webgpu");
  const gpu = create([]);
  Object.assign(globalThis, globals);
  // Node 20 has no navigator, and jax-js reads the user agent.
  if (typeof navigator === "undefined") Object.assign(globalThis, { navigator: { userAgent: "Node.js" } });
  Object.assign(navigator, { gpu });
  return gpu;
}
