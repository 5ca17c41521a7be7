import { BACKENDS, DEFAULT_BACKEND } from "./backends/index.js";
import { installBackends } from "./core/backend.js";

installBackends(BACKENDS, DEFAULT_BACKEND);

export * from "./core/index.js";
export * from "./transforms/index.js";
export * from "./transforms/print/index.js";
export { toStableHLO } from "./export/stablehlo/index.js";
export * from "./library/index.js";
