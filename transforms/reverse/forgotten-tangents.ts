/**
 * Finds a forward rule that forgets its tangents, whose result transposition would silently take for zero. A term
 * without a tangent beside one with is let through: it may be zero, or overwritten, in ways that cannot be seen here.
 */
import { TraceError } from "../../core/errors.js";
import { allNodes, type Graph } from "../../core/graph.js";
import type { Op } from "../../core/primitive.js";
import { fixpoint, pruneTo, union, type Mask } from "../../core/prune.js";
import type { ScalarFunction } from "../../core/scalar.js";
import { repeated } from "../../core/shape.js";
import { Tensor } from "../../core/tensor.js";
import { interpret, type Closure, type Value } from "../../core/trace.js";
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

function loopNonzero({ body, consts }: Op<"scan" | "while">, carries: number, operands: Mask): Mask {
  let results: Mask = [];
  const carried = fixpoint(operands.slice(consts, consts + carries), (mask) => {
    results = nonzeroOutputs(body, operands.toSpliced(consts, carries, ...mask));
    return results;
  });
  return [...carried, ...results.slice(carries)];
}

function nonzeroResults(op: Op, operands: Mask): Mask | boolean {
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
      return operands.includes(true, op.saved);
    case "scan":
      return loopNonzero(op, op.carries, operands);
    case "while":
      return loopNonzero(op, operands.length - op.consts, operands);
    case "cond":
      return union(nonzeroOutputs(op.onTrue, operands), nonzeroOutputs(op.onFalse, operands));
    case "checkpoint":
    case "custom":
      return nonzeroOutputs(op.body, operands);
    default:
      return operands.includes(true);
  }
}

/** Which outputs may be other than zero, given which inputs may. */
const nonzeroOutputs = (graph: Graph, inputs: Mask): Mask =>
  interpret(graph, inputs, ({ op, outputs }, operands) => {
    const found = nonzeroResults(op, operands);
    return typeof found === "boolean" ? repeated(outputs.length, found) : found;
  });

/** Whether a rule, which takes the call's operands and then the tangents, gives a nonzero tangent that reads none. */
function forgetsTangents({ body, rule }: Op<"custom">): boolean {
  const [graph, operands] = [rule(), body.inputs.length];
  const nonzero = nonzeroOutputs(
    graph,
    graph.inputs.map((_, i) => i < operands),
  );
  const readsTangent = (output: number): boolean =>
    pruneTo(
      graph,
      graph.outputs.map((_, i) => i === output),
    ).reads.includes(true, operands);
  return nonzero.some((flag, i) => flag && i >= body.outputs.length && !readsTangent(i));
}

/** Throws if such a rule leaves the tangent of one of a closure's first `count` outputs other than zero at zero. */
export function refuseForgottenTangents(
  { graph, captured }: Closure,
  { primal, linear }: Linearized,
  count: number,
): void {
  const customs = allNodes(graph).flatMap(({ op }) => (op.name === "custom" ? [op] : []));
  if (customs.length === 0) return;
  const given = primal.inputs.map((_, i) => i >= captured.length || isSeenNonzero(captured[i]));
  const residuals = nonzeroOutputs(primal, given).slice(graph.outputs.length);
  const tangents = nonzeroOutputs(
    linear,
    linear.inputs.map((_, i) => residuals[i] ?? false),
  );
  const faulty = tangents.slice(0, count).includes(true) && customs.find(forgetsTangents);
  if (!faulty) return;
  throw new TraceError(
    `customJvp: a rule must be linear in its tangents, but that of ${faulty.label} gives a tangent that reads none of them; ` +
      "multiply the slope by the tangent, or give zerosLike for no derivative",
  );
}
