/** Reverse mode is forward mode, split into its primal and linear parts, and then transposed. */
import { TraceError } from "../../core/errors.js";
import type { Graph } from "../../core/graph.js";
import { literal } from "../../core/operations.js";
import { repeated } from "../../core/shape.js";
import { inline, type Closure, type Value } from "../../core/trace.js";
import { forwardGraph } from "../forward/rules.js";
import { dense, type Tangent } from "../forward/tangent.js";
import { runsOf } from "../nesting.js";
import { simplify } from "../simplify/simplify.js";
import { Account } from "./account.js";
import { pullBack } from "./rules.js";
import { splitGraph } from "./split.js";

export interface Linearized {
  /** From the closure's inputs to its outputs, and then the residuals. */
  readonly primal: Graph;
  /** From the residuals and then the tangents of the arguments, to the tangent of each output. */
  readonly linear: Graph;
}

export function linearizeGraph({ graph, captured }: Closure): Linearized {
  const [inputs, outputs] = [graph.inputs.length, graph.outputs.length];
  const present = graph.inputs.map((_, i) => i >= captured.length);
  const forward = forwardGraph(simplify(graph), present, repeated(outputs, true)).graph;
  const { known, unknown, unknownOutputs } = splitGraph(
    forward,
    forward.inputs.map((_, i) => i >= inputs),
    forward.outputs.map((_, i) => i >= outputs),
  );
  if (unknownOutputs.slice(0, outputs).includes(true)) {
    throw new TraceError("customJvp: the first result of a rule, the value, must not depend on the tangents");
  }
  return { primal: known, linear: unknown };
}

/** The cotangent of each argument of a linear graph. */
export function transposeLinear(linear: Graph, residuals: readonly Value[], cts: readonly Tangent[]): Value[] {
  const accounts = linear.inputs.slice(residuals.length).map((input) => new Account(input));
  pullBack(linear, [...residuals, ...accounts], cts);
  return accounts.map((account) => dense(account.close(), account.type));
}

/** A closure's outputs, and the gradient of the first, which is a scalar. */
export function gradient(closure: Closure, args: readonly Value[]): [outputs: Value[], gradients: Value[]] {
  const { primal, linear } = linearizeGraph(closure);
  const [outputs, residuals] = runsOf(inline(primal, [...closure.captured, ...args]), closure.graph.outputs.length);
  return [outputs, transposeLinear(linear, residuals, [literal(1, outputs[0].dtype)])];
}
