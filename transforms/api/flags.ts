/**
 * A JavaScript boolean among traced arguments stays a boolean, so that `flag ? a : b` takes the right branch: any array
 * that stood in for `false` would be truthy. A parameter typed as an array may be handed one all the same, so while that
 * function is traced, and only then, booleans answer to the members of `NDArray`, as in `flag.astype("float32")`.
 */
import { TraceError } from "../../core/errors.js";
import { graphKey } from "../../core/graph-text.js";
import { repairer } from "../../core/interruption.js";
import { NDArray } from "../../core/ndarray.js";
import { valueOf, wrap } from "../../core/operand.js";
import { range } from "../../core/shape.js";
import type { Closure, Value } from "../../core/trace.js";
import { leafPaths, unflatten } from "../../core/tree.js";
import type { LeafType, TreeType } from "./boundary.js";

let lent: readonly string[] = [];

function memberOf(flag: boolean, name: string): unknown {
  const x = wrap(valueOf(flag));
  const member: unknown = Reflect.get(x, name);
  return typeof member === "function" ? member.bind(x) : member;
}

function lendMembers(): void {
  const isMissing = (name: string): boolean =>
    /^[a-z]/i.test(name) && name !== "toJSON" && !(name in Boolean.prototype);
  lent = Object.getOwnPropertyNames(NDArray.prototype).filter(isMissing);
  for (const name of lent) {
    Reflect.defineProperty(Boolean.prototype, name, {
      configurable: true,
      get(this: boolean) {
        return memberOf(this, name);
      },
    });
  }
}

function takeMembersBack(): void {
  for (const name of lent) Reflect.deleteProperty(Boolean.prototype, name);
  lent = [];
}

const takeLeftoversBack = repairer(takeMembersBack);

/** Calls `use` on the tree that a user's function is to get for these values. */
export function withArguments<T>({ def, leaves }: TreeType, values: readonly Value[], use: (tree: unknown) => T): T {
  const tree = unflatten(
    def,
    leaves.map(({ weakness, flag }, i) => flag ?? wrap(values[i], weakness)),
  );
  if (lent.length > 0 || leaves.every(({ flag }) => flag === undefined)) return use(tree);
  takeLeftoversBack();
  lendMembers();
  try {
    return use(tree);
  } finally {
    takeMembersBack();
  }
}

/**
 * A boolean that a loop changes is traced, and so is truthy. If no operation reads it, and what `trace` gives comes out
 * differently for `false`, then JavaScript has branched on it.
 */
export function refuseBranchOnFlag(
  caller: string,
  start: TreeType,
  leaves: readonly LeafType[],
  trace: (leaves: readonly LeafType[]) => Closure,
): void {
  const changing = range(leaves.length).filter(
    (i) => start.leaves[i].flag !== undefined && leaves[i].flag === undefined,
  );
  if (changing.length === 0) return;
  const { graph, captured } = trace(leaves);
  for (const i of changing) {
    const input = graph.inputs[captured.length + i];
    if (graph.outputs.includes(input) || graph.nodes.some(({ inputs }) => inputs.includes(input))) continue;
    if (graphKey(trace(leaves.with(i, { ...leaves[i], flag: false })).graph) === graphKey(graph)) continue;
    throw new TraceError(
      `${caller}: ${leafPaths(start.def, "carry")[i]} changes from one iteration to the next, so JavaScript cannot ` +
        "branch on it; use where, cond or logicalNot",
    );
  }
}
