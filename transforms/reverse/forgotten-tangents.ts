/**
 * Finds a forward rule that forgets its tangents, whose result transposition would silently take for zero. A term
 * without a tangent beside one with is let through: it may be zero, or overwritten, in ways that cannot be seen here.
 */
import { analysis } from "../../core/analysis.js";
import { TraceError } from "../../core/errors.js";
import { allNodes, type Graph, type Node } from "../../core/graph.js";
import type { Mask } from "../../core/mask.js";
import { callOperands } from "../../core/parts.js";
import { pruneTo } from "../../core/prune.js";
import type { ScalarFunction } from "../../core/scalar.js";
import { repeated } from "../../core/shape.js";
import { Tensor } from "../../core/tensor.js";
import type { Closure, Value } from "../../core/trace.js";
import type { Linearized } from "./linearize.js";

/** A rule may pad a tangent with zeros of its own, so an array that cannot be read here is taken on trust. */
const isSeenNonzero = (value: Value): boolean =>
  value instanceof Tensor && (value.storage.peek()?.some(Boolean) ?? false);

function elementwiseNonzero(fn: ScalarFunction, [first, ...rest]: Mask): boolean {
  if (fn === "select") return rest.includes(true);
  if (fn === "mul" || fn === "absorb") return first && rest[0];
  if (fn === "add" || fn === "sub") return first || rest[0];
  return fn === "neg" || fn === "div" ? first : true;
}

function isNonzero({ op }: Node, operands: Mask): boolean {
  switch (op.name) {
    case "literal":
      return Boolean(op.value); // NaN marks a derivative that does not exist, and counts as zero.
    case "constant":
      return isSeenNonzero(op.tensor);
    case "iota":
    case "sort":
      return true;
    case "elementwise":
      return elementwiseNonzero(op.fn, operands);
    case "contract":
      return !operands.includes(false);
    case "gather":
      return operands[0];
    case "scatter":
      return operands[0] || operands[1];
    case "adjoint":
      return callOperands(op, operands).args.includes(true);
    default:
      return operands.includes(true);
  }
}

/** Which outputs may be other than zero, given which inputs may. */
const nonzeroOutputs = analysis({ node: isNonzero, isByControl: false }).outputs;

/** Whether a rule, which takes the primals and then the tangents, gives a nonzero tangent that reads none. */
export function forgetsTangents({ graph, captured }: Closure): boolean {
  const [operands, outs] = [(graph.inputs.length + captured.length) / 2, graph.outputs.length / 2];
  const given = graph.inputs.map((_, i) => (captured[i] instanceof Tensor ? isSeenNonzero(captured[i]) : i < operands));
  const readsTangent = (output: number): boolean =>
    pruneTo(
      graph,
      graph.outputs.map((_, i) => i === output),
    ).reads.includes(true, operands);
  return nonzeroOutputs(graph, given).some((flag, i) => flag && i >= outs && !readsTangent(i));
}

/** Throws if such a rule leaves the tangent of one of a graph's first `count` outputs other than zero at zero. */
export function refuseForgottenTangents(graph: Graph, { primal, linear }: Linearized, count: number): void {
  const [label] = allNodes(graph).flatMap(({ op }) => (op.name === "call" && op.forgetsTangents ? op.label : []));
  if (label === undefined) return;
  const residuals = nonzeroOutputs(primal, repeated(primal.inputs.length, true)).slice(graph.outputs.length);
  const tangents = nonzeroOutputs(
    linear,
    linear.inputs.map((_, i) => residuals[i] ?? false),
  );
  if (!tangents.slice(0, count).includes(true)) return;
  throw new TraceError(
    `customJvp: a rule must be linear in its tangents, but that of ${label} gives a tangent that reads none of them; ` +
      "multiply the slope by the tangent, or give zerosLike for no derivative",
  );
}
