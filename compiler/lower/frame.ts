/** The state of lowering one graph: which buffer holds each value, and which buffers may be written over. */
import { producersOf, type Graph, type Node, type Variable } from "../../core/graph.js";
import { sizeOf } from "../../core/shape.js";
import type { Sources } from "./element.js";
import { fuse, type Fusion } from "./fuse.js";
import { isWhole } from "./inspect.js";
import { bufferFor, copyKernel, mapKernel } from "./kernels.js";
import type { Buffer, Kernel, MapKernel, Step, Target } from "./plan.js";

/** An empty array has no buffer. */
export type Slot = Buffer | undefined;

/** The buffer that a map merely repeats, if it does. */
export function repeatedBuffer({ value, extents, target }: MapKernel): Buffer | undefined {
  if (value.kind !== "load" || value.address.buffer.dtype !== target.buffer.dtype) return undefined;
  return isWhole(value.address, extents) ? value.address.buffer : undefined;
}

export class Frame {
  readonly steps: Step[] = [];
  readonly fusion: Fusion;
  readonly sources: Sources;
  readonly target: Target;
  /** Whether this is the body of a step that runs on the CPU. */
  readonly insideHost: boolean;
  /** The position of the node being lowered. */
  position = 0;

  readonly #buffers = new Map<Variable, Buffer>();
  /** For each buffer that this frame may write to: the position of the last node that reads what it now holds. */
  readonly #busyUntil = new Map<Buffer, number>();

  constructor(graph: Graph, target: Target, insideHost: boolean) {
    const producers = producersOf(graph);
    this.fusion = fuse(graph, target);
    this.sources = {
      bufferOf: (variable) => this.#buffers.get(variable),
      producerOf: (variable) => producers.get(variable)!,
    };
    this.target = target;
    this.insideHost = insideHost;
  }

  isOnHost(node: Node): boolean {
    return this.insideHost || this.target.needsHost(node);
  }

  /** A copy is put to the target as a reshape of the variable onto itself. */
  #copiesOnHost(variable: Variable): boolean {
    return this.isOnHost({ op: { name: "reshape", shape: variable.shape }, inputs: [variable], outputs: [variable] });
  }

  emit(kernel: Kernel, node: Node): void {
    this.steps.push({ ...kernel, onHost: this.isOnHost(node) });
  }

  /** Notes that `buffer` holds `variable` from here on. `owned` says that it may be written over once it is dead. */
  assign(variable: Variable, buffer: Slot, owned: boolean): void {
    if (!buffer) return;
    this.#buffers.set(variable, buffer);
    if (!owned && !this.#busyUntil.has(buffer)) return;
    this.#busyUntil.set(buffer, Math.max(this.#busyUntil.get(buffer) ?? -1, this.fusion.lastReads.get(variable) ?? -1));
  }

  /** Whether this frame owns the buffer, and no later node reads it. */
  isSpent(buffer: Buffer): boolean {
    return (this.#busyUntil.get(buffer) ?? Infinity) <= this.position;
  }

  /** A buffer that holds `variable`. One that fusion left unstored is computed afresh, and is spent at once. */
  read(variable: Variable): Slot {
    if (sizeOf(variable.shape) === 0) return undefined;
    const stored = this.#buffers.get(variable);
    if (stored) return stored;
    const buffer = bufferFor(variable);
    this.steps.push({ ...mapKernel(this.sources, variable, buffer), onHost: this.#copiesOnHost(variable) });
    this.#busyUntil.set(buffer, -1);
    return buffer;
  }

  copy(variable: Variable, from: Buffer, to: Buffer = bufferFor(variable)): Buffer {
    this.steps.push({ ...copyKernel(from, to), onHost: this.#copiesOnHost(variable) });
    return to;
  }

  /** Whether the node being lowered may write to `slots[i]`, one of all the buffers that it reads. */
  mayTake(slots: readonly Slot[], i: number): boolean {
    const buffer = slots[i];
    return buffer !== undefined && this.isSpent(buffer) && slots.indexOf(buffer) === slots.lastIndexOf(buffer);
  }

  /** `slots[i]`, which holds `variable`, if it may be written to, and otherwise a copy. */
  take(variable: Variable, slots: readonly Slot[], i: number): Slot {
    const buffer = slots[i];
    return !buffer || this.mayTake(slots, i) ? buffer : this.copy(variable, buffer);
  }

  /** Copies each of `from` to its place in `to`, as if all at once. Gives the rest of `from`, rescued where it is written over. */
  move(variables: readonly Variable[], from: readonly Slot[], to: readonly Slot[]): Slot[] {
    const pending = new Set([...to.keys()].filter((i) => to[i] !== from[i]));
    const isOverwritten = (buffer: Slot): boolean => [...pending].some((i) => to[i] === buffer);
    const sources = from.map((buffer, i) =>
      i >= to.length && isOverwritten(buffer) ? this.copy(variables[i], buffer!) : buffer,
    );
    while (pending.size > 0) {
      const waiting = [...pending];
      const free = waiting.find((i) => waiting.every((other) => sources[other] !== to[i]));
      if (free === undefined) {
        // Only cycles are left, and a spare buffer breaks one.
        const [i] = waiting;
        sources[i] = this.copy(variables[i], sources[i]!);
      } else {
        this.copy(variables[free], sources[free]!, to[free]);
        pending.delete(free);
      }
    }
    return sources.slice(to.length);
  }
}
