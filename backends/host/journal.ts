/**
 * Makes a plan that writes to its inputs into one that leaves them as they were. Where it scatters to a few places of
 * an input, it first notes each in a journal with what it held. At its end it reads out what those places hold now,
 * which is a patch, and puts the old values back. Where it writes more than that, it works on a copy.
 */
import { range, sizeOf } from "../../core/shape.js";
import { allSteps, blocksOf, copyKernel, isKernel, mapBlocks, readsOf, writesOf } from "../../compiler/lower/index.js";
import type { Buffer, Plan, ScatterKernel, Step } from "../../compiler/lower/index.js";
import { workOf } from "../../compiler/lower/work.js";
import { cutShort, fill, note, putBack, readPatch, type Journal } from "./journal-kernels.js";

/** What a journal costs for each run and for each element, counted in elements copied. */
const RUN_COST = 16;
const ELEMENT_COST = 4;
/** An overflow repeats the work done so far, which is risked only if that is at most this much for each element spared. */
const WORK_AT_RISK = 16;

export interface Journaled {
  /** Its first `outputs` outputs are those of the original. */
  readonly plan: Plan;
  readonly outputs: number;
  readonly written: readonly {
    readonly input: number;
    /** The outputs that are this input with its patch. */
    readonly results: readonly number[];
    /** Where the patch is among the outputs: the number of runs, their starts, and their values. */
    readonly patch: number;
    /** Of each run. */
    readonly length: number;
  }[];
  /** The output that tells whether a `while` was cut short for want of room, which leaves all others meaningless. */
  readonly overflow: number | undefined;
}

/** The most elements of `buffer` that the steps scatter to, or `Infinity` if they write to it in another way. */
function elementsWritten(steps: readonly Step[], buffer: Buffer, iterations: number): number {
  const own = (step: Step): number => {
    if (!writesOf(step).includes(buffer)) return 0;
    if (isKernel(step)) return step.kind === "scatter" ? sizeOf(step.extents) : Infinity;
    const inner = elementsWritten(blocksOf(step).flat(), buffer, iterations);
    return inner * (step.kind === "repeat" ? step.count : step.kind === "while" ? iterations + 1 : 1);
  };
  return steps.reduce((total, step) => total + own(step), 0);
}

/** How many neighbouring elements a scatter writes along its last axis. */
function runLength({ extents, target: { strides, dynamic } }: ScatterKernel): number {
  const axis = extents.length - 1;
  return strides[axis] === 1 && ((dynamic?.varies ?? 0) & (1 << axis)) === 0 ? extents[axis] : 1;
}

function journalFor(steps: readonly Step[], buffer: Buffer, iterations: number): Journal | undefined {
  const lengths = new Set(
    allSteps(steps).flatMap((step) =>
      step.kind === "scatter" && step.target.buffer === buffer ? runLength(step) : [],
    ),
  );
  const length = lengths.size === 1 ? [...lengths][0] : 1;
  const capacity = elementsWritten(steps, buffer, iterations) / length;
  if (capacity * (RUN_COST + ELEMENT_COST * length) > buffer.size) return undefined;
  const mayOverflow = elementsWritten(steps, buffer, Infinity) === Infinity;
  if (mayOverflow && workOf(steps, iterations) > WORK_AT_RISK * buffer.size) return undefined;
  const [count, starts] = [1, capacity].map((size): Buffer => ({ dtype: "int32", size }));
  return { buffer, capacity, length, count, starts, saved: { dtype: buffer.dtype, size: capacity * length } };
}

/** `owned` are the inputs that the plan may have written to. Each `while` is taken to have at most these iterations. */
export function journaled(plan: Plan, owned: readonly boolean[], iterations: number): Journaled {
  const [inputs, outputs] = [[...plan.inputs], [...plan.outputs]];
  const journals = new Map<Buffer, Journal>();
  const written: Journaled["written"][number][] = [];
  const [before, after]: Step[][] = [[], []];
  let steps = plan.steps;
  plan.inputs.forEach((buffer, input) => {
    if (!buffer || !owned[input] || !steps.some((step) => writesOf(step).includes(buffer))) return;
    const journal = journalFor(plan.steps, buffer, iterations);
    if (!journal) {
      inputs[input] = { ...buffer };
      const first = steps.findIndex((step) => [...readsOf(step), ...writesOf(step)].includes(buffer));
      steps = steps.toSpliced(first, 0, { ...copyKernel(inputs[input], buffer), onHost: false });
      return;
    }
    journals.set(buffer, journal);
    const results = range(plan.outputs.length).filter((output) => plan.outputs[output] === buffer);
    written.push({ input, results, patch: outputs.length, length: journal.length });
    before.push(fill(journal.count, 0), fill(journal.starts, 0));
    if (results.length > 0) {
      const values = { ...journal.saved };
      outputs.push(journal.count, journal.starts, values);
      after.push(readPatch(journal, values));
    }
    after.push(putBack(journal));
  });
  if (journals.size === 0)
    return { plan: { inputs, steps, outputs }, outputs: outputs.length, written, overflow: undefined };

  const isJournaled = (step: Step): boolean => writesOf(step).some((buffer) => journals.has(buffer));
  const mayOverflow = allSteps(steps).some((step) => step.kind === "while" && isJournaled(step));
  const overflow: Buffer | undefined = mayOverflow ? { dtype: "bool", size: 1 } : undefined;
  if (overflow) before.push(fill(overflow, 0));
  const rewrite = (block: readonly Step[]): Step[] =>
    block.flatMap((given) => {
      const step = mapBlocks(given, rewrite);
      if (step.kind === "while" && overflow)
        return cutShort(step, isJournaled(step) ? iterations : undefined, overflow);
      const journal = step.kind === "scatter" && journals.get(step.target.buffer);
      return journal ? [...note(journal, step), step] : [step];
    });
  return {
    plan: {
      inputs,
      steps: [...before, ...rewrite(steps), ...after],
      outputs: overflow ? [...outputs, overflow] : outputs,
    },
    outputs: plan.outputs.length,
    written,
    overflow: overflow && outputs.length,
  };
}
