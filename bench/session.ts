/** One run of the benchmark: its settings, its progress, and measuring a case in several libraries. */
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Device } from "./device.js";
import { built, type Library, type LibraryId } from "./libraries/index.js";
import { writeArrays } from "./process/files.js";
import type { Job } from "./process/protocol.js";
import { supervise, type Outcome } from "./process/supervise.js";
import { Progress } from "./report/progress.js";
import { distance, type Answer } from "./workloads/answers.js";
import type { Case } from "./workloads/index.js";
import { Inputs } from "./workloads/inputs.js";

export interface Settings {
  readonly device: Device;
  readonly libraries: readonly Library[];
  readonly budgetMs: number;
  readonly capMs: number;
}

export interface Result {
  readonly row: Case;
  readonly outcomes: Partial<Record<LibraryId, Outcome>>;
}

const TOLERANCE = 1e-3;

export class Session {
  readonly settings: Settings;
  readonly progress = new Progress();
  /** Whether every answer agreed and every process ran. */
  isSound = true;

  constructor(settings: Settings) {
    this.settings = settings;
  }

  /** Those of the libraries that take part in this run. */
  among(ids: readonly LibraryId[]): Library[] {
    return this.settings.libraries.filter(({ id }) => ids.includes(id));
  }

  /** Measures a case in each library in turn. The first answer is the one that the others must match. */
  async measure(row: Case, libraries: readonly Library[]): Promise<Result> {
    const { device, budgetMs, capMs } = this.settings;
    const { name, program, sizes, essence = (answer): Answer => answer, tolerance = TOLERANCE } = row;
    const inputs = row.inputs(new Inputs(), sizes);
    const folder = mkdtempSync(join(tmpdir(), "cotangent-bench-"));
    const cleanUp = (): void => rmSync(folder, { recursive: true, force: true });
    process.once("exit", cleanUp);
    writeArrays(
      folder,
      "input",
      inputs.map(({ data }) => data),
    );
    const job: Job = {
      program,
      isFloat64: row.isFloat64 ?? false,
      sizes,
      folder,
      budgetMs,
      capMs,
      backend: device.backend,
      onGpu: device.onGpu,
      inputs: inputs.map(({ shape, data }) => ({ shape, dtype: data instanceof Int32Array ? "int32" : "float32" })),
    };

    let standard: { readonly from: string; readonly answer: Answer } | undefined;
    const outcomes: Result["outcomes"] = {};
    for (const { id, title, command, lacks } of libraries) {
      const objection = (answer: Answer): string | undefined => {
        const found = essence(answer, inputs);
        standard ??= { from: title, answer: found };
        const error = distance(found, standard.answer);
        return error <= tolerance
          ? undefined
          : `its answer is ${error.toPrecision(2)} away from ${standard.from}'s, relatively`;
      };
      this.progress.begin(`${name} in ${title}`);
      const reason = lacks?.(row);
      const outcome: Outcome = reason ? { kind: "lacks", reason } : await supervise(command, job, objection);
      if (outcome.kind === "differs" || outcome.kind === "failed") this.isSound = false;
      outcomes[id] = outcome;
    }
    process.off("exit", cleanUp);
    cleanUp();
    return { row, outcomes };
  }

  /** Runs one of the benchmark's scripts in a fresh process, and gives the numbers that it prints as JSON. */
  async probe(script: string, ...args: string[]): Promise<number[]> {
    const { stdout } = await promisify(execFile)(process.execPath, [built(script), ...args]);
    return JSON.parse(stdout);
  }
}
