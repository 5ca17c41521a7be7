/** Runs plans on the typed arrays themselves. */
import { once } from "../../core/cache.js";
import { allocate, type Elements } from "../../core/dtype.js";
import { HostStorage, type Storage } from "../../core/tensor.js";
import { WORK_PER_MICROSECOND } from "../cpu/kernels/routine.js";
import type { Run } from "../host/index.js";
import { leastPendingBytes } from "../host/pending.js";
import { bytesIn, writesOf, type Buffer, type Plan } from "../../compiler/lower/index.js";
import { workOf } from "../../compiler/lower/work.js";
import { Linker } from "./linker.js";
import { Allocator, GivenResult } from "./memory.js";
import { translate, type Program } from "./program.js";
import { Routines } from "./routines.js";
import type { Memory, Runtime } from "./runtime.js";

/** A run returns to JavaScript about every 10 ms, as only there can Ctrl-C or `terminate` stop it. */
const WORK_PER_CALL = 10_000 * WORK_PER_MICROSECOND;

const EMPTY = new HostStorage(allocate("float32", 0));

export class Runner {
  readonly routines: Routines;
  readonly #runtime: Runtime;
  readonly #linker: Linker;
  readonly #allocator: Allocator;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.routines = new Routines(runtime.isa, runtime.processor);
    this.#linker = new Linker(runtime, this.routines.printer);
    this.#allocator = new Allocator(runtime);
  }

  /** The plan is built on its first run, whose inputs must all have been peeked at. */
  prepare(plan: Plan): Run {
    const [execute, results] = this.#executor(plan);
    const inputIndices = new Map(plan.inputs.map((buffer, i) => [buffer, i]));
    const resultIndices = new Map(results.map((buffer, i) => [buffer, i]));
    const work = workOf(plan.steps);
    /** Unset once a result has had to be computed again. */
    let givesAway = results.some((buffer) => bytesIn(buffer) >= leastPendingBytes([], work));
    return (inputs) => {
      const [least, kept] = givesAway ? [leastPendingBytes(inputs, work), [...inputs]] : [Infinity, []];
      const again = once(() => {
        givesAway = false;
        return execute(kept);
      });
      const stored = execute(inputs).map((elements, i) =>
        elements.byteLength < least ? this.#allocator.store(elements, results[i]) : new GivenResult(elements, again, i),
      );
      return plan.outputs.map((buffer): Storage =>
        buffer ? (stored[resultIndices.get(buffer)!] ?? inputs[inputIndices.get(buffer)!]) : EMPTY,
      );
    };
  }

  /** A function that computes the results, and the buffer of each. */
  #executor(plan: Plan): readonly [(inputs: readonly Storage[]) => Elements[], readonly Buffer[]] {
    const [{ follow, processor }, linker, allocator] = [this.#runtime, this.#linker, this.#allocator];
    const program = translate(plan, this.routines);
    // A plan that writes to an input must get as far as putting it back.
    const written = new Set<Buffer | undefined>(plan.steps.flatMap(writesOf));
    const budget = plan.inputs.some((buffer) => written.has(buffer)) ? Infinity : WORK_PER_CALL;
    let linked: { readonly table: BigInt64Array; readonly generation: number } | undefined;
    const execute = (inputs: readonly Storage[]): Elements[] => {
      if (linked?.generation !== linker.generation)
        linked = { table: this.#link(program), generation: linker.generation };
      const results = program.results.map((buffer) => allocator.result(buffer));
      const arrays: Memory[] = [allocator.workspace(program.workspaceBytes)];
      for (const position of program.inputs) arrays.push(inputs[position].peek()!);
      for (const elements of results) arrays.push(elements);
      let at = 0;
      do at = follow(linked.table, at, arrays, arrays.length, processor.threads, budget);
      while (at !== 0);
      return results;
    };
    return [execute, program.results];
  }

  #link({ table }: Program): BigInt64Array {
    const addresses = this.#linker.link(table.filter((word) => typeof word !== "number"));
    let next = 0;
    return BigInt64Array.from(table, (word) => (typeof word === "number" ? BigInt(word) : addresses[next++]));
  }
}
