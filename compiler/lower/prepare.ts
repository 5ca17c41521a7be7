/** Leaves only what the target's kernels compute. */
import type { Graph, Node } from "../../core/graph.js";
import { concatenate, reshape, stopGradient } from "../../core/operations.js";
import { condOperands, withCarry } from "../../core/parts.js";
import { mapSubgraphs, type Op } from "../../core/primitive.js";
import { repeated, sizeOf } from "../../core/shape.js";
import { bind, buildGraph, interpret, type Value } from "../../core/trace.js";
import { boundsAfter, isWithin, type Bounds } from "./bounds.js";
import { bisected, concatenateByGather, padByGather, thinContraction, smallPower, withoutEmpties } from "./expand.js";
import type { Target } from "./plan.js";

export type Limits = Omit<Target, "needsHost">;

export function expandFor(graph: Graph, target: Limits, given: readonly Bounds[] = []): Graph {
  const literals = new Map<Value, number>();
  const bounds = new Map<Value, Bounds>();

  /** The operation, with what the bounds of its operands prove. */
  const informed = (op: Op, operands: readonly Value[]): Op => {
    const known = operands.map((operand) => bounds.get(operand));
    if (op.name === "gather" || op.name === "scatter") {
      const indices = known.slice(op.name === "gather" ? 1 : 2);
      return {
        ...op,
        inBounds: op.inBounds || indices.every((index, axis) => isWithin(index, operands[0].shape[axis])),
      };
    }
    const invariant = "carries" in op ? withCarry(op, known, repeated(op.carries, undefined)) : known;
    const within = op.name === "cond" ? target : { ...target, isolatesSums: false };
    return mapSubgraphs(op, (inner) => expandFor(inner, within, invariant));
  };

  const cheaper = ({ op, outputs }: Node, operands: readonly Value[]): Value | undefined => {
    if (op.name === "stopGradient") return operands[0];
    if (op.name === "reduce" && op.axes.every((axis) => operands[0].shape[axis] === 1))
      return reshape(operands[0], outputs[0].shape);
    if (op.name === "contract") return thinContraction(op, operands);
    if (op.name === "pad" && !target.writesInPlace) return padByGather(op, operands);
    if (op.name === "concatenate") {
      const parts = operands.filter(({ shape }) => sizeOf(shape) > 0);
      return (target.writesInPlace ? concatenate : concatenateByGather)(parts, op.axis);
    }
    if (op.name === "elementwise" && op.fn === "pow") return smallPower(operands[0], literals.get(operands[1]) ?? NaN);
    return undefined;
  };

  const rewrite = (node: Node, operands: readonly Value[]): readonly Value[] => {
    const { op } = node;
    if (op.name === "checkpoint" || op.name === "call") return interpret(op.body, operands, rewrite);
    if (op.name === "cond" && condOperands(operands).index.dtype !== "bool") {
      return interpret(
        buildGraph(operands, (inputs) => bisected(op, inputs)),
        operands,
        rewrite,
      );
    }
    const settled = withoutEmpties(op, operands, node.outputs);
    if (settled) return settled;
    if (target.isolatesSums && (op.name === "reduce" || op.name === "contract")) {
      // Nothing fuses across a `stopGradient`.
      const stored = operands.map(stopGradient);
      return [stopGradient(cheaper(node, stored) ?? bind(op, stored)[0])];
    }
    const replacement = cheaper(node, operands);
    if (replacement) return [replacement];
    const results = bind(informed(op, operands), operands);
    if (results[0].dtype === "int32")
      bounds.set(
        results[0],
        boundsAfter(
          op,
          operands.map((operand) => bounds.get(operand)),
        ),
      );
    if (op.name === "literal") literals.set(results[0], op.value);
    return results;
  };

  return buildGraph(graph.inputs, (inputs) => {
    inputs.forEach((input, i) => bounds.set(input, given[i]));
    return interpret<Value>(graph, inputs, rewrite);
  });
}
