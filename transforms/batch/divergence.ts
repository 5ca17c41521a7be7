/**
 * Examples that take different courses. All of them run every branch, and a loop runs until the last is done, but only
 * the active ones count: the others keep no loop going, change no array, and add nothing to any derivative.
 */
import { cond, whileLoop } from "../../core/control.js";
import { hasTangent } from "../../core/dtype.js";
import { perGraph, producersOf, type Node, type Variable } from "../../core/graph.js";
import { dynamicVariable } from "../../core/interruption.js";
import { apply, equal, select, zeros } from "../../core/operations.js";
import { condOperands, loopOperands, loopResults } from "../../core/parts.js";
import type { Op } from "../../core/primitive.js";
import type { Value } from "../../core/trace.js";
import { isAnyOf, isSmallUpdate } from "../../core/guard.js";
import { aligned, batched, exampleOf, shared, spread, type Batch, type BatchValue } from "./batched.js";
import { runBatched } from "./rules.js";

type Operands = readonly BatchValue[];

const among = ({ active }: Batch, flags: Value): Value => (active ? apply("and", active, flags) : flags);

const chosen = (flags: Value, a: BatchValue, b: BatchValue | number): BatchValue =>
  batched(select(aligned(batched(flags), exampleOf(a).shape.length), a.value, typeof b === "number" ? b : b.value));

/** Zeros for the inactive examples, where zero times their NaN would otherwise be added to the derivative of others. */
export const masked = (x: BatchValue, { active }: Batch): BatchValue =>
  active && x.isBatched ? chosen(active, x, 0) : x;

/**
 * Whether a strict derivative is being taken around this code. In its products zero does not absorb an inactive
 * example's NaN, so each operation with a slope has to have its operands `masked`, as a contraction always does.
 */
export const underStrict = dynamicVariable(false);

export const needsMasks = ({ name }: Op, { active }: Batch): boolean =>
  active !== undefined && underStrict.get() && ["elementwise", "reduce", "cumulate", "call"].includes(name);

export const maskedFloats = (operands: Operands, batch: Batch): Operands =>
  operands.map((x) => (hasTangent(x.value.dtype) ? masked(batched(spread(x, batch.size)), batch) : x));

/** Work that the examples share is done only if one of them is active. */
export const ifAnyActive = (active: Value, { outputs }: Node, work: () => readonly Value[]): BatchValue[] =>
  cond(isAnyOf(active), [() => outputs.map(zeros), work]).map(shared);

/** The operand that a node's result is, but for a few elements. */
function updatedBy({ op, inputs }: Node, result: number): Variable | undefined {
  if (op.name === "scatter") return isSmallUpdate(inputs) ? inputs[0] : undefined;
  if (op.name === "cond") return inputs[updatedByAll(op, result)];
  if (op.name !== "scan" && op.name !== "while") return undefined;
  return updatesOwnCarry(op)[result] ? loopOperands(op, inputs).carry[result] : undefined;
}

/** For each output, the input that it is but for a few elements, or -1. Inactive examples leave that input as it is. */
const updatedIn = perGraph((graph): number[] => {
  const producers = producersOf(graph);
  return graph.outputs.map((output) => {
    let source: Variable | undefined = output;
    for (let node; source && (node = producers.get(source));) source = updatedBy(node, node.outputs.indexOf(source));
    return source ? graph.inputs.indexOf(source) : -1;
  });
});

function updatedByAll({ branches }: Op<"cond">, result: number): number {
  const [first, ...others] = branches.map((branch) => updatedIn(branch)[result]);
  return others.every((input) => input === first) ? first : -1;
}

function updatesOwnCarry(op: Op<"scan" | "while">): boolean[] {
  const { inputs } = op.body;
  const { carry } = loopOperands(op, inputs);
  return loopResults(op, updatedIn(op.body)).carry.map((input, i) => inputs[input] === carry[i]);
}

/** Each example's carry stays as it is from the moment that its test fails. */
export function divergentWhile(op: Op<"while">, operands: Operands, batch: Batch): Operands {
  const { size } = batch;
  const { consts, carry } = loopOperands(op, operands);
  const isInPlace = updatesOwnCarry(op);
  const tested = (state: Operands, within: Batch): Value[] => [
    among(within, spread(runBatched(op.test, [...consts, ...state], within)[0], size)),
    ...state.map((item) => spread(item, size)),
  ];
  const step = ([active, ...values]: readonly Value[]): Value[] => {
    const state = values.map(batched);
    const next = runBatched(op.body, [...consts, ...state], { ...batch, active });
    return tested(
      next.map((result, i) => (isInPlace[i] ? result : chosen(active, result, state[i]))),
      { ...batch, active },
    );
  };
  const [, ...results] = whileLoop(([active]) => isAnyOf(active), step, tested(carry, batch), op.maxSteps);
  return results.map(batched);
}

/** Which examples take a branch. */
function takers(index: Value, branch: number, count: number): Value {
  if (index.dtype === "bool") return branch === 1 ? index : apply("not", index);
  return equal(apply("minimum", apply("maximum", index, 0), count - 1), branch);
}

/** An operand that every branch only updates goes through one after the other, in place of a choice between copies. */
export function divergentCond(op: Op<"cond">, operands: Operands, batch: Batch): Operands {
  const { args, index } = condOperands(operands);
  const updated = op.branches[0].outputs.map((_, result) => updatedByAll(op, result));
  const resultFor = args.map((_, input) => updated.indexOf(input));
  let results = updated.map((input) => (input < 0 ? undefined : batched(spread(args[input], batch.size))));
  op.branches.forEach((branch, k) => {
    const active = among(batch, takers(index.value, k, op.branches.length));
    const given = args.map((arg, input) => results[resultFor[input]] ?? arg);
    results = runBatched(branch, given, { ...batch, active }).map((result, i) =>
      resultFor[updated[i]] === i ? result : chosen(active, result, results[i] ?? result),
    );
  });
  return results as BatchValue[];
}
