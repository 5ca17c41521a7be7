/**
 * In reverse mode each level of an else-if chain would hand on the residuals of all the levels below it. So a long
 * chain becomes two choices: one, with no derivative, that finds which leaf is taken, and one among all the leaves.
 */
import { cond } from "../../core/control.js";
import { isEffectful } from "../../core/effects.js";
import { perGraph, searchFor, type Graph, type Node, type Variable } from "../../core/graph.js";
import { literal } from "../../core/operations.js";
import { condOperands } from "../../core/parts.js";
import { mapSubgraphs, type Op } from "../../core/primitive.js";
import { pruneTo, withOutputs } from "../../core/prune.js";
import { repeated } from "../../core/shape.js";
import { bind, buildGraph, inline, interpret, type Value } from "../../core/trace.js";

type Values = readonly Value[];
type Choice = Op<"cond">;

/** A shorter chain has few residuals in any case. */
const SHORTEST = 4;

/** An operand of a branch as a leaf gets it: from outside the chain, or computed again from such values. */
interface Source {
  readonly get: () => Value;
  readonly isOutside: boolean;
}

/** The choice that a branch ends in, if it gives just that choice's results. */
function tailOf({ nodes, outputs }: Graph): Node<Choice> | undefined {
  const last = nodes.at(-1);
  const isTail = last?.outputs.length === outputs.length && last.outputs.every((output, i) => output === outputs[i]);
  return isTail && last.op.name === "cond" ? (last as Node<Choice>) : undefined;
}

const lengthBelow = perGraph((branch): number => {
  const tail = tailOf(branch);
  return tail ? lengthOf(tail.op) : 0;
});
const lengthOf = ({ branches }: Choice): number => 1 + Math.max(...branches.map(lengthBelow));

const isChain = (op: Op): op is Choice => op.name === "cond" && lengthOf(op) >= SHORTEST && !isEffectful(op);
const holdsChain = searchFor(isChain);

const upTo = (branch: Graph, wanted: readonly Variable[]): ReturnType<typeof pruneTo> =>
  pruneTo(withOutputs(branch, wanted), repeated(wanted.length, true));

/** Nothing is computed again from what itself was, as that would add up along the chain. */
function sourceOf(variable: Variable, branch: Graph, sources: readonly Source[]): Source | undefined {
  if (branch.inputs.includes(variable)) return sources[branch.inputs.indexOf(variable)];
  const { graph, reads } = upTo(branch, [variable]);
  if (sources.some(({ isOutside }, i) => reads[i] && !isOutside)) return undefined;
  return {
    get: () =>
      inline(
        graph,
        sources.map(({ get }, i) => (reads[i] ? get() : variable)),
      )[0],
    isOutside: false,
  };
}

function flattened(chain: Choice, outside: Values): Values {
  const leaves: (() => Values)[] = [];
  const findLeaf = ({ branches }: Choice, operands: Values, sources: readonly Source[]): Values => {
    const { args, index } = condOperands(operands);
    const within = (branch: Graph) => (): Values => {
      const tail = tailOf(branch);
      const passed = tail && condOperands(tail.inputs).args.map((arg) => sourceOf(arg, branch, sources));
      if (tail && passed?.every((source) => source !== undefined))
        return findLeaf(tail.op, inline(upTo(branch, tail.inputs).graph, args), passed);
      const { reads } = upTo(branch, branch.outputs);
      leaves.push(() =>
        run(
          branch,
          sources.map(({ get }, i) => (reads[i] ? get() : args[i])),
        ),
      );
      return [literal(leaves.length - 1, "int32")];
    };
    return cond(index, branches.map(within));
  };
  const sources = condOperands(outside).args.map((value) => ({ get: () => value, isOutside: true }));
  return cond(findLeaf(chain, outside, sources)[0], leaves);
}

const run = (graph: Graph, args: Values): Values =>
  interpret(graph, args, ({ op }, operands) =>
    isChain(op)
      ? flattened(op, operands)
      : bind(holdsChain(op) && op.name !== "call" ? mapSubgraphs(op, withFlatChains) : op, operands),
  );

export const withFlatChains = (graph: Graph): Graph =>
  graph.nodes.some(({ op }) => holdsChain(op)) ? buildGraph(graph.inputs, (inputs) => run(graph, inputs)) : graph;
