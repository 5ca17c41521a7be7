/** The lowering that all compiled backends share: from a graph to fused kernels over buffers. */
import type { Graph } from "../../core/graph.js";
import { sizeOf } from "../../core/shape.js";
import { bufferFor } from "./kernels.js";
import type { Plan, Target } from "./plan.js";
import { prepare } from "./prepare.js";
import { lowerGraph } from "./steps.js";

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
export { prepare } from "./prepare.js";
export { showKernel } from "./show.js";
export { CPU_TARGET } from "./steps.js";

/** For a target that studies the nodes that `prepare` leaves, in order to answer `needsHost`. `owned` inputs may be written over. */
export function lowerPrepared(graph: Graph, target: Target, owned = (_input: number): boolean => false): Plan {
  const inputs = graph.inputs.map((input) => (sizeOf(input.shape) === 0 ? undefined : bufferFor(input)));
  const { frame, outputs } = lowerGraph(graph, { inputs, owned }, target);
  return { inputs, steps: frame.steps, outputs };
}

export const lower = (graph: Graph, target: Target): Plan => lowerPrepared(prepare(graph, target), target);
