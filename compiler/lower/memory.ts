/** The memory plan: when each buffer is needed, and where it lies in one arena that reuses the room of dead ones. */
import { bytesPerElement } from "../../core/dtype.js";
import { Arena } from "./arena.js";
import { blocksOf, isKernel, readsOf, writesOf } from "./inspect.js";
import type { Buffer, Plan, Step } from "./plan.js";

/** A span of moments, with both ends included. Moments count through the steps, and through a loop's body once. */
export interface Span {
  readonly first: number;
  readonly last: number;
}

export interface Timeline {
  readonly steps: ReadonlyMap<Step, Span>;
  /** Inputs start at -1, and outputs last for ever. What is live on entering a loop that uses it lasts to the loop's end. */
  readonly buffers: ReadonlyMap<Buffer, Span>;
}

export interface MemoryPlan {
  /** The byte offset of every buffer but the inputs: a multiple of the alignment, as is the room that it is given. */
  readonly offsets: ReadonlyMap<Buffer, number>;
  /** The size of the arena. */
  readonly peakBytes: number;
}

export const bytesIn = ({ dtype, size }: Buffer): number => size * bytesPerElement(dtype);

const timelines = new WeakMap<Plan, Timeline>();

export function timelineOf(plan: Plan): Timeline {
  const known = timelines.get(plan);
  if (known) return known;
  const [steps, buffers] = [new Map<Step, Span>(), new Map<Buffer, Span>()];
  let now = -1;
  const touch = (buffer: Buffer | undefined): void => {
    if (buffer) buffers.set(buffer, { first: buffers.get(buffer)?.first ?? now, last: now });
  };
  const visit = (step: Step): void => {
    const first = ++now;
    const used = (): Buffer[] => [...readsOf(step), ...writesOf(step)];
    if (isKernel(step)) used().forEach(touch);
    if (step.kind === "branch") touch(step.flag);
    if (step.kind === "repeat") [...step.reads, ...step.writes].forEach(({ stack }) => touch(stack));
    if (step.kind === "repeat") step.reads.forEach(({ row }) => touch(row));
    for (const block of blocksOf(step)) {
      block.forEach(visit);
      now += 1;
      if (step.kind === "while" && block === step.test) touch(step.flag);
    }
    if (step.kind === "repeat") step.writes.forEach(({ row }) => touch(row));
    if (step.kind === "repeat" || step.kind === "while")
      used()
        .filter((buffer) => buffers.get(buffer)!.first <= first)
        .forEach(touch);
    steps.set(step, { first, last: now });
  };
  plan.inputs.forEach(touch);
  plan.steps.forEach(visit);
  now = Infinity;
  plan.outputs.forEach(touch);
  timelines.set(plan, { steps, buffers });
  return { steps, buffers };
}

export function planMemory(plan: Plan, alignment = 16): MemoryPlan {
  const events = [...timelineOf(plan).buffers]
    .filter(([, { first }]) => first >= 0)
    .flatMap(([buffer, { first, last }]) => [
      { buffer, moment: first },
      ...(last === Infinity ? [] : [{ buffer, moment: last + 0.5 }]),
    ])
    .toSorted((a, b) => a.moment - b.moment);
  const [arena, offsets] = [new Arena(), new Map<Buffer, number>()];
  for (const { buffer } of events) {
    const [bytes, offset] = [Math.ceil(bytesIn(buffer) / alignment) * alignment, offsets.get(buffer)];
    if (offset === undefined) offsets.set(buffer, arena.claim(bytes)!);
    else arena.release(offset, bytes);
  }
  return { offsets, peakBytes: arena.top };
}
