/** Batches nodes that hold graphs. */
import { once } from "../../core/cache.js";
import { apply, convert, less, moveAxis, reduce, select } from "../../core/operations.js";
import type { Op } from "../../core/primitive.js";
import { fixpoint, union, type Mask } from "../../core/prune.js";
import { repeated } from "../../core/shape.js";
import { bind, buildGraph, type Value } from "../../core/trace.js";
import { guarded, updateOf } from "./guard.js";
import { aligned, batched, exampleOf, spread, type Lanes } from "./lanes.js";
import { batchGraph, runBatched, type BatchedGraph } from "./rules.js";

type Operands = readonly Lanes[];

function maskOf(operands: Operands): boolean[] {
  return operands.map(({ isBatched }) => isBatched);
}

/** The operands' values, with a batch axis wherever `mask` asks for one. */
function valuesOf(operands: Operands, size: number, mask: Mask = []): Value[] {
  return operands.map((operand, i) => (mask[i] ? spread(operand, size) : operand.value));
}

function lanesOf(values: readonly Value[], mask: Mask): Lanes[] {
  return values.map((value, i) => ({ value, isBatched: mask[i] }));
}

function choose(predicate: Value, a: Lanes, b: Lanes): Value {
  return select(aligned(batched(predicate), exampleOf(a).shape.length), a.value, b.value);
}

/** A loop's body with each carry batched that ever becomes so, and which operands then are. */
function batchBody(
  { body, consts }: Op<"scan" | "while">,
  carries: number,
  given: Mask,
  size: number,
): [BatchedGraph, Mask] {
  let result!: BatchedGraph;
  const carried = fixpoint(given.slice(consts, consts + carries), (mask) => {
    result = batchGraph(body, size, given.toSpliced(consts, carries, ...mask), mask);
    return result.batchedOutputs;
  });
  return [result, given.toSpliced(consts, carries, ...carried)];
}

export function batchScan(op: Op<"scan">, operands: Operands, size: number): Operands {
  const [{ graph, batchedOutputs }, mask] = batchBody(op, op.carries, maskOf(operands), size);
  const swapped = (values: readonly Value[], flags: Mask, from: number): Value[] =>
    values.map((value, i) => (i >= from && flags[i] ? moveAxis(value, 0, 1) : value));
  const results = bind({ ...op, body: graph }, swapped(valuesOf(operands, size, mask), mask, op.consts + op.carries));
  return lanesOf(swapped(results, batchedOutputs, op.carries), batchedOutputs);
}

/** Runs until every example is done, and holds each one's carry from the moment that it is. */
function batchUnevenWhile(op: Op<"while">, operands: Operands, size: number): Operands {
  const mask = operands.map(({ isBatched }, i) => isBatched || i >= op.consts);
  const values = valuesOf(operands, size, mask);
  const isActive = (inputs: readonly Value[]): Value =>
    spread(runBatched(op.test, lanesOf(inputs, mask), size)[0], size);
  const updates = op.body.outputs
    .map((_, i) => updateOf(op.body, i))
    .map((update, i) => (update?.input === op.consts + i ? update : undefined));
  const step = guarded(
    op.body,
    updates.filter((update) => update !== undefined),
  );
  const test = buildGraph(values, (inputs) => [less(0, reduce("max", convert(isActive(inputs), "int32"), [0]))]);
  const body = buildGraph(values, (inputs) => {
    const active = isActive(inputs);
    return runBatched(step, [batched(active), ...lanesOf(inputs, mask)], size).map((result, i) =>
      updates[i] ? result.value : choose(active, result, batched(inputs[op.consts + i])),
    );
  });
  return bind({ ...op, test, body }, values).map(batched);
}

export function batchWhile(op: Op<"while">, operands: Operands, size: number): Operands {
  const [body, mask] = batchBody(op, operands.length - op.consts, maskOf(operands), size);
  const test = batchGraph(op.test, size, mask);
  if (test.batchedOutputs[0]) return batchUnevenWhile(op, operands, size);
  return lanesOf(
    bind({ ...op, test: test.graph, body: body.graph }, valuesOf(operands, size, mask)),
    body.batchedOutputs,
  );
}

/** Runs both branches. An operand that both only update goes through one and then the other. */
function batchUnevenCond(op: Op<"cond">, args: Operands, predicate: Value, size: number): Operands {
  const threaded = new Map<number, number>();
  const pairs = op.onTrue.outputs.flatMap((_, output) => {
    const [a, b] = [updateOf(op.onTrue, output), updateOf(op.onFalse, output)];
    if (!a || a.input !== b?.input || threaded.has(a.input)) return [];
    threaded.set(a.input, output);
    return [[a, b]];
  });
  const [onTrue, onFalse] = [op.onTrue, op.onFalse].map((branch, side) =>
    guarded(
      branch,
      pairs.map((pair) => pair[side]),
    ),
  );
  const first = runBatched(onTrue, [batched(predicate), ...args], size);
  const updated = args.map((arg, i) => (threaded.has(i) ? first[threaded.get(i)!] : arg));
  const second = runBatched(onFalse, [batched(apply("not", predicate)), ...updated], size);
  const isThreaded = new Set(threaded.values());
  return second.map((result, i) => (isThreaded.has(i) ? result : batched(choose(predicate, first[i], result))));
}

export function batchCond(op: Op<"cond">, operands: Operands, size: number): Operands {
  const [args, predicate] = [operands.slice(0, -1), operands[operands.length - 1]];
  if (predicate.isBatched) return batchUnevenCond(op, args, predicate.value, size);
  const branches = [op.onTrue, op.onFalse];
  const mask = branches.map((branch) => batchGraph(branch, size, maskOf(args)).batchedOutputs).reduce(union);
  const [onTrue, onFalse] = branches.map((branch) => batchGraph(branch, size, maskOf(args), mask).graph);
  return lanesOf(bind({ ...op, onTrue, onFalse }, valuesOf(operands, size)), mask);
}

export function batchCheckpoint(op: Op<"checkpoint">, operands: Operands, size: number): Operands {
  const { graph, batchedOutputs } = batchGraph(op.body, size, maskOf(operands));
  return lanesOf(bind({ ...op, body: graph }, valuesOf(operands, size)), batchedOutputs);
}

/** Every result is batched, since the rule is not traced yet and may spread the batch further than the body does. */
export function batchCustom(op: Op<"custom">, operands: Operands, size: number): Operands {
  const [mask, all] = [maskOf(operands), repeated(2 * op.body.outputs.length, true)];
  const rule = once(() => batchGraph(op.rule(), size, [...mask, ...mask.slice(op.consts)], all).graph);
  return bind({ ...op, body: batchGraph(op.body, size, mask, all).graph, rule }, valuesOf(operands, size)).map(batched);
}

export function batchAdjoint(op: Op<"adjoint">, operands: Operands, size: number): Operands {
  const batchedFrom = (count: number): Mask =>
    repeated(count, true).map((_, i) => i >= op.saved || operands[i].isBatched);
  const { inputs, outputs } = op.backward;
  const backward = batchGraph(op.backward, size, batchedFrom(inputs.length), repeated(outputs.length, true)).graph;
  return bind({ ...op, backward }, valuesOf(operands, size, batchedFrom(operands.length))).map(batched);
}
