/** Removes dead and repeated work, folds constants, and moves invariant work out of loops. */
import { isNested } from "../../core/analysis.js";
import { isEffectful } from "../../core/effects.js";
import { Graph, perGraph, Variable, type Node } from "../../core/graph.js";
import { originFor } from "../../core/origin.js";
import { branchAt, condOperands } from "../../core/parts.js";
import { mapSubgraphs, type Op } from "../../core/primitive.js";
import { prune } from "../../core/prune.js";
import { sameItems } from "../../core/shape.js";
import { buildGraph, interpret, type Value } from "../../core/trace.js";
import { resultTypes } from "../../core/typing.js";
import { VariableMap } from "../../core/variable-map.js";
import { Computed } from "./computed.js";
import type { Context } from "./context.js";
import { bindHoisting } from "./hoist.js";
import { simpler } from "./identities.js";

type Values = readonly Value[];

export interface Settings extends Partial<Pick<Context, "isZeroAbsorbing">> {
  /** Which calls stay nodes of their own. All do, by default. */
  readonly keeps?: (op: Op<"call">) => boolean;
}

/**
 * It opens no trace, and all of its values are variables. A node whose operation stays keeps its results, and is itself
 * kept if its operands stay too, so a graph in which little changes is not built again.
 */
function rewrite(graph: Graph, settings: Settings, simplifyInner: (inner: Graph) => Graph): Graph {
  const { keeps = () => true, isZeroAbsorbing = false } = settings;
  const definitions = new VariableMap<Node>();
  const computed = new Computed<Values>();
  const nodes: Node[] = [];
  /** The node of `graph` that is being rewritten, with its new operands. */
  let current: Node | undefined;
  const context: Context = {
    isZeroAbsorbing,
    definitionOf: (value) => {
      const node = definitions.get(value as Variable);
      return node && { op: node.op, operands: node.inputs };
    },
    emit: (op, ...operands) => emit(op, operands)[0],
    emitAll: (operands, f) =>
      interpret(
        buildGraph(operands, (inputs) => [f(inputs)]),
        operands,
        step,
      )[0],
  };

  function nodeFor(op: Op, operands: Values): Node {
    if (op === current?.op && operands === current.inputs) return current;
    const outputs = resultTypes(op, operands).map((type) => new Variable(type));
    return { op, inputs: operands as Variable[], outputs, origin: originFor(op) };
  }

  function add(node: Node): Values {
    nodes.push(node);
    return node.outputs;
  }

  function simplifyPlain(op: Op, operands: Values): Values {
    const node = nodeFor(op, operands);
    const replacement = simpler(context, op, operands, node.outputs[0]);
    if (replacement) return [replacement];
    if (node.outputs.length > 0) definitions.set(node.outputs[0], node);
    return add(node);
  }

  const bind = (op: Op, operands: Values): Values => add(nodeFor(op, operands));

  function simplifyNested(op: Op, operands: Values): Values {
    if (op.name === "call" && !keeps(op)) return interpret(op.body, operands, step);
    if (op.name === "cond") {
      const index = context.definitionOf(condOperands(operands).index)?.op;
      if (index?.name === "literal") return interpret(branchAt(op.branches, index.value), operands, step);
    }
    const inner = mapSubgraphs(op, simplifyInner);
    return "carries" in inner ? bindHoisting(inner, operands, { emit }, bind) : bind(inner, operands);
  }

  function emit(op: Op, operands: Values): Values {
    const compute = isNested(op) ? simplifyNested : simplifyPlain;
    return isEffectful(op) ? compute(op, operands) : computed.resultsOf(op, operands as Variable[], compute);
  }

  const step = ({ op }: { readonly op: Op }, operands: Values): Values => emit(op, operands);
  const outputs = interpret<Variable>(graph, graph.inputs, (node, inputs) => {
    current = sameItems(inputs, node.inputs) ? node : { ...node, inputs };
    return emit(node.op, current.inputs) as Variable[];
  });
  return new Graph(graph.inputs, nodes, outputs);
}

export function simplifier(settings: Settings): (graph: Graph) => Graph {
  const simplified = (graph: Graph): Graph => prune(rewrite(prune(graph), settings, simplifyInner));
  const simplifyInner = perGraph(simplified);
  return simplified;
}

/** For a graph that may yet be differentiated, so every call stays. */
export const simplify = simplifier({});
