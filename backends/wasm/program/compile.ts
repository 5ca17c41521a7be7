/** Compiles a whole plan, loops and branches included, to one module. */
import { range, sizeOf } from "../../../core/shape.js";
import { allSteps, bytesIn, copyKernel, isKernel, readsOf, writesOf } from "../../lower/index.js";
import type { Buffer, Kernel, Plan, RepeatStep, Rows, Step, WhileStep } from "../../lower/index.js";
import { FunctionBuilder, type Value } from "../assembly/function.js";
import type { ValueType } from "../assembly/instructions.js";
import { ModuleBuilder } from "../assembly/module.js";
import { Accumulator } from "../kernels/accumulator.js";
import type { Cell, Routine } from "../kernels/routine.js";
import { schedule } from "../kernels/schedule.js";
import { loadLanes, type Lanes } from "../vector/lanes.js";
import { layOut, WORKSPACE_SLOT, type Layout, type Location } from "./layout.js";
import { callKernel, compileKernel, type CompiledKernel } from "./routines.js";
import { signatureOf } from "./signature.js";

const INLINE_WORK = 2 ** 12;
const SHORT_STEPS = 16;
/** Bounds on one function, which keep the engine's compile time linear. */
const MOST_STEPS = 200;
const MOST_LOCALS = 8000;
/** A loop's function returns after this many turns, so that the next call can enter optimised code. */
const TURNS_PER_CALL = 1024;

export interface Program {
  readonly layout: Layout;
  readonly bytes: Uint8Array<ArrayBuffer>;
  /** The export that runs it. */
  readonly main: number;
  readonly workspaceBytes: number;
  /** Where in the workspace workers look for `bytes`. */
  readonly moduleOffset: number;
  /** All that it needs of the heap. */
  readonly heapBytes: number;
}

/** The function being written. */
interface Host {
  readonly fn: FunctionBuilder;
  /** Present in a loop that is small enough to lie in one function. */
  readonly cells?: ReadonlyMap<Buffer, Cell>;
  /** Whether the whole plan has so few steps that sharing functions among them would save nothing. */
  readonly isShort?: boolean;
}

/** The copy of a row counts as one. */
const countSteps = (steps: readonly Step[]): number =>
  allSteps(steps).reduce(
    (count, step) => count + 1 + (step.kind === "repeat" ? step.reads.length + step.writes.length : 0),
    0,
  );

/** At least two runs, and no more than one function can call. */
function inParts<T>(items: readonly T[]): T[][] {
  const length = Math.ceil(items.length / Math.min(Math.max(2, items.length / MOST_STEPS), MOST_STEPS));
  return range(Math.ceil(items.length / length)).map((part) => items.slice(part * length, (part + 1) * length));
}

/** The kernel's only routine, if it is small enough to be written out where it is used. */
function smallRoutine(kernel: Kernel): Routine | undefined {
  if (sizeOf(kernel.extents) > INLINE_WORK) return undefined;
  const [routine, second] = schedule(kernel, 1).routines;
  return !second && routine.tiles === 1 && routine.work <= INLINE_WORK && routine.scratchBytes === 0
    ? routine
    : undefined;
}

class Compiler {
  readonly module = new ModuleBuilder();
  readonly #kernels = new Map<string, CompiledKernel>();
  readonly #layout: Layout;
  readonly #threads: number;

  constructor(layout: Layout, threads: number) {
    [this.#layout, this.#threads] = [layout, threads];
  }

  get kernels(): CompiledKernel[] {
    return [...this.#kernels.values()];
  }

  sequence(host: Host, steps: readonly Step[]): void {
    if (steps.length === 1 || countSteps(steps) <= MOST_STEPS) {
      for (const step of steps) this.#step(host, step);
      return;
    }
    for (const part of inParts(steps)) {
      const fn = new FunctionBuilder([]);
      this.sequence({ fn }, part);
      host.fn.run(this.module.define(fn));
    }
  }

  #step(host: Host, step: Step): void {
    if (isKernel(step)) return this.#kernel(host, step);
    if (step.kind === "repeat") return this.#repeat(host, step);
    if (step.kind === "while") return this.#while(host, step);
    host.fn.when(
      this.#flag(host, step.flag),
      () => this.sequence(host, step.onTrue),
      () => this.sequence(host, step.onFalse),
    );
  }

  /** `borrowed` gives the addresses of buffers that are no part of the layout. */
  #kernel(host: Host, kernel: Kernel, borrowed?: ReadonlyMap<Buffer, Value>): void {
    const { module } = this;
    const { fn, cells } = host;
    const pointerOf = (buffer: Buffer): Value => borrowed?.get(buffer) ?? this.#pointer(fn, buffer);
    const small = (cells || host.isShort) && fn.types.length < MOST_LOCALS ? smallRoutine(kernel) : undefined;
    if (small) {
      const cellOf = (buffer: Buffer): Cell | undefined => cells?.get(buffer);
      fn.fence(() => small.emit({ module, fn, hot: cells !== undefined, scratch: 0, pointerOf, cellOf }, 0));
    } else {
      const { text, buffers } = signatureOf(kernel);
      const compiled = this.#kernels.get(text) ?? compileKernel(module, kernel, buffers, this.#threads);
      this.#kernels.set(text, compiled);
      const { temporaryBytes } = this.#layout;
      const workspace = (offset: number): Value =>
        this.#address(fn, { slot: WORKSPACE_SLOT, offset: temporaryBytes + offset });
      callKernel(module, fn, compiled, buffers.map(pointerOf), workspace);
    }
    if (cells && !(small && kernel.kind === "map")) this.#refresh(host, { ...kernel, onHost: false });
  }

