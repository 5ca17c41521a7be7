/** The entry for Node, where there is no download to spare: the GPU backends are there at once, for `explain`. */
import { GPUJS_SOURCES } from "./backends/gpujs/index.js";
import { nativeSource } from "./backends/native/index.js";
import { provideSources } from "./backends/on-demand.js";
import { webgpuSource } from "./backends/webgpu/index.js";

provideSources({ ...GPUJS_SOURCES, webgpu: webgpuSource, native: nativeSource() });

export * from "./index.js";
