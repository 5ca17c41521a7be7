/** Transposes nodes that hold graphs. Running totals go in and come out again, so reads inside can add to them in place. */
import { checkpoint, cond, scan } from "../../core/control.js";
import type { Graph } from "../../core/graph.js";
import { keep, merge, runsOf } from "../../core/mask.js";
import { condOperands, loopOperands, loopResults } from "../../core/parts.js";
import type { Op } from "../../core/primitive.js";
import { inline, type Value } from "../../core/trace.js";
import { dense, isPresent, type Tangent } from "../forward/tangent.js";
import { Account, closed, creditAll, isKnown, isLinear, known, reopened, taken, type Operand } from "./account.js";
import { partialEval } from "./partial-eval.js";
import { pullBack } from "./rules.js";

type Values = readonly Value[];
type Operands = readonly Operand[];
type Tangents = readonly Tangent[];

/** Runs the loop the other way. Its carry is the cotangents of the constants, and of the old carry, all of it linear. */
export function transposeScan(op: Op<"scan">, operands: Operands, cts: Tangents): void {
  const { consts, carry, rows } = loopOperands(op, operands);
  const [types, given] = [loopOperands(op, op.body.inputs), loopResults(op, cts)];
  const [totals, knownRows] = [taken(consts), rows.filter(isKnown)];
  const step = (state: Values, row: Values): Values => {
    const [running, carried] = runsOf(state, totals.length);
    const [saved, rowCts] = runsOf(row, knownRows.length);
    const ofRows = keep(types.rows, rows.map(isLinear)).map((type) => new Account(type));
    const args = [
      ...reopened(consts, running),
      ...types.carry.map((type) => new Account(type)),
      ...merge<Operand>(rows.map(isLinear), ofRows, saved),
    ];
    pullBack(op.body, args, [...carried, ...merge<Tangent>(given.rows.map(isPresent), rowCts, [])], true);
    return closed(args);
  };
  const init = [...totals, ...types.carry.map((type, i) => dense(given.carry[i], type))];
  const stacks = [...knownRows, ...given.rows.filter(isPresent)];
  const results = scan(step, init, stacks, { length: op.length, reverse: !op.reverse });
  creditAll([...consts.filter(isLinear), ...carry, ...rows.filter(isLinear)], results);
}

export function transposeCond(op: Op<"cond">, operands: Operands, cts: Tangents, inLoop: boolean): void {
  const { args, index } = condOperands(operands);
  const totals = args.filter(isLinear).map((account) => account.take());
  const transposed = (branch: Graph) => (): Values => {
    const inner = reopened(args, totals);
    pullBack(branch, inner, cts, inLoop);
    return closed(inner);
  };
  creditAll(args.filter(isLinear), cond(known(op, index), op.branches.map(transposed)));
}

/** Transposes a graph that still computes its own residuals, right where they are needed. */
export function pullBackRecomputing(graph: Graph, args: Operands, cts: Tangents, inLoop: boolean): void {
  const everyOutput = graph.outputs.map(() => true);
  const parts = partialEval(graph, args.map(isLinear), everyOutput);
  pullBack(parts.unknown, [...inline(parts.known, args.filter(isKnown)), ...args.filter(isLinear)], cts, inLoop);
}

export function transposeCheckpoint(op: Op<"checkpoint">, operands: Operands, cts: Tangents, inLoop: boolean): void {
  const totals = operands.filter(isLinear).map((account) => account.take());
  const results = checkpoint(() => {
    const inner = reopened(operands, totals);
    pullBackRecomputing(op.body, inner, cts, inLoop);
    return closed(inner);
  });
  creditAll(operands.filter(isLinear), results);
}
