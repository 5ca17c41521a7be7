/** Finds the operation at fault by checking each one alone, on the operands that it really gets. */
import { hasTangent } from "../../core/dtype.js";
import { Graph, type Node, type Variable } from "../../core/graph.js";
import { drop, keep, merge, runsOf } from "../../core/mask.js";
import { fromPairs, pairedType, toPairs } from "../../core/pairs.js";
import type { ArrayType } from "../../core/shape.js";
import { buildGraph, inline } from "../../core/trace.js";
import { mapSubgraphs, subgraphsOf } from "../../core/primitive.js";
import { prune, withOutputs } from "../../core/prune.js";
import { hasCustomRules, hasRule } from "../../transforms/custom-rules.js";
import { culpritOf, type Culprit } from "../inspect/culprit.js";
import { alone, sampleRuns, toHost, toTensor, type HostArray, type Run } from "../inspect/replay.js";
import { joined, parted, type Leaf } from "../leaves.js";
import type { Subject } from "../numerical/subject.js";
import { checkOrders, type Plan } from "./orders.js";

interface Suspect extends Run {
  readonly varies: readonly boolean[];
}

const MOST_PLAIN_RUNS = 300;

const isCustom = ({ node }: Run): boolean => hasRule(node.op);

const blocksDerivative = ({ op, outputs }: Node): boolean =>
  op.name === "stopGradient" || !outputs.some(({ dtype }) => hasTangent(dtype));

/** The graph without the operands of whatever passes no derivative on. It is for pruning, and cannot be run. */
function cutAtBlocks({ inputs, nodes, outputs }: Graph): Graph {
  const cut = (node: Node): Node =>
    blocksDerivative(node) && subgraphsOf(node.op).length === 0
      ? { ...node, inputs: [] }
      : { ...node, op: mapSubgraphs(node.op, cutAtBlocks) };
  return new Graph(inputs, nodes.map(cut), outputs);
}

/** The results whose derivatives reach the outputs. Those in the body of a custom function give way to its rule. */
const reaching = ({ nodes }: Graph): Variable[] =>
  nodes.flatMap(({ op, outputs }) => [...outputs, ...(hasRule(op) ? [] : subgraphsOf(op).flatMap(reaching))]);

/** The runs of operations that a derivative passes through, with custom rules first. */
function suspectsIn({ graph, fixed, inputs }: Subject, point: Float64Array): Suspect[] {
  const args = [...fixed, ...parted(inputs, point)].map((tensor) => toHost("checkGrads", tensor));
  const [constants, live] = [
    new WeakSet<HostArray>(args.slice(0, fixed.length)),
    new Set(reaching(prune(cutAtBlocks(graph)))),
  ];
  const variesIn = ({ operands }: Run): boolean[] => operands.map((x) => hasTangent(x.dtype) && !constants.has(x));
  let plain = 0;
  const runs = sampleRuns(graph, args, Infinity, (run) => {
    const isConstant = blocksDerivative(run.node) || !variesIn(run).includes(true);
    if (isConstant) for (const result of run.results) constants.add(result);
    const matters = !isConstant && run.node.outputs.some((output) => live.has(output));
    return matters && (isCustom(run) || plain++ < MOST_PLAIN_RUNS);
  });
  const suspects = runs.map((run) => ({ ...run, varies: variesIn(run) }));
  return [...suspects.filter(isCustom), ...suspects.filter((suspect) => !isCustom(suspect))];
}

function isFaulty({ node, operands, varies }: Suspect, plan: Plan): boolean {
  const graph = alone(node);
  const outputs = graph.outputs.filter(({ dtype }) => hasTangent(dtype));
  const [held, varied] = [drop(graph.inputs, varies), keep(graph.inputs, varies)];
  const unnamed = (type: ArrayType): Leaf => ({ path: "", shape: pairedType(type).shape });
  const subject = {
    graph: buildGraph([...held, ...varied.map(pairedType)], (inputs) => {
      const [fixed, pairs] = runsOf(inputs, held.length);
      const points = pairs.map((each, i) => fromPairs(each, varied[i]));
      return inline(withOutputs(graph, outputs), merge(varies, points, fixed)).map(toPairs);
    }),
    fixed: drop(operands, varies).map(toTensor),
    inputs: varied.map(unnamed),
    outputs: outputs.map(unnamed),
    hasRules: hasCustomRules(graph),
  };
  const point = joined("checkGrads", keep(operands, varies).map(toTensor));
  return checkOrders(subject, point, { ...plan, modes: undefined }).fault !== undefined;
}

export function blame(subject: Subject, point: Float64Array, plan: Plan): Culprit | undefined {
  const suspect = suspectsIn(subject, point).find((candidate) => isFaulty(candidate, plan));
  return suspect && culpritOf(suspect.node);
}
