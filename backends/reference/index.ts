/** The `"reference"` backend: a plain interpreter, one primitive at a time. */
import { runWhenLoaded, type Backend } from "../../core/backend.js";
import { allNodes, type Graph, type Variable } from "../../core/graph.js";
import { showParameters } from "../../core/graph-text.js";
import { subgraphsOf, titleOf } from "../../core/primitive.js";
import { bytesOf, showType } from "../../core/shape.js";
import { HostStorage, type Storage } from "../../core/tensor.js";
import { evaluateNode, hostArray, type HostArray, type RunGraph } from "./primitives.js";

const releasesByGraph = new WeakMap<Graph, Variable[][]>();

/** For each node, the intermediate values that nothing reads after it. */
function releasesOf(graph: Graph): Variable[][] {
  let releases = releasesByGraph.get(graph);
  if (!releases) {
    const needed = new Set([...graph.inputs, ...graph.outputs]);
    const isLastUse = (variable: Variable): boolean => !needed.has(variable) && Boolean(needed.add(variable));
    releases = graph.nodes.toReversed().map(({ inputs, outputs }) => [...inputs, ...outputs].filter(isLastUse));
    releasesByGraph.set(graph, (releases = releases.toReversed()));
  }
  return releases;
}

export const evaluateGraph: RunGraph = (graph, args) => {
  const values = new Map<Variable, HostArray>(graph.inputs.map((input, i) => [input, args[i]]));
  const read = (variable: Variable): HostArray => values.get(variable)!;
  const releases = releasesOf(graph);
  graph.nodes.forEach((node, position) => {
    evaluateNode(node, node.inputs.map(read), evaluateGraph).forEach((result, i) =>
      values.set(node.outputs[i], result),
    );
    for (const variable of releases[position]) values.delete(variable);
  });
  return graph.outputs.map(read);
};

function peakBytesOf(graph: Graph): number {
  const total = (variables: readonly Variable[]): number => variables.reduce((sum, v) => sum + bytesOf(v), 0);
  let [held, peak] = [0, 0];
  graph.nodes.forEach(({ op, outputs }, position) => {
    held += total(outputs);
    peak = Math.max(peak, held + Math.max(0, ...subgraphsOf(op).map(peakBytesOf)));
    held -= total(releasesOf(graph)[position]);
  });
  return peak;
}

function run(graph: Graph, inputs: readonly Storage[]): Storage[] {
  const args = graph.inputs.map((input, i) => hostArray(input, inputs[i].peek()));
  // An input's elements are only borrowed, so a result that is an input shares its storage.
  const owners = new Map(args.map(({ elements }, i) => [elements, inputs[i]]));
  return evaluateGraph(graph, args).map(({ elements }) => owners.get(elements) ?? new HostStorage(elements));
}

export const referenceBackend: Backend = {
  name: "reference",
  compile: (graph) => ({
    run: (inputs) => runWhenLoaded(inputs, graph.outputs.length, (loaded) => run(graph, loaded)),
    explain: () => ({
      backend: "reference",
      kernels: allNodes(graph)
        .filter(({ op }) => op.name !== "literal")
        .map(({ op, inputs }) => ({
          name: titleOf(op),
          on: "reference",
          source: `${titleOf(op)}(${[...inputs.map(showType), ...showParameters(op)].join(", ")})`,
        })),
      peakBytes: peakBytesOf(graph),
    }),
  }),
};
