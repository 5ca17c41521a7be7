/** Ties a plan to the machine, which is made on first use and replaced if a run breaks off. */
import { once } from "../../core/cache.js";
import { BackendError } from "../../core/errors.js";
import { sequencer } from "../../core/sequence.js";
import type { Storage } from "../../core/tensor.js";
import { WORK_PER_MICROSECOND } from "../cpu/kernels/routine.js";
import type { Run } from "../host/index.js";
import type { Plan } from "../../compiler/lower/index.js";
import { workOf } from "../../compiler/lower/work.js";
import { BackgroundMachine } from "./background/machine.js";
import { compileProgram, type Program } from "./program/compile.js";
import { Machine, type Source } from "./runtime/machine.js";
import { WorkerFailure } from "./runtime/pool.js";
import type { Platform } from "./runtime/platform.js";

/** What a `whileLoop` is taken to make, in choosing how many threads to start. */
const ITERATIONS = 16;

export class Runner {
  readonly #sources = new WeakMap<Plan, Source>();
  readonly #estimates = new WeakMap<Plan, number>();
  readonly #inTurn = sequencer();
  #background: BackgroundMachine | undefined;
  #platform: () => Platform;
  #machine: Machine | undefined;
  #isRunning = false;

  constructor(platform: () => Platform) {
    this.#platform = platform;
  }

  get machine(): Machine {
    // Runs do not nest, so one that has not ended was terminated from outside, as by Ctrl-C in a REPL.
    if (this.#isRunning) this.#abandon();
    try {
      return (this.#machine ??= new Machine(this.#platform()));
    } catch (cause) {
      throw new BackendError(
        `wasm: cannot have a WebAssembly memory here (${String(cause)}); call useBackend("reference")`,
        { cause },
      );
    }
  }

  /** The plan is compiled on its first run, whose inputs must all have been peeked at. */
  prepare(plan: Plan): Run {
    return this.#sourceOf(plan).run;
  }

  async build(plan: Plan): Promise<void> {
    const source = this.#sourceOf(plan);
    this.#estimates.set(plan, workOf(plan.steps, ITERATIONS) / WORK_PER_MICROSECOND / 1000);
    // If the engine refuses the module, loading it says so.
    const module = await WebAssembly.compile(source.compile(this.machine.threads).bytes).catch(() => undefined);
    this.machine.load(source, module);
  }

  runInBackground(plan: Plan, inputs: readonly Storage[]): Promise<Storage[]> {
    return this.#inTurn(() => {
      if (this.#background?.isBroken !== false) this.#background = new BackgroundMachine(this.#platform());
      const program = this.#sourceOf(plan).compile(this.#background.threads);
      return this.#background.run(program, inputs, this.#estimates.get(plan)!);
    });
  }

  #sourceOf(plan: Plan): Source {
    const known = this.#sources.get(plan);
    if (known) return known;
    const programs: Program[] = [];
    const run: Run = (inputs) => {
      const { machine } = this;
      this.#isRunning = true;
      try {
        return machine.run(source, inputs);
      } catch (error) {
        if (!(error instanceof WorkerFailure)) throw error;
      } finally {
        this.#isRunning = false;
      }
      const alone = { ...this.#platform(), threads: 1 };
      this.#platform = () => alone;
      this.#abandon();
      return run(inputs);
    };
    const source: Source = {
      compile: (threads) => (programs[threads] ??= compileProgram(plan, threads)),
      work: once(() => workOf(plan.steps)),
      run,
    };
    this.#sources.set(plan, source);
    return source;
  }

  /** A worker may yet write to the blocks of the run that broke off, so the whole memory is left behind. */
  #abandon(): void {
    this.#machine?.stop();
    [this.#machine, this.#isRunning] = [undefined, false];
  }
}
