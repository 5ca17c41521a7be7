/** An array can be updated in place only if every read of its old value comes first. This arranges for that. */
import { Graph, perGraph, type Node, type Variable } from "./graph.js";
import { loopOperands } from "./parts.js";
import { isRearrangement, subgraphsOf } from "./primitive.js";
import { VariableMap, VariableSet } from "./variable-map.js";

/** For each variable, the array of which it is merely a rearrangement (often itself). */
export function basesIn(graph: Graph): (variable: Variable) => Variable {
  const bases = new VariableMap<Variable>();
  const baseOf = (variable: Variable): Variable => bases.get(variable) ?? variable;
  for (const { op, inputs, outputs } of graph.nodes) {
    if (isRearrangement(op)) bases.set(outputs[0], baseOf(inputs[0]));
  }
  return baseOf;
}

/** The arrays that the nodes of a graph would like to update in place. */
export const overwrittenIn = perGraph(
  (graph): ReadonlySet<Variable> => new Set(graph.nodes.flatMap(overwrittenBy).map(basesIn(graph))),
);

/** The operands that a node would like to update in place. */
export function overwrittenBy({ op, inputs }: Node): readonly Variable[] {
  if (op.name === "scatter") return [inputs[0]];
  if (op.name === "scan" || op.name === "while") return loopOperands(op, inputs).carry;
  if (op.name !== "cond") return [];
  return inputs.filter((_, i) => op.branches.some((branch) => overwrittenIn(branch).has(branch.inputs[i])));
}

/** Only a read of a part matters: beside a read of the whole, a copy costs little. */
const readsPart = ({ op }: Node): boolean => op.name === "gather" || op.name === "slice" || subgraphsOf(op).length > 0;

function readsAfterWrite({ nodes }: Graph, baseOf: (variable: Variable) => Variable): boolean {
  const written = new VariableSet();
  for (const node of nodes) {
    if (readsPart(node) && node.inputs.some((input) => written.has(baseOf(input)))) return true;
    written.addAll(overwrittenBy(node).map(baseOf));
  }
  return false;
}

function insertDescending(sorted: number[], item: number): void {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] > item) low = middle + 1;
    else high = middle;
  }
  sorted.splice(low, 0, item);
}

/** The same nodes, with each update put off until the other reads of its array are done, where they can be. */
export function readsBeforeWrites(graph: Graph): Graph {
  const baseOf = basesIn(graph);
  if (!readsAfterWrite(graph, baseOf)) return graph;

  const writes = new Map(graph.nodes.map((node) => [node, overwrittenBy(node)]));
  const partsRead = (node: Node): Variable[] => {
    const own = writes.get(node)!.map(baseOf);
    return readsPart(node) ? node.inputs.map(baseOf).filter((base) => !own.includes(base)) : [];
  };
  const readsLeft = new Map<Variable, number>();
  for (const base of graph.nodes.flatMap(partsRead)) readsLeft.set(base, (readsLeft.get(base) ?? 0) + 1);

  const ready = new Set(graph.inputs);
  const placed = new Set<Node>();
  const waiting = new Map<Variable, Node[]>();
  const positions = new Map(graph.nodes.map((node, position) => [node, position]));
  const place = (first: Node, forced: boolean): void => {
    // Nodes that have waited keep their order. Breadth first, the terms of a long sum could all be held at once.
    const queue = [positions.get(first)!];
    const wake = (variable: Variable): void => {
      for (const node of waiting.get(variable)?.reverse() ?? []) insertDescending(queue, positions.get(node)!);
      waiting.delete(variable);
    };
    while (queue.length > 0) {
      const node = graph.nodes[queue.pop()!];
      if (placed.has(node)) continue;
      const stillRead = forced && node === first ? [] : writes.get(node)!.map(baseOf);
      const obstacle = node.inputs.find((input) => !ready.has(input)) ?? stillRead.find((base) => readsLeft.get(base));
      if (obstacle) {
        if (!waiting.get(obstacle)?.push(node)) waiting.set(obstacle, [node]);
        continue;
      }
      placed.add(node);
      for (const output of node.outputs) ready.add(output);
      node.outputs.forEach(wake);
      for (const base of partsRead(node)) {
        readsLeft.set(base, readsLeft.get(base)! - 1);
        if (readsLeft.get(base) === 0) wake(base);
      }
    }
  };
  for (const node of graph.nodes) place(node, false);
  // What is left waits on a read that depends on the write itself.
  for (const node of graph.nodes) place(node, true);
  return new Graph(graph.inputs, [...placed], graph.outputs);
}
