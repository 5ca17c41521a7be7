/** Removes dead and repeated work, folds constants, and moves invariant work out of loops. */
import { isNested } from "../../core/analysis.js";
import { isEffectful } from "../../core/effects.js";
import { perGraph, type Graph, type Variable } from "../../core/graph.js";
import { branchAt, condOperands } from "../../core/parts.js";
import { mapSubgraphs, type Op } from "../../core/primitive.js";
import { prune } from "../../core/prune.js";
import { bind, buildGraph, interpret, type Value } from "../../core/trace.js";
import { resultTypes } from "../../core/typing.js";
import { VariableMap } from "../../core/variable-map.js";
import { Computed } from "./computed.js";
import type { Context, Definition } from "./context.js";
import { bindHoisting } from "./hoist.js";
import { simpler } from "./identities.js";

type Values = readonly Value[];

export interface Settings extends Partial<Pick<Context, "isZeroAbsorbing">> {
  /** Which calls stay nodes of their own. All do, by default. */
  readonly keeps?: (op: Op<"call">) => boolean;
}

/** All of its values are variables of the trace that it opens. */
function rewrite(graph: Graph, settings: Settings, simplifyInner: (inner: Graph) => Graph): Graph {
  const { keeps = () => true, isZeroAbsorbing = false } = settings;
  const definitions = new VariableMap<Definition>();
  const computed = new Computed<Values>();
  const context: Context = {
    isZeroAbsorbing,
    definitionOf: (value) => definitions.get(value as Variable),
    emit: (op, ...operands) => emit(op, operands)[0],
    emitAll: (operands, f) =>
      interpret(
        buildGraph(operands, (inputs) => [f(inputs)]),
        operands,
        step,
      )[0],
  };

  function simplifyPlain(op: Op, operands: Values): Values {
    const types = resultTypes(op, operands);
    const replacement = simpler(context, op, operands, types[0]);
    const results = replacement ? [replacement] : bind(op, operands, types);
    if (!replacement) definitions.set(results[0] as Variable, { op, operands });
    return results;
  }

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
  return buildGraph(graph.inputs, (inputs) => interpret<Value>(graph, inputs, step));
}

export function simplifier(settings: Settings): (graph: Graph) => Graph {
  const simplified = (graph: Graph): Graph => prune(rewrite(prune(graph), settings, simplifyInner));
  const simplifyInner = perGraph(simplified);
  return simplified;
}

/** For a graph that may yet be differentiated, so every call stays. */
export const simplify = simplifier({});
