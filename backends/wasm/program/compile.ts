/** Compiles a whole plan, loops and branches included, to one module. */
import { range } from "../../../core/shape.js";
import { FunctionBuilder, type Value } from "../../cpu/code/function.js";
import type { ValueType } from "../../cpu/code/operations.js";
import type { Processor } from "../../cpu/processor.js";
import { compileKernel, type CompiledKernel, type CompiledRoutine } from "../../cpu/program/kernel.js";
import { signatureOf } from "../../cpu/program/signature.js";
import { countSteps, ITERATIONS_PER_CALL, smallRoutine, StepWriter } from "../../cpu/program/steps.js";
import type { PointerOf, RowCopy } from "../../cpu/program/steps.js";
import {
  bytesIn,
  type Buffer,
  type Kernel,
  type Plan,
  type RepeatStep,
  type Rows,
  type Step,
  type WhileStep,
} from "../../../compiler/lower/index.js";
import { ModuleBuilder } from "../assembly/module.js";
import { wasmProcessor } from "../assembly/processor.js";
import { placeBuffers, WORKSPACE_SLOT, type Location, type Placement } from "./layout.js";
import { callKernel, taskFunction } from "./routines.js";

/** A plan with so few steps would save nothing by sharing functions among them. */
const SHORT_STEPS = 16;
/** Bounds on one function, which keep the engine's compile time linear. */
const MOST_STEPS = 200;
const MOST_LOCALS = 8000;
/** Even a short loop is cut into this many calls, as the engine swaps in optimised code only between them. */
const LEAST_CALLS = 16;

export interface Program {
  readonly layout: Placement;
  readonly bytes: Uint8Array<ArrayBuffer>;
  /** The export that runs it. */
  readonly main: number;
  readonly workspaceBytes: number;
  /** Where in the workspace workers look for `bytes`. */
  readonly moduleOffset: number;
  /** All that it needs of the heap. */
  readonly heapBytes: number;
}

/** What the functions of one module share. */
interface Unit {
  readonly module: ModuleBuilder;
  readonly processor: Processor;
  readonly layout: Placement;
  /** By signature. */
  readonly kernels: Map<string, CompiledKernel>;
  readonly tasks: Map<CompiledRoutine, number>;
}

/** At least two runs, and no more than one function can call. */
function inParts<T>(items: readonly T[]): T[][] {
  const length = Math.ceil(items.length / Math.min(Math.max(2, items.length / MOST_STEPS), MOST_STEPS));
  return range(Math.ceil(items.length / length)).map((part) => items.slice(part * length, (part + 1) * length));
}

function addressOf(fn: FunctionBuilder, { slot, offset }: Location): Value {
  if (slot === undefined) return offset;
  const base = fn.derive(`slot ${slot}`, [], () => fn.fence(() => fn.load("int.load", { base: slot, delta: 0 })));
  return fn.add(base, offset);
}

/** Writes one function, and starts others for large kernels, for loops, and for what does not fit. */
class FunctionWriter extends StepWriter {
  readonly #unit: Unit;
  readonly #inlines: boolean;
  /** The addresses of the rows of the loops in this function. Other functions find them in their slots. */
  readonly #rows: Map<Buffer, Value>;

