/** Transposes nodes that hold graphs. Running totals go in and come out again, so reads inside can add to them in place. */
import type { Graph } from "../../core/graph.js";
import type { Op } from "../../core/primitive.js";
import { drop, keep, merge } from "../../core/prune.js";
import { bind, buildGraph, inline, type Value } from "../../core/trace.js";
import { dense, isPresent, type Tangent } from "../forward/tangent.js";
import { runsOf } from "../nesting.js";
import { Account, isKnown, isLinear, typeOf, type Operand } from "./account.js";
import { pullBack } from "./rules.js";
import { splitGraph } from "./split.js";

type Operands = readonly Operand[];
type Tangents = readonly Tangent[];

function accountsFor(types: readonly Account["type"][], totals: Tangents = []): Account[] {
  return types.map((type, i) => {
    const account = new Account(type);
    account.add(totals[i]);
    return account;
  });
}

function closed(accounts: readonly Account[]): Value[] {
  return accounts.map((account) => dense(account.close(), account.type));
}

/** Runs the loop the other way. Its carry is the cotangents of the constants, and of the old carry, all of it linear. */
export function transposeScan(op: Op<"scan">, operands: Operands, cts: Tangents): void {
  const [consts, init, xs] = runsOf(operands, op.consts, op.carries);
  const [constTypes, carryTypes, rowTypes] = runsOf(op.body.inputs, op.consts, op.carries);
  const [carryCts, yCts] = runsOf(cts, op.carries);
  const [linearConsts, linearXs, presentYs] = [consts.map(isLinear), xs.map(isLinear), yCts.map(isPresent)];
  const types = [
    drop(constTypes, linearConsts),
    keep(constTypes, linearConsts),
    carryTypes,
    drop(rowTypes, linearXs),
    keep(op.body.outputs.slice(op.carries), presentYs),
  ];
  const body = buildGraph(types.flat(), (inputs) => {
    const [known, totals, carried, knownRows, rowCts] = runsOf(inputs, ...types.map(({ length }) => length));
    const [ofConsts, ofCarry, ofRows] = [
      accountsFor(totals, totals),
      accountsFor(carryTypes),
      accountsFor(keep(rowTypes, linearXs)),
    ];
    const args = [
      ...merge<Operand>(linearConsts, ofConsts, known),
      ...ofCarry,
      ...merge<Operand>(linearXs, ofRows, knownRows),
    ];
    pullBack(op.body, args, [...carried, ...merge<Tangent>(presentYs, rowCts, [])], true);
    return closed([...ofConsts, ...ofCarry, ...ofRows]);
  });
  const totals = consts.filter(isLinear).map((account) => dense(account.take(), account.type));
  const results = bind(
    { ...op, body, consts: types[0].length, carries: totals.length + op.carries, reverse: !op.reverse },
    [
      ...consts.filter(isKnown),
      ...totals,
      ...carryTypes.map((type, i) => dense(carryCts[i], type)),
      ...xs.filter(isKnown),
      ...yCts.filter(isPresent),
    ],
  );
  [...consts.filter(isLinear), ...init, ...xs.filter(isLinear)].forEach(
    (operand, i) => isLinear(operand) && operand.add(results[i]),
  );
}

type Transposer = (graph: Graph, args: Operands, cts: Tangents) => void;

/** Transposes a node that runs one of its graphs once. `rebind` gets the operands, and the transpose of each graph. */
function transposeCall(
  operands: Operands,
  cts: Tangents,
  transposer: Transposer,
  rebind: (values: readonly Value[], transposed: (graph: Graph) => Graph) => readonly Value[],
): void {
  const accounts = operands.filter(isLinear);
  const totals = accounts.map((account) => account.take());
  const groups = [operands.filter(isKnown), totals.filter(isPresent), cts.filter(isPresent)];
  const transposed = (graph: Graph): Graph =>
    buildGraph(groups.flat(), (inputs) => {
      const [known, started, given] = runsOf(inputs, groups[0].length, groups[1].length);
      const inner = accountsFor(accounts.map(typeOf), merge<Tangent>(totals.map(isPresent), started, []));
      transposer(
        graph,
        merge<Operand>(operands.map(isLinear), inner, known),
        merge<Tangent>(cts.map(isPresent), given, []),
      );
      return closed(inner);
    });
  rebind(groups.flat(), transposed).forEach((total, i) => accounts[i].add(total));
}

export function transposeCond(op: Op<"cond">, operands: Operands, cts: Tangents, inLoop: boolean): void {
  transposeCall(
    operands.slice(0, -1),
    cts,
    (branch, args, given) => pullBack(branch, args, given, inLoop),
    (values, transposed) =>
      bind({ ...op, onTrue: transposed(op.onTrue), onFalse: transposed(op.onFalse) }, [
        ...values,
        ...operands.slice(-1).filter(isKnown),
      ]),
  );
}

/** Computes the residuals again, right where they are needed. */
export function transposeCheckpoint(op: Op<"checkpoint">, operands: Operands, cts: Tangents, inLoop: boolean): void {
  const recompute: Transposer = (body, args, given) => {
    const { known, unknown } = splitGraph(
      body,
      args.map(isLinear),
      body.outputs.map(() => true),
    );
    pullBack(unknown, [...inline(known, args.filter(isKnown)), ...args.filter(isLinear)], given, inLoop);
  };
  transposeCall(operands, cts, recompute, (values, transposed) => bind({ ...op, body: transposed(op.body) }, values));
}
