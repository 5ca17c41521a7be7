/** Cuts a run of steps out of a plan, for another backend to run. */
import { isKernel, isWhole, readsOf, writesOf } from "./inspect.js";
import { copyKernel } from "./kernels.js";
import { timelineOf } from "./memory.js";
import type { Buffer, Plan, Step } from "./plan.js";

export interface Extract {
  readonly plan: Plan;
  /** The buffers of the whole plan that give the extract its inputs, and that receive its outputs. */
  readonly reads: readonly Buffer[];
  readonly writes: readonly Buffer[];
}

const replacesAll = (step: Step): boolean =>
  isKernel(step) && step.kind !== "scatter" && (step.kind !== "map" || isWhole(step.target, step.extents));

/** `steps` follow one another in `whole`, at any depth. */
export function extractPlan(whole: Plan, steps: readonly Step[]): Extract {
  const timeline = timelineOf(whole);
  const [first, last] = [timeline.steps.get(steps[0])!.first, timeline.steps.get(steps[steps.length - 1])!.last];
  const [needed, replaced, written] = [new Set<Buffer>(), new Set<Buffer>(), new Set<Buffer>()];
  for (const step of steps) {
    const targets = writesOf(step);
    for (const buffer of [...readsOf(step), ...(replacesAll(step) ? [] : targets)]) {
      if (!replaced.has(buffer) && timeline.buffers.get(buffer)!.first < first) needed.add(buffer);
    }
    for (const buffer of targets) written.add(buffer);
    if (replacesAll(step)) for (const buffer of targets) replaced.add(buffer);
  }
  const reads = [...needed];
  const writes = [...written].filter((buffer) => timeline.buffers.get(buffer)!.last > last);
  // A plan never writes to its inputs, so what is updated in place is copied in first.
  const inputs = reads.map((buffer) => (written.has(buffer) ? { ...buffer } : buffer));
  const copies = reads.flatMap((buffer, i) =>
    written.has(buffer) ? [{ ...copyKernel(inputs[i], buffer), onHost: true }] : [],
  );
  return { plan: { inputs, steps: [...copies, ...steps], outputs: writes }, reads, writes };
}
