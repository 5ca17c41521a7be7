/**
 * How a property, such as having a tangent or being batched, spreads from inputs to outputs. A rewrite asks this
 * first, and so goes through each nested graph once, however deep the nesting and however late a carry is reached.
 */
import { perMask, type Graph, type Node, type Variable } from "./graph.js";
import { fixpoint, keep, union, type Mask } from "./mask.js";
import { condOperands, loopOperands, loopResults, withCarry, type Loop } from "./parts.js";
import type { Op } from "./primitive.js";
import { repeated } from "./shape.js";
import { VariableSet } from "./variable-map.js";

export interface Analysis {
  /** Which outputs may have the property, given which inputs do. */
  readonly outputs: (graph: Graph, inputs: Mask) => Mask;
  /** The same for the results of an operation that runs graphs. */
  readonly results: (op: Nested, operands: Mask) => Mask;
}

export type Nested = Op<"scan" | "while" | "cond" | "checkpoint" | "call">;

export const isNested = (op: Op): op is Nested => op.name === "cond" || "body" in op;

export interface Spread {
  /** Whether the results of a node that runs no graph have it. */
  readonly node: (node: Node, operands: Mask) => boolean;
  /** Whether every result of a call has it, or `undefined` to look at its body. */
  readonly call?: (op: Op<"call">, operands: Mask) => boolean | undefined;
  /** Whether it passes from the test of a loop, or the index of a branch, to every result. */
  readonly isByControl: boolean;
  /** The variables that can have it, where not all can. */
  readonly admits?: (variable: Variable) => boolean;
}

export function analysis({ node: ofNode, call: ofCall, isByControl, admits = () => true }: Spread): Analysis {
  const outputs = perMask((graph, inputs): Mask => {
    const marked = new VariableSet(keep(graph.inputs, inputs));
    for (const node of graph.nodes) {
      const given = node.inputs.map((input) => marked.has(input));
      const found = isNested(node.op)
        ? keep(node.outputs, results(node.op, given))
        : ofNode(node, given) && node.outputs;
      if (found) marked.addAll(found.filter(admits));
    }
    return graph.outputs.map((output) => marked.has(output));
  });

  function ofLoop(op: Loop, operands: Mask): Mask {
    const after = (carry: Mask): Mask => outputs(op.body, withCarry(op, operands, carry));
    const carry = fixpoint(loopOperands(op, operands).carry, after);
    const isDecided = isByControl && op.name === "while" && outputs(op.test, withCarry(op, operands, carry))[0];
    return isDecided ? carry.map(() => true) : [...carry, ...loopResults(op, after(carry)).rows];
  }

  function results(op: Nested, operands: Mask): Mask {
    if (op.name === "scan" || op.name === "while") return ofLoop(op, operands);
    if (op.name === "cond") {
      const { args, index } = condOperands(operands);
      if (index && isByControl) return repeated(op.branches[0].outputs.length, true);
      return op.branches.map((branch) => outputs(branch, args)).reduce(union);
    }
    const all = op.name === "call" ? ofCall?.(op, operands) : undefined;
    return all === undefined ? outputs(op.body, operands) : op.body.outputs.map((output) => all && admits(output));
  }

  return { outputs, results };
}

/** Which values depend on which, in any way. A call that stays whole mixes all its operands. */
export const DEPENDENCE: Analysis = analysis({
  node: (_, operands) => operands.includes(true),
  call: (_, operands) => operands.includes(true),
  isByControl: true,
});
