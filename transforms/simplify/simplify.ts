/** Removes dead and repeated work, folds constants, and moves invariant work out of loops. */
import { isNested } from "../../core/analysis.js";
import { perGraph, type Graph } from "../../core/graph.js";
import { opKey } from "../../core/graph-text.js";
import { branchAt, condOperands } from "../../core/parts.js";
import { mapSubgraphs, type Op } from "../../core/primitive.js";
import { prune } from "../../core/prune.js";
import { bind, buildGraph, interpret, type Value } from "../../core/trace.js";
import { resultTypes } from "../../core/typing.js";
import type { Context, Definition } from "./context.js";
import { bindHoisting } from "./hoist.js";
import { simpler } from "./identities.js";

type Values = readonly Value[];

/** Which calls stay nodes of their own. */
export type Keeps = (op: Op<"call">) => boolean;

function rewrite(graph: Graph, keeps: Keeps, simplifyInner: (inner: Graph) => Graph): Graph {
  const definitions = new Map<Value, Definition>();
  const numbers = new Map<Value, number>();
  const computed = new Map<string, Values>();
  const context: Context = {
    definitionOf: (value) => definitions.get(value),
    emit: (op, ...operands) => emit(op, operands)[0],
    emitAll: (operands, f) =>
      interpret(
        buildGraph(operands, (inputs) => [f(inputs)]),
        operands,
        step,
      )[0],
  };
  const numberOf = (value: Value): number => numbers.get(value) ?? numbers.set(value, numbers.size).size - 1;

  function simplifyPlain(op: Op, operands: Values): Values {
    const replacement = simpler(context, op, operands, resultTypes(op, operands)[0]);
    const results = replacement ? [replacement] : bind(op, operands);
    if (!replacement) definitions.set(results[0], { op, operands });
    return results;
  }

  function simplifyNested(op: Op, operands: Values): Values {
    if (op.name === "call" && !keeps(op)) return interpret(op.body, operands, step);
    if (op.name === "cond") {
      const index = definitions.get(condOperands(operands).index)?.op;
      if (index?.name === "literal") return interpret(branchAt(op.branches, index.value), operands, step);
    }
    const inner = mapSubgraphs(op, simplifyInner);
    return "carries" in inner ? bindHoisting(inner, operands, { emit }, bind) : bind(inner, operands);
  }

  function emit(op: Op, operands: Values): Values {
    const key = `${opKey(op)}(${operands.map(numberOf).join()})`;
    let results = computed.get(key);
    if (!results) computed.set(key, (results = (isNested(op) ? simplifyNested : simplifyPlain)(op, operands)));
    return results;
  }

  const step = ({ op }: { readonly op: Op }, operands: Values): Values => emit(op, operands);
  return buildGraph(graph.inputs, (inputs) => interpret<Value>(graph, inputs, step));
}

/** Gives a simplifier that inlines each call but those that it `keeps`. */
export function simplifier(keeps: Keeps): (graph: Graph) => Graph {
  const simplified = (graph: Graph): Graph => prune(rewrite(prune(graph), keeps, simplifyInner));
  const simplifyInner = perGraph(simplified);
  return simplified;
}

/** For a graph that may yet be differentiated, so every call stays. */
export const simplify = simplifier(() => true);
