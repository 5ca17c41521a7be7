/** Translates a plan to a table for the runtime to follow. Only kernels are compiled, so programs can share all their code. */
import { roundUp } from "../cpu/kernels/loops.js";
import { worthStreaming } from "../cpu/kernels/stream.js";
import { CACHE_LINE } from "../cpu/processor.js";
import { rowsInPlace } from "../cpu/program/rows.js";
import { ITERATIONS_PER_CALL } from "../cpu/program/steps.js";
import { bytesIn, isKernel, isWhole, planMemory } from "../../compiler/lower/index.js";
import type { Buffer, Kernel, Plan, RepeatStep, Rows, Step } from "../../compiler/lower/index.js";
import type { Definition } from "./c/print.js";
import { OPCODES } from "./c/runtime.js";
import type { Loop, Routines } from "./routines.js";

export interface Program {
  /** A definition stands for its address. */
  readonly table: readonly (number | Definition)[];
  /** The arrays of a run are the workspace, then the inputs that have these positions, and then the results. */
  readonly inputs: readonly number[];
  readonly results: readonly Buffer[];
  readonly workspaceBytes: number;
}

/** A slot, and an offset from what it holds. */
type Place = readonly [slot: number, offset: number];

/** About what a call of a small loop's routine does. */
const LOOP_WORK = 2 ** 20;

function copiedBy(kernel: Kernel): Buffer | undefined {
  if (kernel.kind !== "map" || kernel.value.kind !== "load") return undefined;
  const { extents, target, value } = kernel;
  const { buffer } = value.address;
  const isCopy = isWhole(target, extents) && isWhole(value.address, extents);
  return isCopy && buffer !== target.buffer && buffer.dtype === target.buffer.dtype ? buffer : undefined;
}

class Translator {
  readonly table: (number | Definition)[] = [];
  readonly places = new Map<Buffer, Place>();
  slots: number;
  /** The most that a kernel needs for itself, at `#spare`. */
  spareBytes = CACHE_LINE;
  readonly #spare: Place;
  readonly #routines: Routines;
  readonly #inPlace: ReadonlySet<Rows>;
  readonly #cold: ReadonlySet<Kernel>;

