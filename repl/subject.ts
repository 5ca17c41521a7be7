/** The call that a command looks inside. */
import { makeGraph, NDArray, type Explanation } from "cotangent";
import type { Quoted } from "./language/compile.js";
import { arraysIn, counted, ready, showBytes } from "./show.js";

export interface Subject {
  readonly f: (...args: never[]) => never;
  readonly args: never[];
  /** The error that kept the call's arguments from being traced, so that they count as constants. */
  readonly obstacle?: string | undefined;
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

/** Why a call cannot be traced, if it cannot. */
function obstacleTo({ f, args }: Subject): string | undefined {
  try {
    makeGraph(f)(...args);
    return undefined;
  } catch (error) {
    return String(error);
  }
}

/** The same call as a function of the arguments that hold arrays. */
function onArrays({ f, args }: Subject): Subject {
  const varies = args.map((arg) => arraysIn(arg).length > 0);
  const narrowed = (...given: never[]): never => f(...args.map((arg, i) => (varies[i] ? given.shift()! : arg)));
  return { f: narrowed, args: args.filter((_, i) => varies[i]) };
}

/** A call with as many of its arguments as can be traced, or else the whole expression as a function of nothing. */
export async function subjectOf(quoted: Quoted, run: Runner, known?: Subject): Promise<Subject> {
  const call = known ?? (await callOf(quoted, run));
  const obstacle = call && run(() => obstacleTo(call));
  if (call && obstacle === undefined) return call;
  const narrowed = call && onArrays(call);
  if (narrowed?.args.length && run(() => obstacleTo(narrowed)) === undefined) return narrowed;
  const expression = (): unknown => {
    const value = call ? call.f(...call.args) : quoted.value();
    if (value instanceof NDArray) return value;
    const [name] = Object.entries(Object(value)).find(([, part]) => typeof part === "function") ?? [];
    if (typeof value !== "function" && name === undefined) return value;
    const what = typeof value === "function" ? "is" : "holds";
    const f = typeof value === "function" ? quoted.source : /^\d/.test(name!) ? "f" : name;
    throw new TypeError(`${quoted.source} ${what} a function; call it on example arguments, as in ${f}(x)`);
  };
  return { f: expression as Subject["f"], args: [], obstacle };
}

export const summaryOf = ({ backend, kernels, peakBytes }: Explanation): string =>
  `${counted(kernels.length, "kernel")} for ${backend}, with ${showBytes(peakBytes)} of memory at the peak`;
