/** The C of a plan's kernels, and of its small loops. */
import { BoundedCache } from "../../core/cache.js";
import { repeated } from "../../core/shape.js";
import { FunctionBuilder } from "../cpu/code/function.js";
import type { ValueType } from "../cpu/code/operations.js";
import type { Processor } from "../cpu/processor.js";
import { compileKernel, type CompiledRoutine } from "../cpu/program/kernel.js";
import { signatureOf } from "../cpu/program/signature.js";
import { countSteps, ITERATIONS_PER_CALL, smallRoutine, StepWriter } from "../cpu/program/steps.js";
import { allSteps, isKernel, readsOf, writesOf } from "../../compiler/lower/index.js";
import type { Buffer, Kernel, RepeatStep, Step, WhileStep } from "../../compiler/lower/index.js";
import type { Isa } from "./c/isa.js";
import { Printer, type Definition } from "./c/print.js";

/** The characters of C to keep, so that a kernel which recurs is not scheduled again. */
const KEPT_CHARACTERS = 2 ** 22;
/** The time to compile a function of more steps than this grows faster than their number. */
const MOST_INLINED_STEPS = 256;
/** A loop of fewer iterations than this, or than it has steps, is not worth code of its own. Its kernels may be in the cache. */
const LEAST_INLINED_ITERATIONS = 64;
/** The most elements in a row that a small loop copies. */
const LONGEST_INLINED_ROW = 256;

export interface NativeRoutine extends Omit<CompiledRoutine, "fn"> {
  readonly definition: Definition;
}

export interface NativeKernel {
  readonly routines: readonly NativeRoutine[];
  /** As in `CompiledKernel`. */
  readonly partialBytes: number;
  readonly bytes: number;
}

export type Loop = Step & (RepeatStep | WhileStep);

export class Routines {
  readonly printer: Printer;
  readonly #processor: Processor;
  readonly #canStream: boolean;
  readonly #kernels = new BoundedCache<string, NativeKernel>(KEPT_CHARACTERS, (_, { routines }) =>
    routines.reduce((total, { definition }) => total + definition.text.length, 0),
  );

  constructor(isa: Isa, processor: Processor) {
    [this.printer, this.#processor, this.#canStream] = [new Printer(isa), processor, isa.stream !== undefined];
  }

  /** With the buffers that its routines take. `isCold` says that its result is not wanted in cache. */
  ofKernel(kernel: Kernel, isCold: boolean): readonly [NativeKernel, readonly Buffer[]] {
    const { text, buffers } = signatureOf(kernel);
    const streams = this.#canStream && isCold;
    const key = `${streams} ${text}`;
    const known = this.#kernels.get(key);
    if (known) return [known, buffers];
    const compiled = compileKernel(kernel, buffers, { ...this.#processor, streams });
    const routines = compiled.routines.map(({ fn, ...rest }) => ({ ...rest, definition: this.printer.entry(fn) }));
    return [this.#kernels.set(key, { ...compiled, routines }), buffers];
  }

  /** Whether a loop is all small kernels, and each call of its function is sure to end soon. */
  isSmall(loop: Loop): boolean {
    const length = countSteps([loop]);
    if (length > MOST_INLINED_STEPS) return false;
    if (loop.kind === "repeat" && loop.count < Math.max(length, LEAST_INLINED_ITERATIONS)) return false;
    const steps = allSteps([loop]);
    const nested = steps.slice(1).reduce((count, step) => count * (step.kind === "repeat" ? step.count : 1), 1);
    const fits = (step: Step): boolean => {
      if (isKernel(step)) return smallRoutine(step, this.#processor) !== undefined;
      if (step.kind !== "repeat") return step.kind === "branch" || step === loop;
      return [...step.reads, ...step.writes].every(({ row }) => row.size <= LONGEST_INLINED_ROW);
    };
    return nested <= ITERATIONS_PER_CALL && steps.every(fits);
  }

  /**
   * A small loop as one routine, which takes a word of its own and then these buffers. For a `repeat` the word counts
   * the calls so far. For a `while` it is an address, where the routine says whether to call it again.
   */
  ofLoop(loop: Loop): readonly [Definition, readonly Buffer[]] {
    const buffers = [...new Set([...readsOf(loop), ...writesOf(loop)])];
    const fn = new FunctionBuilder(this.#processor, repeated<ValueType>(buffers.length + 3, "int"));
    const [, , word, ...pointers] = fn.params;
    const writer = new StepWriter(fn, (buffer) => pointers[buffers.indexOf(buffer)], loop);
    if (loop.kind === "while") {
      fn.store({ base: word, delta: 0 }, writer.whileForOneCall(loop));
    } else {
      const first = fn.times(word, ITERATIONS_PER_CALL);
      writer.repeatBetween(loop, first, fn.min(fn.add(first, ITERATIONS_PER_CALL), loop.count));
    }
    return [this.printer.entry(fn), buffers];
  }
}
