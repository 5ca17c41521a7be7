/** Ties a plan to the machine, which is made on first use and replaced if a run breaks off. */
import { once } from "../../core/cache.js";
import { BackendError } from "../../core/errors.js";
import type { Run } from "../host/index.js";
import type { Plan } from "../../compiler/lower/index.js";
import { workOf } from "../../compiler/lower/work.js";
import { compileProgram } from "./program/compile.js";
import { Machine, type Source } from "./runtime/machine.js";
import { WorkerFailure } from "./runtime/pool.js";
import type { Platform } from "./runtime/platform.js";

export class Runner {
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
      compile: (threads) => compileProgram(plan, threads),
      work: once(() => workOf(plan.steps)),
      run,
    };
    return run;
  }

  /** A worker may yet write to the blocks of the run that broke off, so the whole memory is left behind. */
  #abandon(): void {
    this.#machine?.stop();
    [this.#machine, this.#isRunning] = [undefined, false];
  }
}