  constructor(unit: Unit, params: readonly ValueType[], loop?: Step, isShort = false) {
    const fn = new FunctionBuilder(unit.processor, params);
    const fits = loop !== undefined && countSteps([loop]) <= MOST_STEPS;
    const rows = new Map<Buffer, Value>();
    super(
      fn,
      (buffer) => rows.get(buffer) ?? addressOf(fn, unit.layout.locations.get(buffer)!),
      fits ? loop : undefined,
    );
    [this.#unit, this.#inlines, this.#rows] = [unit, fits || isShort, rows];
  }

  override sequence(steps: readonly Step[]): void {
    if (steps.length === 1 || countSteps(steps) <= MOST_STEPS) return super.sequence(steps);
    for (const part of inParts(steps)) {
      const writer = new FunctionWriter(this.#unit, []);
      writer.sequence(part);
      this.fn.run(writer.fn);
    }
  }

  protected override kernel(kernel: Kernel, pointerOf: PointerOf): void {
    const { fn } = this;
    const { module, processor, layout, kernels, tasks } = this.#unit;
    const small = this.#inlines && fn.types.length < MOST_LOCALS ? smallRoutine(kernel, processor) : undefined;
    if (small) return this.inline(kernel, small, pointerOf);
    const { text, buffers } = signatureOf(kernel);
    if (!kernels.has(text)) kernels.set(text, compileKernel(kernel, buffers, processor));
    const workspace = (offset: number): Value =>
      addressOf(fn, { slot: WORKSPACE_SLOT, offset: layout.temporaryBytes + offset });
    callKernel(fn, kernels.get(text)!, buffers.map(pointerOf), workspace, (routine) => {
      if (!tasks.has(routine)) tasks.set(routine, module.export(taskFunction(routine)));
      return tasks.get(routine)!;
    });
    this.refresh({ ...kernel, onHost: false });
  }

  protected override repeat(step: Step & RepeatStep): void {
    const [{ fn }, { count }] = [this, step];
    if (this.cells && count <= ITERATIONS_PER_CALL) return super.repeat(step);
    const inner = new FunctionWriter(this.#unit, ["int", "int"], step);
    inner.repeatBetween(step, inner.fn.params[0], inner.fn.params[1]);
    const share = Math.min(ITERATIONS_PER_CALL, Math.ceil(count / LEAST_CALLS));
    fn.loop(0, count, share, (first) => fn.run(inner.fn, first, fn.min(fn.add(first, share), count)));
    this.refresh(step);
  }

  protected override while(step: Step & WhileStep): void {
    if (this.cells) return super.while(step);
    const inner = new FunctionWriter(this.#unit, [], step);
    inner.fn.return(inner.whileForOneCall(step));
    this.fn.doWhile(() => this.fn.call(inner.fn));
  }

  protected override pointAtRows(rows: readonly Rows[], position: Value): readonly Rows[] {
    const { locations, inPlace } = this.#unit.layout;
    for (const each of rows.filter((one) => inPlace.has(one))) {
      const address = this.rowAddress(each, position);
      this.#rows.set(each.row, address);
      this.fn.store({ base: locations.get(each.row)!.slot!, delta: 0 }, address);
    }
    return rows.filter((one) => !inPlace.has(one));
  }

  protected override copyRows(rows: readonly Rows[], position: Value, copy: RowCopy): void {
    if (rows.length <= MOST_STEPS) return super.copyRows(rows, position, copy);
    for (const part of inParts(rows)) {
      const writer = new FunctionWriter(this.#unit, ["int"]);
      writer.copyRows(part, writer.fn.params[0], copy);
      this.fn.run(writer.fn, position);
    }
  }
}

export function compileProgram(plan: Plan, threads: number): Program {
  const [module, layout] = [new ModuleBuilder(), placeBuffers(plan)];
  const unit: Unit = { module, processor: wasmProcessor(threads), layout, kernels: new Map(), tasks: new Map() };
  const writer = new FunctionWriter(unit, ["int"], undefined, countSteps(plan.steps) <= SHORT_STEPS);
  writer.sequence(plan.steps);
  const main = module.export(writer.fn);
  const bytes = module.encode(threads > 1);
  const kernels = [...unit.kernels.values()];
  const moduleOffset = layout.temporaryBytes + kernels.reduce((most, kernel) => Math.max(most, kernel.bytes), 0);
  const workspaceBytes = moduleOffset + (unit.tasks.size > 0 ? bytes.length : 0);
  const ports = [...layout.largeInputs, ...layout.largeResults];
  const heapBytes = ports.reduce((total, { buffer }) => total + bytesIn(buffer), workspaceBytes);
  return { layout, bytes, main, workspaceBytes, moduleOffset, heapBytes };
}
