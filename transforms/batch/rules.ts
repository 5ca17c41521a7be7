/** Batching: a rule for each primitive over a batch of operands. A batched value has the batch as its first axis. */
import { isNested } from "../../core/analysis.js";
import { bindReplacingEffects } from "../../core/effects.js";
import type { Graph } from "../../core/graph.js";
import { apply, broadcast, full, iota, pad, select } from "../../core/operations.js";
import { inBatchOf } from "../../core/origin.js";
import type { Op, PrimitiveName, Window } from "../../core/primitive.js";
import { bind, interpret, type Value } from "../../core/trace.js";
import { guardedScatter, isSmallUpdate } from "../../core/guard.js";
import { ifAnyActive, masked, maskedFloats, needsMasks } from "./divergence.js";
import { batchAdjoint, batchCall, batchCond, batchControl, batchScan, batchWhile } from "./control.js";
import { aligned, batched, exampleOf, shared, spread, type Batch, type BatchValue } from "./batched.js";

type Operands = readonly BatchValue[];

/** At least one operand is batched. */
type Rule<N extends PrimitiveName> = (op: Op<N>, operands: Operands, batch: Batch) => Operands;

/** A rule that batches every operand, and shifts the parameters by an axis. */
const shifting =
  <O extends Op>(shift: (op: O, size: number) => Op) =>
  (op: O, operands: Operands, { size }: Batch): Operands =>
    bind(
      shift(op, size),
      operands.map((operand) => spread(operand, size)),
    ).map(batched);

const unchanged = shifting((op) => op);
const next = (axis: number): number => axis + 1;
const widened = ({ starts, steps }: Window): Window => ({ starts: [0, ...starts], steps: [1, ...steps] });
const rankOf = (operands: Operands): number =>
  Math.max(0, ...operands.map((operand) => exampleOf(operand).shape.length));

/** Indices whose joint shape leads with the batch. If the array is batched, the first one walks its batch axis. */
function batchIndices(indices: Operands, size: number, walksBatch: boolean): Value[] {
  const rank = rankOf(indices);
  return [...(walksBatch ? [iota(size, rank)] : []), ...indices.map((index) => aligned(index, rank))];
}

export const BATCH_RULES: { [N in PrimitiveName]: Rule<N> } = {
  literal: unchanged,
  constant: unchanged,
  iota: unchanged,
  convert: unchanged,
  stopGradient: unchanged,
  sort: unchanged,
  elementwise: (op, operands) =>
    bind(
      op,
      operands.map((operand) => aligned(operand, rankOf(operands))),
    ).map(batched),
  broadcast: ({ shape }, [x], { size }) => [batched(broadcast(aligned(x, shape.length), [size, ...shape]))],
  reshape: shifting((op, size) => ({ ...op, shape: [size, ...op.shape] })),
  transpose: shifting((op) => ({ ...op, axes: [0, ...op.axes.map(next)] })),
  slice: shifting((op, size) => ({ ...op, ...widened(op), shape: [size, ...op.shape] })),
  concatenate: shifting((op) => ({ ...op, axis: next(op.axis) })),
  reduce: shifting((op) => ({ ...op, axes: op.axes.map(next) })),
  cumulate: shifting((op) => ({ ...op, axis: next(op.axis) })),
  pad: (op, [x, fill], { size }) => {
    const padded = pad(spread(x, size), fill.isBatched ? 0 : fill.value, widened(op), [size, ...op.shape]);
    if (!fill.isBatched) return [batched(padded)];
    const inside = pad(full({ shape: exampleOf(x).shape, dtype: "bool" }, 1), 0, op, op.shape);
    return [batched(select(inside, padded, aligned(fill, op.shape.length)))];
  },
  gather: (op, [x, ...indices], { size }) =>
    bind({ ...op, unique: op.unique && x.isBatched }, [x.value, ...batchIndices(indices, size, x.isBatched)]).map(
      batched,
    ),
  scatter: (op, operands, { size, active }) => {
    const [x, update, ...indices] = operands;
    const values = [spread(x, size), spread(update, size), ...batchIndices(indices, size, true)];
    if (!active || !isSmallUpdate(operands.map(exampleOf))) return bind(op, values).map(batched);
    return [batched(guardedScatter(op, values, aligned(batched(active), rankOf(indices)), 1))];
  },
  contract: (op, operands, batch) => {
    const [a, b] = operands.map((operand) => masked(operand, batch));
    const label = Math.max(-1, ...op.left, ...op.right) + 1;
    const labels = (own: readonly number[], { isBatched }: BatchValue): readonly number[] =>
      isBatched ? [label, ...own] : own;
    return bind({ ...op, left: labels(op.left, a), right: labels(op.right, b), out: [label, ...op.out] }, [
      a.value,
      b.value,
    ]).map(batched);
  },
  effect: (op, operands, { size, active }) => {
    const [fires, ...values] = operands.map((operand) => spread(operand, size));
    const where = active ? apply("and", fires, aligned(batched(active), fires.shape.length - 1)) : fires;
    return bind(op, [where, ...values]).map(shared);
  },
  scan: batchScan,
  while: batchWhile,
  cond: batchCond,
  checkpoint: batchControl,
  call: batchCall,
  adjoint: batchAdjoint,
};

const applyRule = <N extends PrimitiveName>(op: Op<N>, operands: Operands, batch: Batch): Operands =>
  BATCH_RULES[op.name](op, operands, batch);

const bindShared = (op: Op, operands: readonly Value[], { isFirst }: Batch): readonly Value[] =>
  isFirst
    ? bindReplacingEffects(op, operands, (effect, [fires, ...rest]) =>
        bind(effect, [apply("and", fires, isFirst), ...rest]),
      )
    : bind(op, operands);

/** Adds a graph's operations, over a batch, to the open trace. What no batched value reaches is computed once. */
export function runBatched(graph: Graph, args: Operands, batch: Batch): BatchValue[] {
  return interpret(graph, args, (node, operands) => {
    const { op } = node;
    const isMasked = needsMasks(op, batch);
    if (operands.some(({ isBatched }) => isBatched))
      return inBatchOf(batch.size, () => applyRule(op, isMasked ? maskedFloats(operands, batch) : operands, batch));
    const work = (): readonly Value[] =>
      bindShared(
        op,
        operands.map(({ value }) => value),
        batch,
      );
    const mayDoHarm = isNested(op) || op.name === "contract" || op.name === "adjoint" || op.name === "effect";
    return batch.active && (mayDoHarm || isMasked) ? ifAnyActive(batch.active, node, work) : work().map(shared);
  });
}
