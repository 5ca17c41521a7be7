/** What the backends need to know about plans. */
export { extractPlan, type Extract } from "./extract.js";
export {
  allSteps,
  blocksOf,
  exprsOf,
  inOrder,
  isKernel,
  isWhole,
  loadsOf,
  mapBlocks,
  operandsOf,
  readsOf,
  writesOf,
} from "./inspect.js";
export { copyKernel } from "./kernels.js";
export { bytesIn, planMemory, timelineOf, type MemoryPlan, type Span } from "./memory.js";
export type * from "./plan.js";
export { showKernel } from "./show.js";
export { CPU_TARGET } from "./steps.js";