  #repeat(host: Host, step: Step & RepeatStep): void {
    const { count, reverse, reads, body, writes } = step;
    const turns = (inner: Host, first: Value, end: Value): void =>
      inner.fn.loop(first, end, 1, (turn) => {
        const position = reverse ? inner.fn.op("i32.sub", count - 1, turn) : turn;
        this.#copyRows(inner, reads, position, copyKernel);
        this.sequence(inner, body);
        this.#copyRows(inner, writes, position, (inStack, row) => copyKernel(row, inStack));
      });
    if (host.cells && count <= TURNS_PER_CALL) return turns(host, 0, count);

    const inner = this.#loopHost(step, ["i32", "i32"]);
    turns(inner, inner.fn.params[0], inner.fn.params[1]);
    const { fn } = host;
    const callee = this.module.define(inner.fn);
    const share = Math.min(TURNS_PER_CALL, Math.ceil(count / 16));
    fn.loop(0, count, share, (first) => fn.run(callee, first, fn.min(fn.add(first, share), count)));
    this.#refresh(host, step);
  }

  #copyRows(host: Host, rows: readonly Rows[], position: Value, copy: (inStack: Buffer, row: Buffer) => Kernel): void {
    const { fn } = host;
    if (rows.length > MOST_STEPS) {
      for (const part of inParts(rows)) {
        const own = new FunctionBuilder(["i32"]);
        this.#copyRows({ fn: own }, part, own.params[0], copy);
        fn.run(this.module.define(own), position);
      }
      return;
    }
    for (const { stack, row } of rows) {
      // A stack of one row is addressed as itself, as it may have a cell.
      const inStack = stack.size === row.size ? stack : { ...row };
      const address = fn.add(this.#pointer(fn, stack), fn.times(position, bytesIn(row)));
      this.#kernel(host, copy(inStack, row), new Map([[inStack, address]]));
    }
  }

  #while(host: Host, step: Step & WhileStep): void {
    const turns = (inner: Host, again: () => Value): void =>
      inner.fn.doWhile((exitIf) => {
        this.sequence(inner, step.test);
        exitIf(inner.fn.op("i32.eqz", this.#flag(inner, step.flag)));
        this.sequence(inner, step.body);
        return again();
      });
    if (host.cells) return turns(host, () => 1);

    // The function gives 1 if it used up its turns, and so must be called again.
    const inner = this.#loopHost(step, [], "i32");
    const left = inner.fn.variable(TURNS_PER_CALL);
    turns(inner, () => {
      left.set(inner.fn.add(left.get(), -1));
      return left.get();
    });
    inner.fn.return(inner.fn.op("i32.eqz", left.get()));
    const callee = this.module.define(inner.fn);
    host.fn.doWhile(() => host.fn.call(callee));
  }

  /** A function for a loop. Its scalars are read from locals, and also written to memory for other functions. */
  #loopHost(loop: Step, params: readonly ValueType[], result?: ValueType): Host {
    const fn = new FunctionBuilder(params, result);
    if (countSteps([loop]) > MOST_STEPS) return { fn };
    const scalars = readsOf(loop).filter(({ size }) => size === 1);
    const written = new Set(writesOf(loop));
    const cellFor = (buffer: Buffer): Cell => {
      const initial = this.#scalar(fn, buffer);
      return written.has(buffer) ? new Accumulator(fn, initial, 1) : { get: () => initial, set: () => {} };
    };
    return { fn, cells: new Map(scalars.map((buffer) => [buffer, cellFor(buffer)])) };
  }

  /** Reloads the cells that a step wrote only to memory. */
  #refresh({ fn, cells }: Host, step: Step): void {
    if (cells) for (const buffer of writesOf(step)) cells.get(buffer)?.set(this.#scalar(fn, buffer));
  }

  #scalar(fn: FunctionBuilder, buffer: Buffer): Lanes {
    const place = { base: this.#pointer(fn, buffer), delta: 0 };
    return fn.fence(() => loadLanes(fn, buffer.dtype, [place]));
  }

  #flag({ fn, cells }: Host, flag: Buffer): Value {
    const { parts } = cells?.get(flag)?.get() ?? this.#scalar(fn, flag);
    return fn.laneOp("i32x4.extract_lane", 0, parts[0]);
  }

  #pointer(fn: FunctionBuilder, buffer: Buffer): Value {
    return this.#address(fn, this.#layout.locations.get(buffer)!);
  }

  #address(fn: FunctionBuilder, { slot, offset }: Location): Value {
    if (slot === undefined) return offset;
    const base = fn.derive(`slot ${slot}`, [], () => fn.fence(() => fn.load("i32.load", { base: slot, delta: 0 })));
    return fn.add(base, offset);
  }
}

export function compileProgram(plan: Plan, threads: number): Program {
  const layout = layOut(plan);
  const compiler = new Compiler(layout, threads);
  const { module } = compiler;
  const fn = new FunctionBuilder(["i32"]);
  compiler.sequence({ fn, isShort: countSteps(plan.steps) <= SHORT_STEPS }, plan.steps);
  const main = module.export(module.define(fn));
  const bytes = module.encode(threads > 1);
  const { kernels } = compiler;
  const moduleOffset = layout.temporaryBytes + kernels.reduce((most, kernel) => Math.max(most, kernel.bytes), 0);
  const isParallel = kernels.some(({ routines }) => routines.some(({ task }) => task !== undefined));
  const workspaceBytes = moduleOffset + (isParallel ? bytes.length : 0);
  const ports = [...layout.largeInputs, ...layout.largeResults];
  const heapBytes = ports.reduce((total, { buffer }) => total + bytesIn(buffer), workspaceBytes);
  return { layout, bytes, main, workspaceBytes, moduleOffset, heapBytes };
}
