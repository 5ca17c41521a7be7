/** Forward mode through nodes that hold graphs: one node of the same kind carries the tangents beside the values. */
import { isFloat } from "../../core/dtype.js";
import { Variable } from "../../core/graph.js";
import type { Op } from "../../core/primitive.js";
import { countOf, fixpoint, keep, merge, union, type Mask } from "../../core/prune.js";
import { bind, inline, type Value } from "../../core/trace.js";
import { rearranged, runsOf } from "../nesting.js";
import { forwardGraph, pushForward, type ForwardGraph } from "./rules.js";
import { dense, isPresent, plus, type Duals, type Tangent } from "./tangent.js";

type Values = readonly Value[];
type Tangents = readonly Tangent[];

/** The values, and then the tangents that `present` calls for. */
function packed(values: Values, tangents: Tangents, present: Mask): Value[] {
  return [...values, ...values.flatMap((value, i) => (present[i] ? [dense(tangents[i], value)] : []))];
}

function unpacked(results: Values, present: Mask): Duals {
  return [results.slice(0, present.length), merge<Tangent>(present, results.slice(present.length), [])];
}

/** Reorders a packed list so that each run of values is followed by its own tangents. */
function byRuns<T>(items: readonly T[], present: Mask, ...lengths: readonly number[]): T[] {
  const tangents = runsOf(items.slice(present.length), ...runsOf(present, ...lengths).map(countOf));
  return runsOf(items.slice(0, present.length), ...lengths).flatMap((run, i) => [...run, ...tangents[i]]);
}

/** A loop's body in forward mode, with a tangent for each carry that ever gets one, and which operands then have one. */
function forwardBody(
  { body, consts }: Op<"scan" | "while">,
  carries: number,
  tangents: Tangents,
): [ForwardGraph, Mask] {
  const given = tangents.map(isPresent);
  let forward!: ForwardGraph;
  const carried = fixpoint(given.slice(consts, consts + carries), (mask) => {
    forward = forwardGraph(body, given.toSpliced(consts, carries, ...mask), mask);
    return forward.present;
  });
  return [forward, given.toSpliced(consts, carries, ...carried)];
}

export function forwardScan(op: Op<"scan">, primals: Values, tangents: Tangents): Duals {
  const [{ graph, present }, given] = forwardBody(op, op.carries, tangents);
  const [constTangents, carryTangents] = runsOf(given, op.consts, op.carries).map(countOf);
  const body = rearranged(
    graph,
    (inputs) => byRuns(inputs, given, op.consts, op.carries),
    (outputs) => byRuns(outputs, present, op.carries),
  );
  const results = bind(
    { ...op, body, consts: op.consts + constTangents, carries: op.carries + carryTangents },
    byRuns(packed(primals, tangents, given), given, op.consts, op.carries),
  );
  const [carry, tCarry, ys, tYs] = runsOf(results, op.carries, carryTangents, present.length - op.carries);
  return unpacked([...carry, ...ys, ...tCarry, ...tYs], present);
}

export function forwardWhile(op: Op<"while">, primals: Values, tangents: Tangents): Duals {
  const [{ graph, present }, given] = forwardBody(op, primals.length - op.consts, tangents);
  const order = <T>(items: readonly T[]): T[] => byRuns(items, given, op.consts);
  const test = rearranged(op.test, (inputs) =>
    order([...inputs, ...keep(inputs, given).map((input) => new Variable(input))]),
  );
  const consts = op.consts + countOf(given.slice(0, op.consts));
  return unpacked(
    bind({ ...op, test, body: rearranged(graph, order), consts }, order(packed(primals, tangents, given))),
    present,
  );
}

export function forwardCond(op: Op<"cond">, primals: Values, tangents: Tangents): Duals {
  const given = tangents.slice(0, -1).map(isPresent);
  const first = forwardGraph(op.onTrue, given);
  const onFalse = forwardGraph(op.onFalse, given, first.present);
  const present = union(first.present, onFalse.present);
  const onTrue = countOf(present) === countOf(first.present) ? first : forwardGraph(op.onTrue, given, present);
  const operands = [...packed(primals.slice(0, -1), tangents, given), ...primals.slice(-1)];
  return unpacked(bind({ ...op, onTrue: onTrue.graph, onFalse: onFalse.graph }, operands), present);
}

export function forwardCheckpoint(op: Op<"checkpoint">, primals: Values, tangents: Tangents): Duals {
  const given = tangents.map(isPresent);
  const { graph, present } = forwardGraph(op.body, given);
  return unpacked(bind({ ...op, body: graph }, packed(primals, tangents, given)), present);
}

/** The rule speaks for the arguments. Values that the function closed over get the derivative of its body. */
export function forwardCustom(op: Op<"custom">, primals: Values, tangents: Tangents): Duals {
  const [ofConsts, ofArgs] = runsOf(tangents, op.consts);
  const byRule = (): Value[] =>
    inline(op.rule(), [...primals, ...primals.slice(op.consts).map((arg, i) => dense(ofArgs[i], arg))]);
  const [outs, ruled] = runsOf(ofArgs.some(isPresent) ? byRule() : bind(op, primals), op.body.outputs.length);
  const closedOver = ofConsts.some(isPresent) ? pushForward(op.body, primals, ofConsts)[1] : [];
  return [outs, outs.map(({ dtype }, i) => (isFloat(dtype) ? plus(ruled[i], closedOver[i]) : undefined))];
}
