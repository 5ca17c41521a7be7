/** Finds out whether a backend runs here, is right, and how fast it is. It needs nothing of Node, so a page can use it. */
import { currentBackend, explain, jit, ones, useBackend, type BackendName, type NDArray } from "cotangent";
import { verifyBackends } from "cotangent/props";
import { showDuration } from "../show.js";
import { argumentOf, CHECKED, TIMED, type Sample } from "./programs.js";

export interface Finding {
  readonly backend: BackendName;
  /** Why it cannot run, if it cannot. The lists are then empty. */
  readonly refusal?: string;
  readonly device?: string | undefined;
  /** How each program differs from its result on `"reference"`, if it does. */
  readonly checks: readonly { readonly name: string; readonly fault?: string }[];
  /** Of a warm call, with the reading of its result. */
  readonly times: readonly { readonly name: string; readonly ms: number }[];
}

const [BUDGET_MS, MOST_RUNS] = [100, 100];

const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

async function check(sample: Sample, backend: BackendName): Promise<Finding["checks"][number]> {
  try {
    const outcome = await verifyBackends(sample.f, [argumentOf(sample)], { backends: [backend] });
    if (outcome._tag === "Left") return { name: sample.name, fault: outcome.left.message };
    // The samples ask of a NaN only what every backend promises.
    return { name: sample.name, ...(outcome.right.excused.length > 0 && { fault: "a NaN was taken for a number" }) };
  } catch (error) {
    return { name: sample.name, fault: messageOf(error) };
  }
}

async function medianMs(sample: Sample, backend: BackendName): Promise<number> {
  const [f, x] = [jit(sample.f as (x: NDArray) => NDArray, { backend }), argumentOf(sample)];
  await f(x).data();
  const times: number[] = [];
  for (const deadline = performance.now() + BUDGET_MS; times.length < MOST_RUNS && performance.now() < deadline;) {
    const start = performance.now();
    await f(x).data();
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[times.length >> 1];
}

/** The default backend is as it was afterwards. */
export async function examine(backend: BackendName): Promise<Finding> {
  const before = currentBackend();
  try {
    await useBackend(backend);
  } catch (error) {
    return { backend, refusal: messageOf(error), checks: [], times: [] };
  }
  const { backend: mode, device } = explain((x: NDArray) => x.add(x))(ones([1]));
  // The former default may itself be one that cannot run here.
  await useBackend(before).catch(() => {});
  const checks: Finding["checks"][number][] = [];
  const times: Finding["times"][number][] = [];
  if (backend !== "reference") for (const sample of CHECKED) checks.push(await check(sample, backend));
  for (const sample of TIMED) {
    await medianMs(sample, backend).then(
      (ms) => times.push({ name: sample.name, ms }),
      (error: unknown) => checks.push({ name: sample.name, fault: messageOf(error) }),
    );
  }
  return { backend, device: mode === backend ? device : [mode, device ?? []].flat().join(", "), checks, times };
}

export const isFaulty = ({ checks }: Finding): boolean => checks.some(({ fault }) => fault !== undefined);

const indented = (text: string): string => text.replace(/^(?=.)/gm, "  ");

/** As plain text, to paste into a bug report. */
export function showFinding(finding: Finding): string {
  const { backend, refusal, device, checks, times } = finding;
  if (refusal !== undefined) return `${backend}: cannot run\n${indented(refusal.replace(`${backend}: `, ""))}`;
  const faults = checks.filter(({ fault }) => fault !== undefined);
  const lines = [
    ...(device ? [`on ${device}`] : []),
    ...(checks.length > 0
      ? [`${checks.length - faults.length} of ${checks.length} programs agree with "reference"`]
      : []),
    ...faults.map(({ name, fault }) => `FAILED ${name}:\n${indented(fault!)}`),
    times.map(({ name, ms }) => `${name}: ${showDuration(ms)}`).join("; "),
  ];
  return `${backend}: ${isFaulty(finding) ? "FAULTY" : "works"}\n${indented(lines.join("\n"))}`;
}
