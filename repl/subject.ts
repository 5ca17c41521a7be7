/** The call that a command looks inside. */
import { makeGraph, type Explanation } from "cotangent";
import type { Quoted } from "./language/compile.js";
import { counted, ready, showBytes } from "./show.js";

export interface Subject {
  readonly f: (...args: never[]) => never;
  readonly args: never[];
}

/** Runs the user's code, in whatever way lets the host stop it. */
export type Runner = <T>(work: () => T) => T;

export async function callOf({ call }: Quoted, run: Runner): Promise<Subject | undefined> {
  if (!call) return undefined;
  const [f, args] = [await run(call.callee), await run(call.args)];
  if (typeof f !== "function") throw new TypeError(`${call.name} is not a function`);
  await ready(args);
  return { f, args } as Subject;
}

function traces({ f, args }: Subject): boolean {
  try {
    makeGraph(f)(...args);
    return true;
  } catch {
    return false;
  }
}

/** A call whose arguments can all be traced, or else the whole expression as a function of nothing. */
export async function subjectOf(quoted: Quoted, run: Runner, known?: Subject): Promise<Subject> {
  const call = known ?? (await callOf(quoted, run));
  if (call && run(() => traces(call))) return call;
  const expression = (): unknown => {
    const value = call ? call.f(...call.args) : quoted.value();
    if (typeof value !== "function") return value;
    throw new TypeError(`${quoted.source} is a function; call it on example arguments, as in ${quoted.source}(x)`);
  };
  return { f: expression, args: [] } as Subject;
}

export const summaryOf = ({ backend, kernels, peakBytes }: Explanation): string =>
  `${counted(kernels.length, "kernel")} for ${backend}, with ${showBytes(peakBytes)} of memory at the peak`;
