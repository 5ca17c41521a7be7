/** Runs a graph one operation at a time, in plain view. */
import { legalise } from "../../compiler/legalise/index.js";
import { interpreter } from "../../backends/reference/index.js";
import { evaluateNode, hostArray, type HostArray, type RunGraph } from "../../backends/reference/primitives.js";
import { encoded, isHalf, TRAITS } from "../../core/dtype.js";
import { Graph, Variable, type Node } from "../../core/graph.js";
import { subgraphsOf } from "../../core/primitive.js";
import { borrow, load } from "../../core/read.js";
import type { ArrayType } from "../../core/shape.js";
import { HostStorage, Tensor } from "../../core/tensor.js";
import { interpret, type Value } from "../../core/trace.js";

/** Here the elements of halves are the numbers that they stand for, in a `Float32Array`. */
export type { HostArray };

type Arrays = readonly HostArray[];

/** One run of one node. */
export interface Run {
  readonly node: Node;
  readonly operands: Arrays;
  readonly results: Arrays;
}

export const toHost = (caller: string, value: Value): HostArray => hostArray(value, borrow(caller, value).slice());

export function toTensor(array: HostArray): Tensor {
  const { dtype, elements } = array;
  const stored = isHalf(dtype) ? Uint16Array.from(elements, (value) => encoded(value, dtype)) : elements;
  return new Tensor(array, new HostStorage(stored));
}

const heldType = ({ shape, dtype }: ArrayType): ArrayType => ({ shape, dtype: isHalf(dtype) ? "float32" : dtype });

export const zerosOnHost = (type: ArrayType): HostArray => hostArray(type, hostArray(heldType(type)).elements);

/** Runs a graph of any dtypes on the reference interpreter. */
export function evaluateOnHost(graph: Graph, args: Arrays): HostArray[] {
  const results = interpreter(legalise(graph))(
    args.map((arg) => toTensor({ ...arg, elements: arg.elements.slice() }).storage),
  );
  return results.map((storage, i) => toHost("props", new Tensor(graph.outputs[i], storage)));
}

/** The results of one node, whose graphs `run` runs. */
export function evaluateOne(node: Node, operands: Arrays, run: RunGraph): Arrays {
  const { op, inputs, outputs } = node;
  if ([...inputs, ...outputs].every(({ dtype }) => TRAITS[dtype].compute === dtype))
    return evaluateNode(node, operands, run);
  if (subgraphsOf(op).length === 0) return evaluateOnHost(alone(node), operands);
  const held = { ...node, outputs: outputs.map((output) => new Variable(heldType(output))) };
  return evaluateNode(held, operands, run).map((result, i) =>
    result.dtype === outputs[i].dtype ? result : hostArray(outputs[i], result.elements),
  );
}

/** Copies of values from any backend. */
export async function fetched(caller: string, values: readonly Value[]): Promise<HostArray[]> {
  await Promise.all(values.map((value) => load(caller, value)));
  return values.map((value) => toHost(caller, value));
}

/** Has `step` run each node, at every iteration of every loop. The nodes inside one run during its `evaluate`. */
export function replay(
  root: Graph,
  args: Arrays,
  step: (node: Node, operands: Arrays, evaluate: (operands: Arrays) => Arrays) => Arrays,
): Arrays {
  const run: RunGraph = (graph, inputs) =>
    interpret(graph, inputs, (node, operands) => step(node, operands, (given) => evaluateOne(node, given, run)));
  return run(root, args);
}

/** The first `most` wanted runs, among the first, second, fourth, eighth, … of each node. Inner nodes come first. */
export function sampleRuns(graph: Graph, args: Arrays, most: number, isWanted: (run: Run) => boolean): Run[] {
  const [counts, runs]: [Map<Node, number>, Run[]] = [new Map(), []];
  replay(graph, args, (node, operands, evaluate) => {
    const [run, count] = [{ node, operands, results: evaluate(operands) }, (counts.get(node) ?? 0) + 1];
    counts.set(node, count);
    if (isWanted(run) && (count & (count - 1)) === 0 && runs.length < most) runs.push(run);
    return run.results;
  });
  return runs;
}

/** The graph of one node, with an input for each operand. */
export function alone({ op, inputs, outputs }: Node): Graph {
  const [operands, results] = [inputs, outputs].map((variables) => variables.map((type) => new Variable(type)));
  return new Graph(operands, [{ op, inputs: operands, outputs: results }], results);
}
