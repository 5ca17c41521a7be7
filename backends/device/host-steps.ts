/** Rearranges a plan's CPU steps so that fewer arrays cross to and from the device. */
import { readsOf, writesOf, type Buffer, type Plan, type Step } from "../../compiler/lower/index.js";

/** Moves to the CPU each fill and copy whose result goes there next, such as the first carry of a tiny loop. */
function fillsOnHost(steps: readonly Step[]): Step[] {
  const nextUsedOnHost = new Set<Buffer>();
  const moved = steps.toReversed().map((step) => {
    const isTrivial = step.kind === "map" && (step.value.kind === "literal" || step.value.kind === "load");
    const onHost = step.onHost || (isTrivial && nextUsedOnHost.has(step.target.buffer) && readsNoMore(step));
    for (const buffer of [...readsOf(step), ...writesOf(step)]) {
      if (onHost) nextUsedOnHost.add(buffer);
      else nextUsedOnHost.delete(buffer);
    }
    return onHost === step.onHost ? step : { ...step, onHost };
  });
  return moved.toReversed();
}

const elementsIn = (buffers: readonly Buffer[]): number => buffers.reduce((sum, { size }) => sum + size, 0);
const readsNoMore = (step: Step): boolean => elementsIn(readsOf(step)) <= elementsIn(writesOf(step));

/** Puts first the CPU steps that need nothing from the device. Their results then go up before any kernel is encoded. */
function hostFirst(steps: readonly Step[]): Step[] {
  const [early, late]: [Step[], Step[]] = [[], []];
  const [readLate, writtenLate] = [new Set<Buffer>(), new Set<Buffer>()];
  for (const step of steps) {
    const [reads, writes] = [readsOf(step), writesOf(step)];
    const waits = [...reads, ...writes].some((b) => writtenLate.has(b)) || writes.some((b) => readLate.has(b));
    if (step.onHost && !waits) early.push(step);
    else {
      late.push(step);
      for (const buffer of reads) readLate.add(buffer);
      for (const buffer of writes) writtenLate.add(buffer);
    }
  }
  return [...early, ...late];
}

export const gatherHostSteps = (plan: Plan): Plan =>
  plan.steps.some(({ onHost }) => onHost) ? { ...plan, steps: hostFirst(fillsOnHost(plan.steps)) } : plan;
