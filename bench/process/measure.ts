/** Inside a measuring process: the first call, then the timed ones. `peers/native_jax.py` does the same in Python. */
import { existsSync, readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import type { Input } from "../workloads/inputs.js";
import { installWebGpu } from "./dawn.js";
import { readArray, writeArrays } from "./files.js";
import { Lacking, type Event, type Job, type Opener, type Subject } from "./protocol.js";

const GPU_BATCH = 20;
/** Calls on a CPU are timed in groups of about this length, so that the clock and the `await` cost nothing. */
const SHORTEST_SAMPLE_MS = 1;
const FEWEST_SAMPLES = 5;

const emit = (event: Event): Promise<unknown> =>
  new Promise((written) => process.stdout.write(`${JSON.stringify(event)}\n`, written));

/** On Linux `maxRSS` starts from that of the parent process, and the high-water mark does not. */
function peakBytes(): number {
  const status = existsSync("/proc/self/status") ? readFileSync("/proc/self/status", "utf8") : "";
  return 1024 * Number(/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? process.resourceUsage().maxRSS);
}

function runOnCpu<A>({ call, readSync }: Subject<A>, calls: number): void {
  for (let i = 0; i < calls; i++) for (const result of call()) readSync(result);
}

async function runOnGpu<A>({ call, drop, readOne }: Subject<A>, calls: number): Promise<void> {
  for (let i = 1; i < calls; i++) for (const result of call()) drop(result);
  const [last, ...others] = call().toReversed();
  for (const result of others) drop(result);
  await readOne(last);
}

/** Milliseconds a call, once for each sample. */
async function samplesOf<A>(subject: Subject<A>, { onGpu, budgetMs, capMs }: Job): Promise<number[]> {
  const sample = async (calls: number): Promise<number> => {
    const start = performance.now();
    await (onGpu ? runOnGpu(subject, calls) : Promise.resolve(runOnCpu(subject, calls)));
    return (performance.now() - start) / calls;
  };
  const callsFor = (ms: number): number =>
    onGpu ? Math.min(GPU_BATCH, Math.ceil(capMs / 10 / ms)) : Math.ceil(SHORTEST_SAMPLE_MS / ms);

  const warming = performance.now();
  let ms = await sample(1);
  if (ms > capMs / 2) return [ms];
  while (performance.now() - warming < budgetMs / 3) ms = await sample(callsFor(ms));

  const [samples, calls, start] = [new Array<number>(), callsFor(ms), performance.now()];
  const allowedMs = (): number => (samples.length < FEWEST_SAMPLES ? Math.max(budgetMs, capMs / 3) : budgetMs);
  do samples.push(await sample(calls));
  while (performance.now() - start < allowedMs());
  return samples;
}

async function firstCall<A>(folder: string, prepare: () => Subject<A>): Promise<Subject<A>> {
  await emit({ event: "started" });
  const start = performance.now();
  const subject = prepare();
  const answer = await Promise.all(subject.call().map(subject.read));
  const firstMs = performance.now() - start;
  writeArrays(
    folder,
    "output",
    answer.map((data) => (data instanceof Float32Array ? data : new Float32Array(data))),
  );
  await emit({ event: "answered", firstMs, outputs: answer.length });
  return subject;
}

/** The whole life of a measuring process. */
export async function measure<A>(open: Opener<A>): Promise<never> {
  const job: Job = JSON.parse(process.argv[2]);
  const inputs = job.inputs.map(({ shape, dtype }, i): Input => ({
    shape,
    data: new (dtype === "int32" ? Int32Array : Float32Array)(readArray(job.folder, "input", i)),
  }));
  try {
    if (job.onGpu) await installWebGpu();
    const prepare = await open(job);
    const subject = await firstCall(job.folder, () => prepare(inputs));
    await text(process.stdin);
    await emit({ event: "timed", samplesMs: await samplesOf(subject, job), peakBytes: peakBytes() });
  } catch (error) {
    if (!(error instanceof Lacking)) throw error;
    await emit({ event: "lacks", reason: error.message });
  }
  process.exit(0);
}
