/** Ties a plan to the machine, which is made on first use and replaced if a worker fails. */
import { BackendError } from "../../core/errors.js";
import type { Plan } from "../lower/index.js";
import { compileProgram } from "./program/compile.js";
import { Machine, type Loaded, type Run } from "./runtime/machine.js";
import { WorkerFailure } from "./runtime/pool.js";
import type { Platform } from "./runtime/worker.js";

export class Runner {
  #platform: () => Platform;
  #machine: Machine | undefined;

  constructor(platform: () => Platform) {
    this.#platform = platform;
  }

  get machine(): Machine {
    if (typeof WebAssembly !== "object") {
      throw new BackendError('wasm: this engine has no WebAssembly; call useBackend("reference")');
    }
    return (this.#machine ??= new Machine(this.#platform()));
  }

  /** The plan is compiled on its first run. */
  prepare(plan: Plan): Run {
    let loaded: Loaded | undefined;
    const run: Run = (inputs) => {
      const machine = this.#machine ?? this.machine;
      if (loaded?.machine !== machine) loaded = machine.load(compileProgram(plan, machine.threads), run);
      try {
        return machine.run(loaded, inputs);
      } catch (error) {
        if (!(error instanceof WorkerFailure)) throw error;
        this.#retireWorkers(machine);
        return run(inputs);
      }
    };
    return run;
  }

  /** The failed worker may yet write to the memory, so that goes too. */
  #retireWorkers(machine: Machine): void {
    machine.stop();
    const alone = { ...this.#platform(), threads: 1 };
    [this.#platform, this.#machine] = [() => alone, undefined];
  }
}
