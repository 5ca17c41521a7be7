/** Runs plans on the typed arrays themselves. */
import { once } from "../../core/cache.js";
import { Deferred } from "../../core/deferred.js";
import { allocate, type Elements } from "../../core/dtype.js";
import { sequencer } from "../../core/sequence.js";
import { HostStorage, type Storage } from "../../core/tensor.js";
import { WORK_PER_MICROSECOND } from "../cpu/kernels/routine.js";
import type { Run } from "../host/index.js";
import { leastPendingBytes } from "../host/pending.js";
import { allSteps, bytesIn, writesOf, type Buffer, type Plan } from "../../compiler/lower/index.js";
import { workOf } from "../../compiler/lower/work.js";
import { ISAS } from "./c/isa.js";
import type { Definition } from "./c/print.js";
import { Linker } from "./linker.js";
import { Allocator, GivenResult } from "./memory.js";
import { translate, type Program } from "./program.js";
import { Routines } from "./routines.js";
import type { Memory, Runtime } from "./runtime.js";

/** A run returns to JavaScript about every 10 ms, as only there can Ctrl-C or `terminate` stop it. */
const WORK_PER_CALL = 10_000 * WORK_PER_MICROSECOND;
/** In the background that is every 100 ms, which is as long as a process then takes to exit. */
const WORK_PER_BACKGROUND_CALL = 10 * WORK_PER_CALL;

const EMPTY = new HostStorage(allocate("float32", 0));

interface Translated {
  readonly program: Program;
  /** The plan's outputs, from the program's results and the call's inputs. */
  readonly outputs: (results: readonly Storage[], inputs: readonly Storage[]) => Storage[];
  linked?: { readonly table: BigInt64Array; readonly generation: number };
}

const definitionsOf = ({ table }: Program): Definition[] => table.filter((word) => typeof word !== "number");

const borrowed = (storage: Storage): Elements => storage.peek()!;

/** Only a `HostStorage` is ever updated in place. */
function lasting(storage: Storage): Elements {
  const known = Deferred.resolve(storage);
  return known instanceof HostStorage ? known.lasting() : borrowed(known);
}

/** A `while` that writes to an input is cut short when its journal is full. Any other may never end. */
const mayNotEnd = ({ steps }: Plan, written: ReadonlySet<Buffer | undefined>): boolean =>
  allSteps(steps).some((step) => step.kind === "while" && !writesOf(step).some((buffer) => written.has(buffer)));

/** What a run of the program works on, and the results among that. */
function memoryFor(
  program: Program,
  inputs: readonly Storage[],
  elementsOf: (storage: Storage, position: number) => Elements,
  allocator: Allocator,
): { readonly arrays: Memory[]; readonly results: Elements[] } {
  const results = program.results.map((buffer) => allocator.result(buffer));
  const arrays: Memory[] = [allocator.workspace(program.workspaceBytes)];
  for (const position of program.inputs) arrays.push(elementsOf(inputs[position], position));
  for (const elements of results) arrays.push(elements);
  return { arrays, results };
}

export class Runner {
  readonly routines: Routines;
  readonly #runtime: Runtime;
  readonly #linker: Linker;
  readonly #allocator: Allocator;
  /** It has a workspace of its own, for the one call at a time that runs beside this thread. */
  readonly #backgroundAllocator: Allocator;
  readonly #inTurn = sequencer();
  readonly #plans = new WeakMap<Plan, Translated>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.routines = new Routines(runtime.isa, runtime.processor);
    this.#linker = new Linker(runtime, this.routines.printer);
    [this.#allocator, this.#backgroundAllocator] = [new Allocator(runtime), new Allocator(runtime)];
  }

  get device(): string {
    const { isa, processor } = this.#runtime;
    return `${Object.entries(ISAS).find(([, each]) => each === isa)![0]}, threads: ${processor.threads}`;
  }

