/** Running one measuring process, under the time cap. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import type { Answer } from "../workloads/answers.js";
import { readArray } from "./files.js";
import type { Event, Job } from "./protocol.js";

export interface Timing {
  readonly kind: "timed";
  readonly ms: number;
  readonly firstMs: number;
  readonly peakBytes: number;
}

export type Outcome = Timing | { readonly kind: "lacks" | "capped" | "differs" | "failed"; readonly reason: string };

const STARTUP_MS = 120_000;

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

const lastError = (log: string): string | undefined =>
  log
    .match(/^\s*[\w.]*Error\b.*$/gm)
    ?.at(-1)
    ?.trim();

/** `objection` sees the answer before any call is timed, and says what is wrong with it, if anything. */
export async function supervise(
  [command, ...args]: readonly string[],
  job: Job,
  objection: (answer: Answer) => string | undefined,
): Promise<Outcome> {
  const child = spawn(command, [...args, JSON.stringify(job)]);
  const [log, closed] = [text(child.stderr), once(child, "close")];
  const kill = (): boolean => child.kill("SIGKILL");
  process.once("exit", kill);
  let outcome: Outcome | undefined;
  let timer: NodeJS.Timeout | undefined;
  const stop = (reason: Outcome): void => {
    outcome ??= reason;
    kill();
  };
  const allow = (ms: number, kind: "capped" | "failed", what: string): void => {
    clearTimeout(timer);
    timer = setTimeout(() => stop({ kind, reason: `${what} took over ${ms / 1000} s` }), ms);
  };

  child.stdin.on("error", () => {}); // A process that has died is reported from its log.
  allow(STARTUP_MS, "failed", "starting");
  let firstMs = NaN;
  for await (const line of createInterface({ input: child.stdout })) {
    if (!line.startsWith('{"event"')) continue;
    const event: Event = JSON.parse(line);
    if (event.event === "started") allow(job.capMs, "capped", "its first call");
    else if (event.event === "lacks") stop({ kind: "lacks", reason: event.reason });
    else if (event.event === "timed")
      stop({ kind: "timed", ms: median(event.samplesMs), firstMs, peakBytes: event.peakBytes });
    else {
      firstMs = event.firstMs;
      const answer = Array.from(
        { length: event.outputs },
        (_, i) => new Float32Array(readArray(job.folder, "output", i)),
      );
      const reason = objection(answer);
      if (reason) stop({ kind: "differs", reason });
      allow(4 * (job.capMs + job.budgetMs), "capped", "its warm calls");
      child.stdin.end();
    }
  }
  const [code, signal] = await closed;
  clearTimeout(timer);
  process.off("exit", kill);
  return (
    outcome ?? { kind: "failed", reason: lastError(await log) ?? `its process ended with ${signal ?? `code ${code}`}` }
  );
}
