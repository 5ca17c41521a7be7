/** What `jit` knows of a call: the types of its arrays, and the values of its booleans and static arguments. */
import { defaultFloat } from "../../core/default-float.js";
import type { AnyDType } from "../../core/dtype.js";
import { TraceError } from "../../core/errors.js";
import { Variable } from "../../core/graph.js";
import { identityOf, showNumber } from "../../core/graph-text.js";
import { NDArray, VALUE, WEAKNESS } from "../../core/ndarray.js";
import { checkNumber, sourcesOf } from "../../core/operand.js";
import { sameType } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";
import { flatten, treeKey } from "../../core/tree.js";
import { collectChecks, type DeferredCheck, type NumberSource } from "../../core/weakness.js";
import { booleanOf, flattenArrays, invoke, settledType, traceTrees } from "./boundary.js";
import type { Flat, Traced, TreeFunction, TreeType } from "./boundary.js";
import { withArguments } from "./flags.js";
import { apartFromLoops } from "./settling.js";

export interface Call extends Flat {
  /** Equal for calls that trace alike. */
  readonly key: string;
  readonly args: readonly unknown[];
  readonly isStatic: (position: number) => boolean;
}

export interface TracedCall extends Traced {
  /** What each plain number among the arguments must satisfy, such as being in range as an index. */
  readonly checks: readonly DeferredCheck[];
  /** For each leaf of the arguments that is a plain number, the source that stands for it in the result's type. */
  readonly parameters: readonly (NumberSource | undefined)[];
}

const isNever = (): boolean => false;
const isStrong = (arg: unknown): arg is NDArray =>
  arg instanceof NDArray && arg[WEAKNESS] === undefined && booleanOf(arg) === undefined;

function staticLeafKey(caller: string, leaf: unknown): string {
  if (leaf instanceof NDArray && leaf[VALUE] instanceof Variable) {
    throw new TraceError(
      `${caller}: a static argument is a traced array; make it static in the enclosing transform too`,
    );
  }
  if (typeof leaf === "number") return showNumber(leaf);
  if (typeof leaf === "string" || typeof leaf === "boolean") return JSON.stringify(leaf);
  if (typeof leaf === "bigint") return `${leaf}n`;
  // A symbol gets a new box, and so a new trace, each time.
  return `#${identityOf(Object(leaf) as object)}`;
}

/** Lists and plain objects compare by their contents, and other objects by identity. */
export function staticKey(caller: string, args: readonly unknown[]): string {
  const [leaves, def] = flatten(args);
  return treeKey(def) + leaves.map((leaf) => staticLeafKey(caller, leaf)).join();
}

/**
 * `describeCall` for one function. Most calls pass arrays alone, of the types that the last one did, and for those
 * building the key would take as long as all the rest.
 */
export function callDescriber(caller: string, statics: readonly number[]): (args: readonly unknown[]) => Call {
  let last: (Pick<Call, "def" | "leaves" | "key" | "isStatic"> & { readonly float: AnyDType }) | undefined;
  const isLikeLast = (arg: unknown, i: number): boolean => isStrong(arg) && sameType(arg[VALUE], last!.leaves[i]);
  return (args) => {
    if (args.length === last?.leaves.length && last.float === defaultFloat() && args.every(isLikeLast)) {
      const { def, leaves, key, isStatic } = last;
      return { def, leaves, operands: args as readonly NDArray[], key, args, isStatic };
    }
    const call = describeCall(caller, args, statics);
    const { def, leaves, key } = call;
    if (statics.length === 0 && args.every(isStrong))
      last = { def, leaves, key, isStatic: isNever, float: defaultFloat() };
    return call;
  };
}

export function describeCall(caller: string, args: readonly unknown[], staticArgnums: readonly number[]): Call {
  const isStatic = (position: number): boolean =>
    staticArgnums.includes(position) || staticArgnums.includes(position - args.length);
  const hasStatics = staticArgnums.length > 0;
  const { def, leaves, operands } = flattenArrays(
    caller,
    "args",
    hasStatics ? args.map((arg, i) => (isStatic(i) ? null : arg)) : args,
  );
  let key = defaultFloat() + treeKey(def);
  for (const { shape, dtype, weakness, flag } of leaves) {
    key += weakness ? (weakness.isInteger ? "integer" : "weak") : (flag ?? dtype);
    for (const extent of shape) key += `,${extent}`;
  }
  if (hasStatics)
    key += staticKey(
      caller,
      args.filter((_, i) => isStatic(i)),
    );
  return { def, leaves, operands, key, args, isStatic };
}

export function traceCall(caller: string, f: TreeFunction, { def, leaves: given, args, isStatic }: Call): TracedCall {
  const leaves = given.map((leaf) => ({
    ...leaf,
    weakness: leaf.weakness && { isInteger: leaf.weakness.isInteger, parameter: Symbol() },
  }));
  const parameters = leaves.map(({ weakness }) => weakness?.parameter);
  const call = (inputs: readonly Value[]): unknown =>
    withArguments({ def, leaves }, inputs, (dynamic) => {
      const all = (dynamic as readonly unknown[]).map((arg, i) => (isStatic(i) ? args[i] : arg));
      return invoke(caller, f, all);
    });
  const [traced, checks] = collectChecks(parameters, () => apartFromLoops(() => traceTrees(caller, leaves, call)));
  return { ...traced, checks, parameters };
}

export function checkNumbers({ checks }: TracedCall, { operands }: Call): void {
  for (const [leaf, check] of checks) checkNumber(operands[leaf], check);
}

/** The result's type at one call, where an integer that was passed through has the sources of its argument. */
export const resultTypeAt = ({ result, parameters }: TracedCall, { operands }: Call): TreeType =>
  settledType(result, (i) => {
    const resolved = (source: NumberSource): readonly NumberSource[] =>
      parameters.includes(source) ? sourcesOf(operands[parameters.indexOf(source)]) : [source];
    return [...new Set(result.leaves[i].weakness?.sources?.flatMap(resolved))];
  });