  /** The plan is built on its first run, whose inputs must all have been peeked at. */
  prepare(plan: Plan): Run {
    const translated = this.#translated(plan);
    const { results } = translated.program;
    const work = workOf(plan.steps);
    const { follow, processor } = this.#runtime;
    const targets = new Set<Buffer | undefined>(plan.steps.flatMap(writesOf));
    const written = new Set(plan.inputs.filter((buffer) => targets.has(buffer)));
    const { isMainThread } = process.getBuiltinModule("node:worker_threads");
    // A run that writes to the inputs themselves must get as far as putting them back, which a worker might never do.
    const writesInPlace = written.size > 0 && (isMainThread || !mayNotEnd(plan, written));
    const copiedIfWritten = (storage: Storage, position: number): Elements => {
      const buffer = plan.inputs[position]!;
      return written.has(buffer) ? this.#allocator.copy(borrowed(storage), buffer) : borrowed(storage);
    };
    const execute = (inputs: readonly Storage[], isInPlace: boolean): Elements[] => {
      const [elementsOf, budget] = isInPlace ? [borrowed, Infinity] : [copiedIfWritten, WORK_PER_CALL];
      const table = this.#table(translated);
      const { arrays, results: made } = memoryFor(translated.program, inputs, elementsOf, this.#allocator);
      // V8 looks for an interrupt on entering a function, but only once in thousands of turns of a bare loop.
      const resume = (from: number): number => follow(table, from, arrays, arrays.length, processor.threads, budget);
      let at = 0;
      do at = resume(at);
      while (at !== 0);
      return made;
    };
    /** Unset once a result has had to be computed again. */
    let givesAway = results.some((buffer) => bytesIn(buffer) >= leastPendingBytes([], work));
    return (inputs) => {
      const [least, kept] = givesAway ? [leastPendingBytes(inputs, work), [...inputs]] : [Infinity, []];
      const again = once(() => {
        givesAway = false;
        // By now another thread may be reading the inputs.
        return execute(kept, false);
      });
      const stored = execute(inputs, writesInPlace).map((elements, i) =>
        elements.byteLength < least ? this.#allocator.store(elements, results[i]) : new GivenResult(elements, again, i),
      );
      return translated.outputs(stored, inputs);
    };
  }

  async build(plan: Plan): Promise<void> {
    const translated = this.#translated(plan);
    await this.#linker.build(definitionsOf(translated.program));
    this.#table(translated);
  }

  runInBackground(plan: Plan, inputs: readonly Storage[]): Promise<Storage[]> {
    const [{ followInBackground, processor }, allocator] = [this.#runtime, this.#backgroundAllocator];
    return this.#inTurn(async () => {
      const translated = this.#translated(plan);
      // Reading an input may compute it again, and so unload code. The addresses are taken after that.
      const { arrays, results } = memoryFor(translated.program, inputs, lasting, allocator);
      const table = this.#table(translated);
      this.#linker.isInUse = true;
      try {
        let at = 0;
        do at = await followInBackground(table, at, arrays, arrays.length, processor.threads, WORK_PER_BACKGROUND_CALL);
        while (at !== 0);
      } finally {
        this.#linker.isInUse = false;
      }
      return translated.outputs(
        results.map((elements, i) => allocator.store(elements, translated.program.results[i])),
        inputs,
      );
    });
  }

  #translated(plan: Plan): Translated {
    if (!this.#plans.has(plan)) {
      const program = translate(plan, this.routines);
      const inputIndices = new Map(plan.inputs.map((buffer, i) => [buffer, i]));
      const resultIndices = new Map(program.results.map((buffer, i) => [buffer, i]));
      const outputs: Translated["outputs"] = (results, inputs) =>
        plan.outputs.map((buffer) =>
          buffer ? (results[resultIndices.get(buffer)!] ?? inputs[inputIndices.get(buffer)!]) : EMPTY,
        );
      this.#plans.set(plan, { program, outputs });
    }
    return this.#plans.get(plan)!;
  }

  #table(translated: Translated): BigInt64Array {
    if (translated.linked?.generation === this.#linker.generation) return translated.linked.table;
    const addresses = this.#linker.link(definitionsOf(translated.program));
    let next = 0;
    const table = BigInt64Array.from(translated.program.table, (word) =>
      typeof word === "number" ? BigInt(word) : addresses[next++],
    );
    translated.linked = { table, generation: this.#linker.generation };
    return table;
  }
}
