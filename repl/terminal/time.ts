/** `.time`: the first run, which traces and compiles, and the median of the runs after it. */
import { currentBackend } from "cotangent";
import { setImmediate } from "node:timers/promises";
import type { Quoted } from "../language/compile.js";
import { counted, ready, showDuration } from "../show.js";
import { callOf } from "../subject.js";
import { stoppable } from "./evaluate.js";

const BUDGET_MS = 500;
const MOST_RUNS = 1000;

/** A call's function and arguments are evaluated once, so `jit(f)(x)` compiles once. The time includes the read. */
export async function timed(quoted: Quoted, signal: AbortSignal): Promise<string> {
  const call = await callOf(quoted, stoppable);
  const work = call ? () => call.f(...call.args) : quoted.value;
  async function once(): Promise<number> {
    await setImmediate(undefined, { signal });
    let start = 0;
    const [result, end] = stoppable(() => {
      start = performance.now();
      return [work(), performance.now()] as const;
    });
    const resumed = performance.now();
    await ready(await result);
    return end - start + performance.now() - resumed;
  }
  const first = await once();
  const times: number[] = [];
  const deadline = performance.now() + BUDGET_MS;
  do times.push(await once());
  while (times.length < MOST_RUNS && performance.now() < deadline);
  const median = times.sort((a, b) => a - b)[times.length >> 1];
  return `${showDuration(median)} on ${currentBackend()} (median of ${counted(times.length, "run")}); the first took ${showDuration(first)}`;
}
