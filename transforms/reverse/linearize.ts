/** Reverse mode is forward mode, split into its primal and linear parts, and then transposed. */
import { hasTangent } from "../../core/dtype.js";
import { TraceError } from "../../core/errors.js";
import type { Graph } from "../../core/graph.js";
import { keep, runsOf } from "../../core/mask.js";
import { literal } from "../../core/operations.js";
import { prune, pruneTo, withInputs, withOutputs } from "../../core/prune.js";
import { repeated } from "../../core/shape.js";
import { buildGraph, inline, type Closure, type Value } from "../../core/trace.js";
import { differentiable, forwardGraph } from "../forward/rules.js";
import { Account, closed } from "./account.js";
import { withFlatChains } from "./chains.js";
import { refuseForgottenTangents } from "./forgotten-tangents.js";
import { partialEval } from "./partial-eval.js";
import { pullBack } from "./rules.js";

export interface Linearized {
  /** From the closure's inputs to its outputs, and then the residuals. */
  readonly primal: Graph;
  /** From the residuals and then the tangents of the arguments, to the tangent of each output. */
  readonly linear: Graph;
}

export function linearizeGraph({ graph, captured }: Closure): Linearized {
  const [inputs, outputs] = [graph.inputs.length, graph.outputs.length];
  const present = graph.inputs.map((_, i) => i >= captured.length);
  const forward = forwardGraph(withFlatChains(differentiable(graph)), present);
  const { known, unknown, unknownOutputs } = partialEval(
    forward,
    forward.inputs.map((_, i) => i >= inputs),
    forward.outputs.map((_, i) => i >= outputs),
  );
  if (unknownOutputs.slice(0, outputs).includes(true)) {
    throw new TraceError("customJvp: the first result of a rule, the value, must not depend on the tangents");
  }
  return { primal: known, linear: unknown };
}

export interface Reversed {
  /** From the closure's inputs to its outputs, and then the residuals that `backward` reads. */
  readonly primal: Graph;
  /** From those residuals and then the cotangents, to the cotangent of each argument. */
  readonly backward: Graph;
}

/** Adds the transpose of a linear map to the open trace, and gives the cotangent of each argument. */
function transposed(linear: Graph, residuals: readonly Value[], cts: readonly Value[]): Value[] {
  const accounts = linear.inputs.slice(residuals.length).map((input) => new Account(input));
  pullBack(
    linear,
    [...residuals, ...accounts],
    cts.map((ct) => (hasTangent(ct.dtype) ? ct : undefined)),
  );
  return closed(accounts);
}

/** Reverse mode, for cotangents of a closure's first `count` outputs. */
export function reverseGraph(closure: Closure, count: number): Reversed {
  const linearized = linearizeGraph(closure);
  const { primal, linear } = linearized;
  const [outputs, residuals] = runsOf(primal.outputs, closure.graph.outputs.length);
  const backward = buildGraph([...residuals, ...outputs.slice(0, count)], (inputs) =>
    transposed(linear, inputs.slice(0, residuals.length), inputs.slice(residuals.length)),
  );
  refuseForgottenTangents(closure.graph, linearized, count);

  // Zero tangents may be among the residuals. No transpose reads them, and behind a `customVjp` they cannot be computed.
  const { graph, reads } = pruneTo(backward, repeated(backward.outputs.length, true));
  const [saved, cts] = runsOf(graph.inputs, residuals.length);
  return {
    primal: prune(withOutputs(primal, [...outputs, ...keep(residuals, reads)])),
    backward: withInputs(graph, [...keep(saved, reads), ...cts]),
  };
}

/** A closure's outputs, and the gradient of the first, which is a scalar. Residuals that go unread are left to be pruned. */
export function gradient(closure: Closure, args: readonly Value[]): [outputs: Value[], gradients: Value[]] {
  const linearized = linearizeGraph(closure);
  const { primal, linear } = linearized;
  const [outputs, residuals] = runsOf(inline(primal, [...closure.captured, ...args]), closure.graph.outputs.length);
  const gradients = transposed(linear, residuals, [literal(1, outputs[0].dtype)]);
  refuseForgottenTangents(closure.graph, linearized, 1);
  return [outputs, gradients];
}
