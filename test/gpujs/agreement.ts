/** Compares a mode of gpu.js with the CPU. It needs no test runner, so that it also runs in a page. */
import { explain, jit, tree, type BackendName, type NDArray } from "cotangent";

export type Program = (...args: NDArray[]) => unknown;

/** Throws if the backend gets something wrong. */
export type Check = (backend: BackendName) => Promise<void>;

const asArrayFunction = (f: Program) => f as (...args: NDArray[]) => NDArray;

export const kernelsOf = (backend: BackendName, f: Program, args: readonly NDArray[]) =>
  explain(asArrayFunction(f), { backend })(...args).kernels;

export const resultsOn = (backend: BackendName, f: Program, args: readonly NDArray[]): NDArray[] =>
  tree.leaves(jit(asArrayFunction(f), { backend })(...args));

interface Options {
  /** The error allowed, as a share of the expected value. With none, only the sign of a zero may differ. */
  readonly tolerance?: number;
  /** Whether some kernels may run on the CPU. */
  readonly mayUseHost?: boolean;
}

export function expectNumbers(
  what: string,
  actual: ArrayLike<number>,
  expected: ArrayLike<number>,
  tolerance = 0,
): void {
  if (actual.length !== expected.length)
    throw new Error(`${what} has ${actual.length} elements, not ${expected.length}`);
  for (let i = 0; i < expected.length; i++) {
    if (actual[i] === expected[i]) continue;
    const isClose =
      Number.isFinite(expected[i]) && Math.abs(actual[i] - expected[i]) <= tolerance * Math.abs(expected[i]);
    if (!isClose && !Object.is(actual[i], expected[i])) {
      throw new Error(`element ${i} of ${what} is ${actual[i]}, not ${expected[i]}`);
    }
  }
}

/** Throws unless `f` runs as gpu.js kernels, and gives what it gives on "wasm". */
export async function expectAgreement(
  backend: BackendName,
  f: Program,
  args: readonly NDArray[],
  { tolerance = 0, mayUseHost = false }: Options = {},
): Promise<void> {
  const what = `${String(f).slice(0, 160)} on ${args.map(({ dtype, shape }) => `${dtype}[${shape.join()}]`).join(", ")}`;
  const strays = kernelsOf(backend, f, args).filter(({ on }) => on !== backend);
  if (strays.length > 0 && !mayUseHost) throw new Error(`${strays[0].name} runs on ${strays[0].on} in ${what}`);
  const [actual, expected] = [resultsOn(backend, f, args), resultsOn("wasm", f, args)];
  for (const [i, result] of actual.entries()) {
    expectNumbers(`result ${i} of ${what}`, await result.data(), await expected[i].data(), tolerance);
  }
}

/** A check of one function on fixed arguments. */
export const agrees =
  (f: Program, args: () => readonly NDArray[], options?: Options): Check =>
  (backend) =>
    expectAgreement(backend, f, args(), options);
