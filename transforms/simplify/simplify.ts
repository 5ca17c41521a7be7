/** Removes dead and repeated work, folds constants, and moves invariant work out of loops. */
import { pipe } from "fp-ts/lib/function.js";
import type { Graph } from "../../core/graph.js";
import { opKey } from "../../core/graph-text.js";
import { mapSubgraphs, subgraphsOf, type Op } from "../../core/primitive.js";
import { prune } from "../../core/prune.js";
import { bind, buildGraph, interpret, type Value } from "../../core/trace.js";
import { resultTypes } from "../../core/typing.js";
import type { Context, Definition } from "./context.js";
import { bindHoisting } from "./hoist.js";
import { simpler } from "./identities.js";

type Values = readonly Value[];

function rewrite(graph: Graph): Graph {
  const definitions = new Map<Value, Definition>();
  const numbers = new Map<Value, number>();
  const computed = new Map<string, Values>();
  const context: Context = {
    definitionOf: (value) => definitions.get(value),
    emit: (op, ...operands) => emit(op, operands)[0],
  };
  const numberOf = (value: Value): number => numbers.get(value) ?? numbers.set(value, numbers.size).size - 1;

  function emit(op: Op, operands: Values): Values {
    if (subgraphsOf(op).length > 0 || op.name === "constant" || op.name === "adjoint") return bind(op, operands);
    const key = `${opKey(op)}(${operands.map(numberOf).join()})`;
    const known = computed.get(key);
    if (known) return known;
    const replacement = simpler(context, op, operands, resultTypes(op, operands)[0]);
    const results = replacement ? [replacement] : bind(op, operands);
    if (!replacement) definitions.set(results[0], { op, operands });
    computed.set(key, results);
    return results;
  }

  function step({ op }: { readonly op: Op }, operands: Values): Values {
    const decided = op.name === "cond" ? definitions.get(operands[operands.length - 1])?.op : undefined;
    if (decided?.name === "literal") return interpret(subgraphsOf(op)[1 - decided.value], operands, step);
    return bindHoisting(mapSubgraphs(op, simplify), operands, emit);
  }

  return buildGraph(graph.inputs, (inputs) => interpret<Value>(graph, inputs, step));
}

export function simplify(graph: Graph): Graph {
  return pipe(graph, prune, rewrite, prune);
}
