/** Batches nodes that hold graphs. */
import { DEPENDENCE } from "../../core/analysis.js";
import type { Graph } from "../../core/graph.js";
import { maskKey } from "../../core/mask.js";
import type { Mask } from "../../core/mask.js";
import { apply, moveAxis } from "../../core/operations.js";
import { callOperands, condOperands, loopOperands, loopResults, withCarry, type Control } from "../../core/parts.js";
import type { Op } from "../../core/primitive.js";
import { repeated } from "../../core/shape.js";
import { bind, buildGraph, type Value } from "../../core/trace.js";
import { mapRule } from "../custom-rules.js";
import { isAnyOf } from "../../core/guard.js";
import { interpretControl } from "../nesting.js";
import { batched, spread, type Batch, type BatchValue } from "./batched.js";
import { divergentCond, divergentWhile, masked } from "./divergence.js";
import { runBatched } from "./rules.js";

type Operands = readonly BatchValue[];

const flagOf = ({ isBatched }: BatchValue): boolean => isBatched;

const unpack = (values: readonly Value[], flags: Mask): BatchValue[] =>
  values.map((value, i) => ({ value, isBatched: flags[i] }));

/** For examples that all take the same course. */
export function batchControl(op: Control, operands: Operands, batch: Batch): Operands {
  const { size, active } = batch;
  return interpretControl(op, operands, {
    analysis: DEPENDENCE,
    flagOf,
    pack: (items, flags) => items.map((item, i) => (flags[i] ? spread(item, size) : item.value)),
    unpack,
    run: (graph, args) => runBatched(graph, args, batch),
    decide: ({ value }) => (active && op.name === "while" ? apply("and", value, isAnyOf(active)) : value),
  });
}

/** A stack has the rows as its first axis inside a scan, and the batch outside. */
const swapped = (stack: BatchValue): BatchValue => (stack.isBatched ? batched(moveAxis(stack.value, 0, 1)) : stack);

export function batchScan(op: Op<"scan">, operands: Operands, batch: Batch): Operands {
  const { consts, carry, rows } = loopOperands(op, operands);
  const results = loopResults(op, batchControl(op, [...consts, ...carry, ...rows.map(swapped)], batch));
  return [...results.carry, ...results.rows.map(swapped)];
}

export function batchWhile(op: Op<"while">, operands: Operands, batch: Batch): Operands {
  const flags = operands.map(flagOf);
  const [diverges] = DEPENDENCE.outputs(op.test, withCarry(op, flags, DEPENDENCE.results(op, flags)));
  return (diverges ? divergentWhile : batchControl)(op, operands, batch);
}

export function batchCond(op: Op<"cond">, operands: Operands, batch: Batch): Operands {
  return (condOperands(operands).index.isBatched ? divergentCond : batchControl)(op, operands, batch);
}

/** A graph over a batch, with every output batched. If the batch has active examples, their flags are its first input. */
function batchGraph(graph: Graph, flags: Mask, { size, active }: Batch): Graph {
  const types = graph.inputs.map(({ shape, dtype }, i) => ({ shape: flags[i] ? [size, ...shape] : shape, dtype }));
  return buildGraph([...(active ? [active] : []), ...types], (inputs) => {
    const args = unpack(inputs.slice(active ? 1 : 0), flags);
    return runBatched(graph, args, { size, active: active && inputs[0] }).map((result) => spread(result, size));
  });
}

/** The operands of a node with batched graphs, of which `consts` are not arguments. */
function bindBatched(op: Op<"call" | "adjoint">, operands: Operands, { active }: Batch): Operands {
  const leading = active ? [active] : [];
  const values = [...leading, ...operands.map(({ value }) => value)];
  return bind({ ...op, consts: op.consts + leading.length }, values).map(batched);
}

/** The cotangents that a transpose gives are batched, so the arguments must be. */
function withBatchedArgs(op: Op<"call" | "adjoint">, operands: Operands, { size }: Batch): BatchValue[] {
  const { consts, args } = callOperands(op, operands);
  return [...consts, ...args.map((arg) => batched(spread(arg, size)))];
}

const batchTranspose = (op: Op<"call" | "adjoint">, graph: Graph, flags: Mask, batch: Batch): Graph =>
  batchGraph(graph, [...callOperands(op, flags).consts, ...repeated(graph.inputs.length - op.consts, true)], batch);

/** Every result is batched, since a rule that is not traced yet may spread the batch further than the body does. */
export function batchCall(op: Op<"call">, given: Operands, batch: Batch): Operands {
  const again = batch.active ? undefined : op.claimable?.again;
  if (again) return again(given.map((operand) => spread(operand, batch.size))).map(batched);
  const operands = op.transpose ? withBatchedArgs(op, given, batch) : given;
  const flags = operands.map(flagOf);
  const rules = {
    jvp: mapRule(op.jvp, (graph) => batchGraph(graph, [...flags, ...callOperands(op, flags).args], batch)),
    transpose: mapRule(op.transpose, (graph) => batchTranspose(op, graph, flags, batch)),
  };
  const identity = op.identity && `vmap(${op.identity}, ${batch.size}, ${maskKey(flags)}, ${Boolean(batch.active)})`;
  const body = batchGraph(op.body, flags, batch);
  return bindBatched({ ...op, ...rules, body, identity, claimable: undefined }, operands, batch);
}

export function batchAdjoint(op: Op<"adjoint">, given: Operands, batch: Batch): Operands {
  const { consts, args } = callOperands(op, withBatchedArgs(op, given, batch));
  const transpose = batchTranspose(op, op.transpose, consts.map(flagOf), batch);
  return bindBatched({ ...op, transpose }, [...consts, ...args.map((tangent) => masked(tangent, batch))], batch);
}
