/**
 * Under a batched predicate every example runs every branch, and a `select` picks the results: the cost of a whole
 * array, even where a branch wrote one element. Instead, such writes are sent out of range where the branch is off.
 */
import { producersOf, type Graph, type Node } from "../../core/graph.js";
import { select } from "../../core/operations.js";
import { subgraphsOf } from "../../core/primitive.js";
import { bind, buildGraph, interpret, type Value } from "../../core/trace.js";
import { bindWithExtra } from "../nesting.js";

/** An output that is an input with some elements written, and the nodes that write them or hold those that do. */
export interface Update {
  readonly input: number;
  readonly writers: readonly Node[];
}

function updateBy(node: Node, result: number): Update | undefined {
  const { op, inputs } = node;
  if (op.name === "scatter") return inputs.length > 2 ? { input: 0, writers: [] } : undefined;
  if (op.name !== "cond" && op.name !== "scan") return undefined;
  const inner = subgraphsOf(op).map((graph) => updateOf(graph, result));
  const input = op.name === "cond" ? inner[0]?.input : result < op.carries ? op.consts + result : undefined;
  const agree = input !== undefined && inner.every((update) => update?.input === input);
  return agree ? { input, writers: inner.flatMap((update) => update!.writers) } : undefined;
}

export function updateOf(graph: Graph, output: number): Update | undefined {
  const producers = producersOf(graph);
  const writers: Node[] = [];
  let variable = graph.outputs[output];
  for (let node = producers.get(variable); node; node = producers.get(variable)) {
    const update = updateBy(node, node.outputs.indexOf(variable));
    if (!update) return undefined;
    writers.push(node, ...update.writers);
    variable = node.inputs[update.input];
  }
  return { input: graph.inputs.indexOf(variable), writers };
}

/** The graph with a leading bool input. Where that is false the updates change nothing, and other outputs mean nothing. */
export function guarded(graph: Graph, updates: readonly Update[]): Graph {
  const writers = new Set(updates.flatMap((update) => update.writers));
  const run = (inner: Graph, [enabled]: readonly Value[], inputs: readonly Value[]): Value[] =>
    interpret(inner, inputs, (node, operands) => {
      const { op } = node;
      if (!writers.has(node)) return bind(op, operands);
      if (op.name !== "scatter") return bindWithExtra(op, [enabled], operands, run);
      return bind({ ...op, inBounds: false }, operands.with(2, select(enabled, operands[2], operands[0].shape[0])));
    });
  return buildGraph([{ shape: [], dtype: "bool" }, ...graph.inputs], ([enabled, ...inputs]) =>
    run(graph, [enabled], inputs),
  );
}
