/**
 * An `effect` gives a token that is always true, and the values that it stands guard over are selected by that token.
 * So it runs when they are computed and not otherwise, and their tangents and cotangents depend on it as they do.
 */
import { rebind } from "./control.js";
import { searchFor, type Graph } from "./graph.js";
import { literal, select } from "./operations.js";
import type { Op } from "./primitive.js";
import { bind, buildGraph, interpret, type Value } from "./trace.js";

type Values = readonly Value[];

export const isEffectful = searchFor(({ name }) => name === "effect");

export const hasEffects = ({ nodes }: Graph): boolean => nodes.some(({ op }) => isEffectful(op));

export const after = (token: Value, values: Values): Value[] => values.map((value) => select(token, value, 0));

/** The same values, for which `others` must be computed too. An assertion that never fails does that. */
export const alongWith = (others: Values, values: Values): Value[] =>
  after(bind({ name: "effect", action: "assert", text: [""] }, [literal(0, "bool"), ...others])[0], values);

/** Binds an operation with `replace` in the place of each effect, at any depth. */
export function bindReplacingEffects(
  op: Op,
  operands: Values,
  replace: (op: Op<"effect">, operands: Values) => Values,
): Values {
  if (op.name === "effect") return replace(op, operands);
  if (!isEffectful(op)) return bind(op, operands);
  return rebind(op, operands, (graph, inputs) =>
    interpret(graph, inputs, (node, values) => bindReplacingEffects(node.op, values, replace)),
  );
}

/** The graph without its effects, for work that is done a second time. */
export function silenced(graph: Graph): Graph {
  if (!hasEffects(graph)) return graph;
  return buildGraph(graph.inputs, (inputs) =>
    interpret<Value>(graph, inputs, ({ op }, operands) =>
      bindReplacingEffects(op, operands, () => [literal(1, "bool")]),
    ),
  );
}
