/**
 * When the user's rules are traced. A rule may close over anything, so it is traced as its function is called, and
 * what it reads becomes operands of the call. It may also call that function again. The derivatives that are being
 * taken around a call say how deep that has to go: with none, no rule is traced, and each rule uses up one.
 */
import { TraceError } from "../core/errors.js";
import { allNodes, perGraph, type Graph } from "../core/graph.js";
import { dynamicVariable } from "../core/interruption.js";
import { definitionOf, subgraphsOf, type Op, type Rule } from "../core/primitive.js";
import type { Closure } from "../core/trace.js";
import { withStrictness } from "./forward/tangent.js";

const order = dynamicVariable(0);

/** Runs `trace`, whose graph is then differentiated up to this many times more than its surroundings. */
export const forDerivatives = <T>(count: number, trace: () => T): T => order.during(order.get() + count, trace);

const UNTRACED = (): never => {
  throw new TraceError("a custom rule is needed for a derivative that began after its function was traced");
};

/** A rule's closure, or a function that throws why there is none. A faulty rule matters only if a tangent reaches it. */
export function traceRule(trace: () => Closure): Closure | (() => never) {
  if (order.get() === 0) return UNTRACED;
  try {
    return forDerivatives(-1, trace);
  } catch (error) {
    return () => {
      throw error;
    };
  }
}

function orderOf(op: Op): number {
  const jvp = op.name === "call" ? op.jvp : undefined;
  if (jvp === UNTRACED) return 0;
  const graphs = [...subgraphsOf(op), ...definitionOf(op)];
  return graphs.reduce((least, graph) => Math.min(least, orderIn(graph) + Number(graph === jvp)), Infinity);
}

/** How many times a graph can be differentiated with the rules that it holds. */
const orderIn = perGraph(({ nodes }): number =>
  nodes.reduce((least, { op }) => Math.min(least, orderOf(op)), Infinity),
);

/** Whether a graph that was traced earlier will do here, or its function has to be traced again, with more of its rules. */
export const hasRulesNeeded = (graph: Graph): boolean => order.get() === 0 || orderIn(graph) >= order.get();

/** A rule that closes over nothing, so that it can wait until it is needed. */
export function lazyRule(trace: () => Graph): Rule {
  let graph: Graph | undefined;
  return () => (graph && hasRulesNeeded(graph) ? graph : (graph = withStrictness(false, trace)));
}

/** A rule, rewritten now if it is traced, and otherwise when it is. */
export function mapRule(rule: Rule | undefined, rewrite: (graph: Graph) => Graph): Rule | undefined {
  if (typeof rule === "object") return rewrite(rule);
  return rule && rule !== UNTRACED ? lazyRule(() => rewrite(rule())) : rule;
}

/** Whether a derivative of the graph would go by a rule that is written out, and not by its operations. */
export const hasCustomRules = (graph: Graph): boolean =>
  allNodes(graph).some(({ op }) => op.name === "adjoint" || hasRule(op));

export const hasRule = (op: Op): op is Op<"call"> & { readonly jvp: Rule } =>
  op.name === "call" && op.jvp !== undefined;
