/** What a stack trace says of an operation: the line of the user's code that asked for it, and the function called there. */
import { once } from "../../core/cache.js";
import { traceClosure } from "../../core/trace.js";
import * as cotangent from "../../index.js";

const SOURCE_FOLDERS = ["core/", "compiler/", "transforms/", "backends/", "library/", "props/", "fp/", "fp.ts"];

interface StackFrame {
  readonly name: string | undefined;
  /** `file:line:column`. */
  readonly position: string;
}

/** As V8, SpiderMonkey and JavaScriptCore write them. */
const POSITION = /(?:\(|@(?=\w+:)|^\s*at (?:async )?(?!.*\())(?:file:\/\/)?(.+:\d+:\d+)\)?$/;
const NAME = /^\s*(?:at )?(?:[\w$]+\.)*([\w$]+)(?: \[as [\w$]+])?(?: \(|@)/;

const framesIn = (stack: string): StackFrame[] =>
  stack.split("\n").flatMap((line) => {
    const position = !line.includes("(eval at ") && POSITION.exec(line)?.[1];
    return position ? [{ name: NAME.exec(line)?.[1], position }] : [];
  });

/** What the library's own positions start with: its source folders, or the folder that it was built into. */
const ownPrefixes = once((): string[] => {
  const here = framesIn(new Error().stack ?? "").at(0)?.position ?? "";
  const root = /^(.*[/\\])props[/\\]inspect[/\\][^/\\]*$/.exec(here)?.[1];
  if (root !== undefined) return SOURCE_FOLDERS.map((folder) => root + folder);
  return [here.replace(/(chunks[/\\])?[^/\\]*$/, "")];
});

const isOwn = ({ position }: StackFrame): boolean => ownPrefixes().some((prefix) => position.startsWith(prefix));
const isInstalled = ({ position }: StackFrame): boolean => /^node:|[/\\]node_modules[/\\]/.test(position);

/** The innermost line that is neither this library's, nor that of a test runner or another package. */
export const locationIn = (stack: string): string | undefined =>
  framesIn(stack).find((frame) => !isOwn(frame) && !isInstalled(frame))?.position;

/** An exported function. One in a namespace, such as `linalg`, is an algorithm whose steps are not the user's concern. */
export interface Callee {
  readonly name: string;
  readonly isAlgorithm: boolean;
}

/** A bundler may add a suffix to a function's own name, which is the one in a stack trace. */
const exportsOf = (module: object, isAlgorithm: boolean): [string, Callee][] =>
  Object.entries(module).flatMap(([name, value]): [string, Callee][] => {
    if (typeof value === "function") return value.name.startsWith(name) ? [[value.name, { name, isAlgorithm }]] : [];
    return typeof value === "object" && name !== "tree" && name !== "primitive" ? exportsOf(value, true) : [];
  });

/** Where two have one name, the function outside a namespace is the likelier. */
const callees = once(
  () => new Map(exportsOf(cotangent, false).toSorted(([, a], [, b]) => Number(b.isAlgorithm) - Number(a.isAlgorithm))),
);

/** The function of this library that the user's code called. */
export function calleeIn(stack: string): Callee | undefined {
  const frames = framesIn(stack);
  const own = frames.slice(0, [...frames.map(isOwn), false].indexOf(false));
  const called = own.map(({ name = "" }) => callees().get(name));
  // Below a trace there may be a transform, which was handed the function and is not to blame.
  const traced = [...own.map(({ name }) => name), traceClosure.name].indexOf(traceClosure.name);
  return called.findLast((callee, depth) => callee && (callee.isAlgorithm || depth < traced));
}
