/**
 * gpu.js cannot branch between kernels, so a flag has to be read back, and the device stands idle meanwhile. Where
 * doing needless work is cheaper than that, a loop takes several iterations between reads, and a branch takes both sides.
 */
import { allNodes, type Graph, type Node } from "../../core/graph.js";
import { select } from "../../core/operations.js";
import { condOperands, loopOperands } from "../../core/parts.js";
import { mapSubgraphs, type Op } from "../../core/primitive.js";
import { sizeOf } from "../../core/shape.js";
import { bind, buildGraph, inline, interpret, type Value } from "../../core/trace.js";
import { workOf } from "../device/placement.js";
import type { Target } from "../../compiler/lower/index.js";

/** About what a GPU gets done while a flag is read, and while a node is launched, in operations on one element. */
const [READ_COST, NODE_COST] = [2 ** 28, 2 ** 19];
const MOST_ITERATIONS = 32;

/** `graph`, with the flags of its loops and branches read less often. Its results are the same. */
export function speculate(graph: Graph, { needsHost }: Target): Graph {
  /** The cost of running graphs in vain. A `while` might then never end, and a scatter would not be in place. */
  const costOf = (...graphs: readonly Graph[]): number => {
    const costOfNode = (node: Node): number => {
      const { op } = node;
      if (op.name === "while" || op.name === "cond" || op.name === "scatter" || needsHost(node)) return Infinity;
      return op.name === "scan" ? op.length * costOf(op.body) : NODE_COST + workOf(node);
    };
    const costs = graphs.flatMap(({ nodes, outputs }) => [
      ...nodes.map(costOfNode),
      ...outputs.map(({ shape }) => sizeOf(shape)),
    ]);
    return costs.reduce((sum, cost) => sum + cost, 0);
  };

  const choose = (test: Value, ifTrue: readonly Value[], ifFalse: readonly Value[]): Value[] =>
    ifTrue.map((value, i) => select(test, value, ifFalse[i]));

  /** Once the test fails, an iteration leaves the carry as it is, so the test goes on failing. */
  const inStrides = (loop: Op<"while">): Op => {
    const { test, body, consts, carries } = loop;
    const length = Math.min(MOST_ITERATIONS, Math.floor(READ_COST / costOf(test, body)));
    if (length < 2) return loop;
    const iteration = buildGraph(body.inputs, (inputs) =>
      choose(inline(test, inputs)[0], inline(body, inputs), loopOperands(loop, inputs).carry),
    );
    const stride = { name: "scan", body: iteration, consts, carries, length, reverse: false } as const;
    return { ...loop, body: buildGraph(body.inputs, (inputs) => bind(stride, inputs)) };
  };

  const rewrite = (node: Node, operands: readonly Value[]): readonly Value[] => {
    if (needsHost(node)) return bind(node.op, operands);
    const op = mapSubgraphs(node.op, rewritten);
    const { args, index } = condOperands(operands);
    if (op.name === "cond" && index.dtype === "bool" && costOf(...op.branches) < READ_COST) {
      const [onFalse, onTrue] = op.branches.map((branch) => inline(branch, args));
      return choose(index, onTrue, onFalse);
    }
    return bind(op.name === "while" ? inStrides(op) : op, operands);
  };

  const rewritten = (inner: Graph): Graph =>
    allNodes(inner).some(({ op }) => op.name === "while" || op.name === "cond")
      ? buildGraph(inner.inputs, (inputs) => interpret<Value>(inner, inputs, rewrite))
      : inner;

  return rewritten(graph);
}
