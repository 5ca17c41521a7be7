/** The `"reference"` backend: a plain interpreter, one primitive at a time. */
import { runWhenLoaded, type Backend, type Executable, type Explanation } from "../../core/backend.js";
import { allNodes, type Graph, type Node } from "../../core/graph.js";
import { showParameters } from "../../core/graph-text.js";
import { subgraphsOf, titleOf } from "../../core/primitive.js";
import { showType, sizeOf } from "../../core/shape.js";
import { Tensor, updatable } from "../../core/tensor.js";
import { evaluateNode, hostArray, scatterPatch, type HostArray, type RunGraph } from "./primitives.js";
import { peakBytesOf, tensorOf, walk, walkInside, type Evaluate } from "./walk.js";

/** An update of at most this share of an array is made in place. */
const SMALL_SHARE = 1 / 8;

const borrowed = (tensor: Tensor): HostArray => hostArray(tensor, tensor.storage.peek());

const evaluate: Evaluate = (node, operands) => {
  const { op } = node;
  if (subgraphsOf(op).length > 0) return walkInside(node, operands, evaluate);
  for (const { storage } of operands) storage.reroot?.();
  const arrays = operands.map(borrowed);
  const [x, update] = operands;
  if (op.name === "scatter" && sizeOf(update.shape) <= SMALL_SHARE * sizeOf(x.shape)) {
    const patch = scatterPatch(op, arrays);
    return [new Tensor(x, updatable(x.storage).updated(patch))];
  }
  // A result with an operand's elements shares its storage, as they are only borrowed.
  return evaluateNode(node, arrays, evaluateGraph).map((result) =>
    result.elements === arrays[0]?.elements ? new Tensor(result, x.storage) : tensorOf(result),
  );
};

export const evaluateGraph: RunGraph = (graph, args) => walk(graph, args.map(tensorOf), evaluate).map(borrowed);

/** Runs a graph node by node, on inputs that can be peeked at. */
export const interpreter =
  (graph: Graph, evaluateEach: Evaluate = evaluate): Executable["run"] =>
  (inputs) =>
    walk(
      graph,
      graph.inputs.map((input, i) => new Tensor(input, inputs[i])),
      evaluateEach,
    ).map(({ storage }) => storage);

/** An interpreted graph's kernels are its nodes. */
export const explainNodes = (
  graph: Graph,
  backend: Explanation["backend"],
  placeOf: (node: Node) => Explanation["backend"],
): Explanation => ({
  backend,
  kernels: allNodes(graph)
    .filter(({ op }) => op.name !== "literal")
    .map((node) => ({
      name: titleOf(node.op),
      on: placeOf(node),
      source: `${titleOf(node.op)}(${[...node.inputs.map(showType), ...showParameters(node.op)].join(", ")})`,
    })),
  peakBytes: peakBytesOf(graph),
});

export const referenceBackend: Backend = {
  name: "reference",
  compile(graph) {
    const run = interpreter(graph);
    return {
      run: (inputs) => runWhenLoaded(inputs, graph.outputs.length, run),
      explain: () => explainNodes(graph, "reference", () => "reference"),
    };
  },
};
