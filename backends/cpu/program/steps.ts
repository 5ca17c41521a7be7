/** Writes a plan's steps, loops and branches included, into a function, with small kernels written out in place. */
import { sizeOf } from "../../../core/shape.js";
import { allSteps, bytesIn, copyKernel, isKernel, readsOf, writesOf } from "../../../compiler/lower/index.js";
import type { Buffer, Kernel, RepeatStep, Rows, Step, WhileStep } from "../../../compiler/lower/index.js";
import type { FunctionBuilder, Value } from "../code/function.js";
import type { Cell, Routine } from "../kernels/routine.js";
import { schedule } from "../kernels/schedule.js";
import { MIN_LANES, type Processor } from "../processor.js";
import { Accumulator } from "../vector/accumulator.js";
import { extract, type Lanes } from "../vector/lanes.js";
import { loadLanes } from "../vector/memory.js";

/** The most work of a kernel that gains much from being spared a call. */
const INLINE_WORK = 2 ** 12;

/** A loop's function returns after this many iterations, so that its caller can enter better code, or be stopped. */
export const ITERATIONS_PER_CALL = 1024;

export type PointerOf = (buffer: Buffer) => Value;

/** Which way a loop's rows are copied. */
export type RowCopy = (inStack: Buffer, row: Buffer) => Kernel;
export const readRow: RowCopy = copyKernel;
export const writeRow: RowCopy = (inStack, row) => copyKernel(row, inStack);

/** The copy of a row counts as one. */
export const countSteps = (steps: readonly Step[]): number =>
  allSteps(steps).reduce(
    (count, step) => count + 1 + (step.kind === "repeat" ? step.reads.length + step.writes.length : 0),
    0,
  );

/** The kernel's only routine, if it is small enough to be written out where it is used. */
export function smallRoutine(kernel: Kernel, processor: Processor): Routine | undefined {
  if (sizeOf(kernel.extents) > INLINE_WORK) return undefined;
  const [routine, second] = schedule(kernel, { ...processor, lanes: MIN_LANES, threads: 1 }).routines;
  const isSmall = !second && routine.tiles === 1 && routine.work <= INLINE_WORK && routine.scratchBytes === 0;
  return isSmall ? routine : undefined;
}

/** As it stands it takes small kernels alone. A backend that can call the others overrides `kernel`. */
export class StepWriter {
  readonly fn: FunctionBuilder;
  protected readonly pointerOf: PointerOf;
  /** Present in a function that holds one entire loop. Its scalars are read from locals, and also written to memory. */
  protected readonly cells: ReadonlyMap<Buffer, Cell> | undefined;

  constructor(fn: FunctionBuilder, pointerOf: PointerOf, loop?: Step) {
    [this.fn, this.pointerOf] = [fn, pointerOf];
    if (!loop) return;
    const written = new Set(writesOf(loop));
    const cellFor = (buffer: Buffer): Cell => {
      const initial = this.#scalar(buffer);
      return written.has(buffer) ? new Accumulator(fn, initial, 1) : { get: () => initial, set: () => {} };
    };
    const scalars = readsOf(loop).filter(({ size }) => size === 1);
    this.cells = new Map(scalars.map((buffer) => [buffer, cellFor(buffer)]));
  }

  sequence(steps: readonly Step[]): void {
    for (const step of steps) {
      if (isKernel(step)) this.kernel(step, this.pointerOf);
      else if (step.kind === "repeat") this.repeat(step);
      else if (step.kind === "while") this.while(step);
      else
        this.fn.when(
          this.#flag(step.flag),
          () => this.sequence(step.onTrue),
          () => this.sequence(step.onFalse),
        );
    }
  }

  /** The iterations from `first` up to `end`. */
  repeatBetween({ count, reverse, reads, body, writes }: RepeatStep, first: Value, end: Value): void {
    this.fn.loop(first, end, 1, (iteration) => {
      const position = reverse ? this.fn.op("int.sub", count - 1, iteration) : iteration;
      const [toRead, toWrite] = [reads, writes].map((rows) => this.pointAtRows(rows, position));
      this.copyRows(toRead, position, readRow);
      this.sequence(body);
      this.copyRows(toWrite, position, writeRow);
    });
  }

  /** Runs at most `ITERATIONS_PER_CALL` iterations, and gives 1 if there may be more. */
  whileForOneCall(step: WhileStep): Value {
    const { fn } = this;
    const left = fn.variable(ITERATIONS_PER_CALL);
    this.#whileAnd(step, () => {
      left.set(fn.add(left.get(), -1));
      return left.get();
    });
    return fn.op("int.eq", left.get(), 0);
  }

  protected kernel(kernel: Kernel, pointerOf: PointerOf): void {
    this.inline(kernel, smallRoutine(kernel, this.fn.processor)!, pointerOf);
  }

  protected repeat(step: Step & RepeatStep): void {
    this.repeatBetween(step, 0, step.count);
  }

  protected while(step: Step & WhileStep): void {
    this.#whileAnd(step, () => 1);
  }

  /** May leave some of the rows in their stacks. Gives the others, which are to be copied. */
  protected pointAtRows(rows: readonly Rows[], _position: Value): readonly Rows[] {
    return rows;
  }

  protected rowAddress({ stack, row }: Rows, position: Value): Value {
    return this.fn.add(this.pointerOf(stack), this.fn.times(position, bytesIn(row)));
  }

  protected copyRows(rows: readonly Rows[], position: Value, copy: RowCopy): void {
    for (const { stack, row } of rows) {
      // A stack of one row is addressed as itself, as it may have a cell.
      const inStack = stack.size === row.size ? stack : { ...row };
      const address = this.rowAddress({ stack, row }, position);
      this.kernel(copy(inStack, row), (buffer) => (buffer === inStack ? address : this.pointerOf(buffer)));
    }
  }

  protected inline(kernel: Kernel, routine: Routine, pointerOf: PointerOf): void {
    const { fn, cells } = this;
    const cellOf = (buffer: Buffer): Cell | undefined => cells?.get(buffer);
    fn.fence(() => routine.emit({ fn, hot: cells !== undefined, scratch: 0, pointerOf, cellOf }, 0));
    if (kernel.kind !== "map") this.refresh({ ...kernel, onHost: false });
  }

  /** Reloads the cells that a step wrote only to memory. */
  protected refresh(step: Step): void {
    if (this.cells) for (const buffer of writesOf(step)) this.cells.get(buffer)?.set(this.#scalar(buffer));
  }

  #whileAnd({ test, flag, body }: WhileStep, again: () => Value): void {
    this.fn.doWhile((exitIf) => {
      this.sequence(test);
      exitIf(this.fn.op("int.eq", this.#flag(flag), 0));
      this.sequence(body);
      return again();
    });
  }

  #scalar(buffer: Buffer): Lanes {
    const place = { base: this.pointerOf(buffer), delta: 0 };
    return this.fn.fence(() => loadLanes(this.fn, buffer.dtype, [place]));
  }

  #flag(flag: Buffer): Value {
    return extract(this.fn, (this.cells?.get(flag)?.get() ?? this.#scalar(flag)).parts[0], 0);
  }
}
