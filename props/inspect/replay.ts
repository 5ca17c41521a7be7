/** Runs a graph one operation at a time, in plain view. */
import { evaluateNode, hostArray, type HostArray, type RunGraph } from "../../backends/reference/primitives.js";
import { Graph, Variable, type Node } from "../../core/graph.js";
import { borrow } from "../../core/read.js";
import { HostStorage, Tensor } from "../../core/tensor.js";
import { interpret } from "../../core/trace.js";

export type { HostArray };

/** One run of one node. */
export interface Visit {
  readonly node: Node;
  readonly operands: readonly HostArray[];
  readonly results: readonly HostArray[];
}

export const toHost = (caller: string, tensor: Tensor): HostArray => hostArray(tensor, borrow(caller, tensor).slice());
export const toTensor = (array: HostArray): Tensor => new Tensor(array, new HostStorage(array.elements));

/** Reports every step of every loop, and a node that holds graphs after what it holds. */
export function replay(root: Graph, args: readonly HostArray[], watch: (visit: Visit) => void): readonly HostArray[] {
  const run: RunGraph = (graph, inputs) =>
    interpret(graph, inputs, (node, operands) => {
      const results = evaluateNode(node, operands, run);
      watch({ node, operands, results });
      return results;
    });
  return run(root, args);
}

/** A filter that passes the first, second, fourth, eighth, … run of each node, so that long loops cost little. */
export function thinning(): (node: Node) => boolean {
  const counts = new Map<Node, number>();
  return (node) => {
    const count = (counts.get(node) ?? 0) + 1;
    counts.set(node, count);
    return (count & (count - 1)) === 0;
  };
}

/** The graph of one node, with an input for each operand. */
export function alone({ op, inputs, outputs }: Node): Graph {
  const [operands, results] = [inputs, outputs].map((variables) => variables.map((type) => new Variable(type)));
  return new Graph(operands, [{ op, inputs: operands, outputs: results }], results);
}
