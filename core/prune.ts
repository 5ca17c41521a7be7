/** Dead code elimination, which reaches into loops and branches. */
import { Graph, perMask, type Node, type Variable } from "./graph.js";
import { countOf, fixpoint, keep, union, type Mask } from "./mask.js";
import { loopOperands, loopResults, type Loop } from "./parts.js";
import { mapSubgraphs, subgraphsOf, type Op } from "./primitive.js";
import { repeated, sameItems } from "./shape.js";
import { VariableSet } from "./variable-map.js";

export const withInputs = ({ nodes, outputs }: Graph, inputs: readonly Variable[]): Graph =>
  new Graph(inputs, nodes, outputs);
export const withOutputs = ({ inputs, nodes }: Graph, outputs: readonly Variable[]): Graph =>
  new Graph(inputs, nodes, outputs);

interface Pruned {
  /** It still has every input. */
  readonly graph: Graph;
  readonly reads: Mask;
}

/** Remembered, or each level of nesting would walk all that lies inside it. */
const pruneInner = perMask(pruneTo);

const narrowed = ({ graph }: Pruned, reads: Mask): Graph =>
  reads.includes(false) ? withInputs(graph, keep(graph.inputs, reads)) : graph;

/** An operation without what is dead, and which of its operands and results are left. */
type Remains = readonly [op: Op, operands: Mask, results: Mask];

/** A carry lives if it is wanted, or a living one or the test reads it. */
function pruneLoop(op: Loop, wanted: Mask): Remains {
  const { carry, rows } = loopResults(op, wanted);
  const tested = op.name === "while" ? pruneInner(op.test, [true]).reads : op.body.inputs.map(() => false);
  const readsFor = (carried: Mask): Mask => union(pruneInner(op.body, [...carried, ...rows]).reads, tested);
  const carried = fixpoint(carry, (mask) => loopOperands(op, readsFor(mask)).carry);
  const read = loopOperands(op, readsFor(carried));
  const operands = [...read.consts, ...carried, ...read.rows];
  const results = [...carried, ...rows];
  const parts = {
    body: narrowed(pruneInner(op.body, results), operands),
    consts: countOf(read.consts),
    carries: countOf(carried),
  };
  const test = op.name === "while" && { test: narrowed(pruneInner(op.test, [true]), operands) };
  return [{ ...op, ...parts, ...test }, operands, results];
}

function pruneBranches(op: Op<"cond" | "checkpoint">, wanted: Mask): Remains {
  const reads = subgraphsOf(op)
    .map((branch) => pruneInner(branch, wanted).reads)
    .reduce(union);
  const pruned = mapSubgraphs(op, (branch) => narrowed(pruneInner(branch, wanted), reads));
  return [pruned, op.name === "cond" ? [...reads, true] : reads, wanted];
}

/** A node with only the live results, and those that they depend on. */
function pruneNode(node: Node, live: VariableSet): Node {
  const { op, inputs, outputs, origin } = node;
  if (op.name !== "scan" && op.name !== "while" && op.name !== "cond" && op.name !== "checkpoint") return node;
  const wanted = outputs.map(live.has);
  const [pruned, operands, results] = "carries" in op ? pruneLoop(op, wanted) : pruneBranches(op, wanted);
  if (sameItems(subgraphsOf(pruned), subgraphsOf(op))) return node;
  return { op: pruned, inputs: keep(inputs, operands), outputs: keep(outputs, results), origin };
}

/** The part of a graph that the wanted outputs need, which is the same object if that is all, and which inputs it reads. */
export function pruneTo(graph: Graph, wanted: Mask): Pruned {
  const outputs = keep(graph.outputs, wanted);
  const live = new VariableSet(outputs);
  const nodes: Node[] = [];
  let isChanged = outputs.length < graph.outputs.length;
  for (let position = graph.nodes.length - 1; position >= 0; position--) {
    const node = graph.nodes[position];
    const pruned = node.outputs.some(live.has) ? pruneNode(node, live) : undefined;
    isChanged ||= pruned !== node;
    if (!pruned) continue;
    live.addAll(pruned.inputs);
    nodes.push(pruned);
  }
  return {
    graph: isChanged ? new Graph(graph.inputs, nodes.reverse(), outputs) : graph,
    reads: graph.inputs.map((input) => live.has(input)),
  };
}

export const prune = (graph: Graph): Graph => pruneTo(graph, repeated(graph.outputs.length, true)).graph;
