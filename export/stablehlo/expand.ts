/** Rewrites what StableHLO lacks, or leaves open, into primitives that it has. */
import { smallPower, withoutEmpties } from "../../compiler/lower/expand.js";
import { scanByWhile } from "../../core/control.js";
import type { Graph } from "../../core/graph.js";
import { jointShape } from "../../core/operations.js";
import { loopOperands, loopResults } from "../../core/parts.js";
import { mapSubgraphs } from "../../core/primitive.js";
import { prune } from "../../core/prune.js";
import { sizeOf } from "../../core/shape.js";
import { bind, buildGraph, interpret, type Value } from "../../core/trace.js";
import { guardedScatter } from "../../core/guard.js";
import { lastWrites } from "../../transforms/reverse/last-writes.js";

type Values = readonly Value[];

function run(graph: Graph, args: Values): Value[] {
  const literals = new Map<Value, number>();
  return interpret(graph, args, ({ op, outputs }, operands) => {
    const settled = op.name === "effect" ? undefined : withoutEmpties(op, operands, outputs);
    if (settled) return settled;
    if (op.name === "scan") {
      const { consts, carry, rows } = loopOperands(op, operands);
      const step = (state: Values, row: Values): Values => run(op.body, [...consts, ...state, ...row]);
      return scanByWhile(step, carry, rows, op, loopResults(op, outputs).rows);
    }
    const [x, , ...indices] = operands;
    if (op.name === "scatter" && op.combine === "set" && !op.unique && sizeOf(jointShape("scatter", indices)) > 1)
      return [guardedScatter(op, operands, lastWrites(indices, x.shape.slice(0, indices.length), op))];
    const power = op.name === "elementwise" && op.fn === "pow" && smallPower(x, literals.get(operands[1]) ?? NaN);
    const results = power ? [power] : bind(op.name === "call" ? op : mapSubgraphs(op, expanded), operands);
    if (op.name === "literal") literals.set(results[0], op.value);
    return results;
  });
}

export const expanded = (graph: Graph): Graph => prune(buildGraph(graph.inputs, (inputs) => run(graph, inputs)));
