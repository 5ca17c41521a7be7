/** What the examples print. A check that fails makes the process exit with 1. */
import { explain, type Explanation, type NDArray } from "cotangent";

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, cyan: 36 };
const IN_COLOUR = process.stdout.isTTY && process.stdout.hasColors();
const SHOWN_ELEMENTS = 4;
const WARM_CALLS = 5;
const WARM_MS = 500;

export const styled = (style: keyof typeof STYLES, text: string): string =>
  IN_COLOUR ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text;

export function heading(title: string, summary: string): void {
  console.log(`\n${styled("bold", title)}\n${styled("dim", summary)}`);
}

export function note(label: string, text: string): void {
  console.log(`  ${styled("cyan", label.padEnd(9))}${text}`);
}

export function check(holds: boolean, claim: string): void {
  if (!holds) process.exitCode = 1;
  console.log(`  ${holds ? styled("green", "✓ passed") : styled("red", "✗ FAILED")} ${claim}`);
}

const rounded = (value: number): number => Number(value.toPrecision(5));

/** Checks every element to five digits. */
export async function checkValues(what: string, found: NDArray, expected: readonly number[]): Promise<void> {
  const values = [...(await found.data())];
  const isClose = (value: number, i: number): boolean => Math.abs(value - expected[i]) <= 1e-5 * Math.abs(expected[i]);
  const holds = values.length === expected.length && values.every(isClose);
  const shown =
    values.length > 1 && new Set(values).size === 1 ? `${values[0]} throughout` : values.map(rounded).join(", ");
  check(holds, `${what} ${shown}${holds ? "" : `, not ${expected.join(", ")}`}`);
}

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

function describeKernels({ backend, kernels }: Explanation): string {
  const elsewhere = kernels.filter(({ on }) => on !== backend);
  const here = `${backend}, ${counted(kernels.length - elsewhere.length, "kernel")}`;
  if (elsewhere.length === 0) return here;
  const [backends, names] = [elsewhere.map(({ on }) => on), elsewhere.map(({ name }) => name.split(" ")[0])].map(
    (all) => [...new Set(all)].join(", "),
  );
  return `${here}; ${elsewhere.length} on the CPU in ${backends} (${names})`;
}

async function timed(call: () => NDArray): Promise<number> {
  const start = performance.now();
  await call().ready();
  return performance.now() - start;
}

const duration = (ms: number): string =>
  ms < 1000 ? `${Number(ms.toPrecision(2))} ms` : `${(ms / 1000).toFixed(1)} s`;

/** Calls `f` once, and shows the time. */
export async function timedOnce(label: string, how: string, f: () => NDArray): Promise<NDArray> {
  let answer!: NDArray;
  note(label, `${duration(await timed(() => (answer = f())))} ${how}`);
  return answer;
}

/** Calls `f`, and shows its answer, the backend that really ran it, and the time. */
export async function solve<A extends NDArray[], R extends NDArray>(f: (...args: A) => R, ...args: A): Promise<R> {
  await Promise.all(args.map((arg) => arg.ready()));
  const start = performance.now();
  const answer = await f(...args).ready();
  const firstMs = performance.now() - start;

  const warm: number[] = [];
  do warm.push(await timed(() => f(...args)));
  while (warm.length < WARM_CALLS && performance.now() - start - firstMs < WARM_MS);
  const median = warm.toSorted((a, b) => a - b)[warm.length >> 1];

  const first = Array.from((await answer.data()).slice(0, SHOWN_ELEMENTS), rounded).join(", ");
  note("answer", `${answer.dtype}[${answer.shape.join(", ")}]: ${first}${answer.size > SHOWN_ELEMENTS ? ", …" : ""}`);
  note("backend", describeKernels(explain(() => f(...args))()));
  note("time", `${duration(median)} a call, after ${duration(firstMs)} for the first, which compiles`);
  return answer;
}