  constructor(routines: Routines, plan: Plan, slots: number, spare: Place) {
    [this.#routines, this.slots, this.#spare] = [routines, slots, spare];
    this.#inPlace = rowsInPlace(plan);
    this.#cold = worthStreaming(plan, this.#inPlace);
  }

  sequence(steps: readonly Step[]): void {
    for (const step of steps) {
      if (isKernel(step)) {
        this.#kernel(step);
      } else if (step.kind === "branch") {
        const toElse = this.#forward("unless", ...this.#place(step.flag));
        this.sequence(step.onTrue);
        const toEnd = this.#forward("jump");
        toElse();
        this.sequence(step.onFalse);
        toEnd();
      } else if (this.#routines.isSmall(step)) {
        this.#smallLoop(step);
      } else if (step.kind === "repeat") {
        this.#repeat(step);
      } else {
        this.#while(() => this.sequence(step.test), this.#place(step.flag), step.body);
      }
    }
  }

  emit(opcode: keyof typeof OPCODES, ...operands: (number | Definition)[]): void {
    this.table.push(OPCODES[opcode], ...operands);
  }

  #kernel(kernel: Kernel): void {
    const source = copiedBy(kernel);
    if (source && kernel.kind === "map") {
      return this.emit("copy", ...this.#place(kernel.target.buffer), ...this.#place(source), bytesIn(source));
    }
    const [{ routines, partialBytes, bytes }, buffers] = this.#routines.ofKernel(kernel, this.#cold.has(kernel));
    this.spareBytes = Math.max(this.spareBytes, bytes);
    const places = [...buffers.map((buffer) => this.#place(buffer)), ...(partialBytes > 0 ? [this.#spare] : [])];
    const scratch = [this.#spare[0], this.#spare[1] + partialBytes];
    for (const { definition, tiles, threads, work, scratchBytes } of routines) {
      this.emit(
        "run",
        definition,
        tiles,
        threads,
        Math.ceil(work),
        scratchBytes,
        ...scratch,
        places.length,
        ...places.flat(),
      );
    }
  }

  #smallLoop(loop: Loop): void {
    const [definition, buffers] = this.#routines.ofLoop(loop);
    const call = (word: Place): void => {
      const places = [word, ...buffers.map((buffer) => this.#place(buffer))];
      this.emit("run", definition, 1, 1, LOOP_WORK, 0, ...this.#spare, places.length, ...places.flat());
    };
    if (loop.kind === "while") this.#while(() => call(this.#spare), this.#spare, []);
    else this.#count(Math.ceil(loop.count / ITERATIONS_PER_CALL), (counter) => call([counter, 0]));
  }

  #repeat({ count, reverse, reads, body, writes }: RepeatStep): void {
    this.#count(count, (counter) => {
      const inStack = new Map<Rows, Place>();
      for (const rows of [...reads, ...writes]) {
        const [slot, [base, offset], bytes] = [this.slots++, this.#place(rows.stack), bytesIn(rows.row)];
        this.emit("row", slot, base, offset + (reverse ? (count - 1) * bytes : 0), counter, reverse ? -bytes : bytes);
        if (this.#inPlace.has(rows)) this.places.set(rows.row, [slot, 0]);
        else inStack.set(rows, [slot, 0]);
      }
      for (const rows of reads.filter((each) => inStack.has(each))) {
        this.emit("copy", ...this.#place(rows.row), ...inStack.get(rows)!, bytesIn(rows.row));
      }
      this.sequence(body);
      for (const rows of writes.filter((each) => inStack.has(each))) {
        this.emit("copy", ...inStack.get(rows)!, ...this.#place(rows.row), bytesIn(rows.row));
      }
    });
  }

  #count(count: number, body: (counter: number) => void): void {
    const counter = this.slots++;
    this.emit("enter", counter);
    const start = this.table.length;
    body(counter);
    this.emit("next", counter, count, start);
  }

  #while(test: () => void, flag: Place, body: readonly Step[]): void {
    const start = this.table.length;
    test();
    const toEnd = this.#forward("unless", ...flag);
    this.sequence(body);
    this.emit("jump", start);
    toEnd();
  }

  /** A jump to where the table ends when the function that this gives is called. */
  #forward(opcode: "jump" | "unless", ...operands: number[]): () => void {
    this.emit(opcode, ...operands, 0);
    const word = this.table.length - 1;
    return () => (this.table[word] = this.table.length);
  }

  #place(buffer: Buffer): Place {
    return this.places.get(buffer)!;
  }
}

export function translate(plan: Plan, routines: Routines): Program {
  const given = new Set(plan.inputs);
  const inputs = plan.inputs.flatMap((buffer, i) => (buffer ? [i] : []));
  const results = [...new Set(plan.outputs)].filter((buffer): buffer is Buffer => !!buffer && !given.has(buffer));
  const arrays = [...inputs.map((i) => plan.inputs[i]!), ...results];
  const { offsets, peakBytes } = planMemory({ inputs: arrays, steps: plan.steps, outputs: [] }, CACHE_LINE);

  // The workspace holds the slots, and from the next cache line on the temporaries and then the kernels' own room.
  const aligned = arrays.length + 1;
  const translator = new Translator(routines, plan, aligned + 1, [aligned, peakBytes]);
  arrays.forEach((buffer, i) => translator.places.set(buffer, [i + 1, 0]));
  for (const [buffer, offset] of offsets) translator.places.set(buffer, [aligned, offset]);
  translator.emit("align", aligned, 0);
  translator.sequence(plan.steps);
  translator.emit("stop");
  const slotBytes = roundUp(8 * translator.slots, CACHE_LINE);
  const table = translator.table.with(2, slotBytes);
  return { table, inputs, results, workspaceBytes: slotBytes + CACHE_LINE + peakBytes + translator.spareBytes };
}
