/**
 * Partial evaluation splits a graph in two: what its known inputs determine, and the rest. Applied to forward mode
 * with the tangents unknown, this gives the primal computation and the linear map that reverse mode transposes.
 */
import { alongWith, isEffectful } from "../../core/effects.js";
import { isNested } from "../../core/analysis.js";
import { Graph, Variable, type Node } from "../../core/graph.js";
import { drop, keep, merge, type Mask } from "../../core/mask.js";
import { callOperands } from "../../core/parts.js";
import { isRearrangement, type Op } from "../../core/primitive.js";
import { prune, withInputs } from "../../core/prune.js";
import { bind, buildGraph, interpret, type Value } from "../../core/trace.js";
import { VariableSet } from "../../core/variable-map.js";
import { bindHoisting, freeValuesOf } from "../../compiler/simplify/hoist.js";
import { separateNode } from "./separate.js";

export interface Split {
  /** From the known inputs to the known outputs, and then the residuals. */
  readonly known: Graph;
  /** From the residuals and then the unknown inputs, to the unknown outputs. */
  readonly unknown: Graph;
  readonly residuals: readonly Variable[];
  readonly unknownOutputs: Mask;
}

type Values = readonly Value[];

/** A call stays whole only if it has a transpose that can stand for it. */
export const isInlined = (op: Op<"call">, unknown: Mask): boolean =>
  !op.transpose || callOperands(op, unknown).consts.includes(true);

/** The same graph with every node wholly known or wholly unknown. */
function separated(graph: Graph, unknownInputs: Mask): [Graph, VariableSet] {
  const unknown = new VariableSet();
  if (!graph.nodes.some(({ op }) => isNested(op))) {
    unknown.addAll(keep(graph.inputs, unknownInputs));
    for (const { inputs, outputs } of graph.nodes) if (inputs.some(unknown.has)) unknown.addAll(outputs);
    return [graph, unknown];
  }
  const isKnown = (value: Value): boolean => !(value instanceof Variable && unknown.has(value));
  const separate = (op: Op, operands: Values): Values => {
    if (operands.every(isKnown)) return bind(op, operands);
    const given = operands.map((operand) => !isKnown(operand));
    if (op.name === "call" && isInlined(op, given)) return interpret(op.body, operands, step);
    const [results, mask] = separateNode(op, operands, given);
    unknown.addAll(keep(results, mask).filter((result) => result instanceof Variable));
    if ((op.name !== "while" && op.name !== "checkpoint") || !isEffectful(op)) return results;
    // The unknown part computes all again without the effects, so the known part has to run whenever it does.
    const tied = alongWith(drop(results, mask), keep(results, mask));
    unknown.addAll(tied as Variable[]);
    return merge(mask, tied, drop(results, mask));
  };
  // Work that is the same at each iteration leaves a loop first, even from a branch, or its residuals would be stacked.
  const step = ({ op }: Pick<Node, "op">, operands: Values): Values =>
    "carries" in op && !operands.every(isKnown)
      ? bindHoisting(op, operands, { emit: separate, isSpeculable: isKnown }, separate)
      : separate(op, operands);
  const rebuilt = buildGraph(graph.inputs, (inputs) => {
    unknown.addAll(keep(inputs, unknownInputs));
    return interpret<Value>(graph, inputs, step);
  });
  return [prune(rebuilt), unknown];
}

/** What costs nothing to compute again is not saved: fills, index patterns, views, and an index moved by a constant. */
function cheapToRepeat(graph: Graph): (node: Node) => boolean {
  const constants = freeValuesOf(graph);
  const movesIndex = ({ op, inputs, outputs }: Node): boolean =>
    op.name === "elementwise" &&
    outputs[0].dtype === "int32" &&
    inputs.filter((input) => !constants.has(input)).length === 1;
  return (node) => node.outputs.some(constants.has) || isRearrangement(node.op) || movesIndex(node);
}

/** The variables that a graph reads but does not define, in the order of their first use. */
function undefinedIn({ inputs, nodes, outputs }: Graph): Variable[] {
  const [seen, found]: [VariableSet, Variable[]] = [new VariableSet(inputs), []];
  const read = (variable: Variable): void => {
    if (seen.has(variable)) return;
    found.push(variable);
    seen.addAll([variable]);
  };
  for (const node of nodes) {
    node.inputs.forEach(read);
    seen.addAll(node.outputs);
  }
  outputs.forEach(read);
  return found;
}

/** `forced` outputs count as unknown even where they are known. */
export function partialEval(mixed: Graph, unknownInputs: Mask, forced: Mask = []): Split {
  const [graph, unknown] = separated(mixed, unknownInputs);
  const isUnknown = ({ outputs }: Node): boolean => outputs.some(unknown.has);
  const unknownOutputs = graph.outputs.map((output, i) => unknown.has(output) || forced[i] === true);

  const isRepeated = cheapToRepeat(graph);
  const restNodes = graph.nodes.filter((node) => isUnknown(node) || isRepeated(node));
  const rest = prune(new Graph([], restNodes, keep(graph.outputs, unknownOutputs)));
  const residuals = undefinedIn(withInputs(rest, keep(graph.inputs, unknownInputs)));

  const knownNodes = graph.nodes.filter((node) => !isUnknown(node));
  const knownOutputs = [...drop(graph.outputs, unknownOutputs), ...residuals];
  return {
    known: prune(new Graph(drop(graph.inputs, unknownInputs), knownNodes, knownOutputs)),
    unknown: withInputs(rest, [...residuals, ...keep(graph.inputs, unknownInputs)]),
    residuals,
    unknownOutputs,
  };
}
