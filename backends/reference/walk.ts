/** Runs a graph one node at a time, on tensors, and lets go of each value after its last use. */
import type { Elements } from "../../core/dtype.js";
import type { Graph, Node, Variable } from "../../core/graph.js";
import { subgraphsOf } from "../../core/primitive.js";
import { bytesOf } from "../../core/shape.js";
import { HostStorage, Tensor } from "../../core/tensor.js";
import { VariableMap } from "../../core/variable-map.js";
import { evaluateNode, type HostArray } from "./primitives.js";

export type Tensors = readonly Tensor[];
export type Evaluate = (node: Node, operands: Tensors) => Tensors;

/** Variables are numbered in the order that they are defined. */
interface Numbering {
  /** The numbers of each node's operands in turn, and then of the graph's outputs. */
  readonly reads: readonly number[];
  /** For each variable, the position of the last node that reads or makes it. Outputs outlast all nodes. */
  readonly lastUses: readonly number[];
}

const numberings = new WeakMap<Graph, Numbering>();

function numberingOf(graph: Graph): Numbering {
  const known = numberings.get(graph);
  if (known) return known;
  const numbers = new VariableMap<number>();
  const [reads, lastUses]: number[][] = [[], []];
  let position = -1;
  const define = (variable: Variable): void => numbers.set(variable, lastUses.push(position) - 1);
  const read = (variable: Variable): void => {
    const number = numbers.get(variable)!;
    reads.push(number);
    lastUses[number] = position;
  };
  graph.inputs.forEach(define);
  for (const { inputs, outputs } of graph.nodes) {
    position++;
    inputs.forEach(read);
    outputs.forEach(define);
  }
  position++;
  graph.outputs.forEach(read);
  numberings.set(graph, { reads, lastUses });
  return { reads, lastUses };
}

export function walk(graph: Graph, args: Tensors, evaluate: Evaluate): Tensor[] {
  const { reads, lastUses } = numberingOf(graph);
  const values: (Tensor | undefined)[] = [...args];
  let next = 0;
  const read = (): Tensor => values[reads[next++]]!;
  graph.nodes.forEach((node, position) => {
    const first = next;
    const results = evaluate(node, node.inputs.map(read));
    for (const result of results) values.push(lastUses[values.length] > position ? result : undefined);
    for (let i = first; i < next; i++) if (lastUses[reads[i]] === position) values[reads[i]] = undefined;
  });
  return graph.outputs.map(read);
}

/** The most bytes that a walk holds at once, leaving out the arguments. */
export function peakBytesOf(graph: Graph): number {
  const { lastUses } = numberingOf(graph);
  const released = new Float64Array(graph.nodes.length + 1);
  let [held, peak, number] = [0, 0, graph.inputs.length];
  graph.nodes.forEach(({ op, outputs }, position) => {
    for (const output of outputs) {
      held += bytesOf(output);
      released[lastUses[number++]] += bytesOf(output);
    }
    peak = Math.max(peak, held + Math.max(0, ...subgraphsOf(op).map(peakBytesOf)));
    held -= released[position];
  });
  return peak;
}

/** A tensor that the rule of a loop or a branch can hand on without reading it, which an older version would pay for. */
class Unread extends Tensor implements HostArray {
  get elements(): Elements {
    return this.storage.peek()!;
  }
}

const unread = (tensor: Tensor): Unread => new Unread(tensor, tensor.storage);

export const tensorOf = (array: HostArray): Tensor =>
  array instanceof Unread ? array : new Tensor(array, new HostStorage(array.elements));

/** The results of a node that holds graphs, whose own nodes go to `evaluate`. */
export const walkInside = (node: Node, operands: Tensors, evaluate: Evaluate): Tensors =>
  evaluateNode(node, operands.map(unread), (graph, args) => walk(graph, args.map(tensorOf), evaluate).map(unread)).map(
    tensorOf,
  );
