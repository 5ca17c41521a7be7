/**
 * Splits a graph in two: what its known inputs determine, and the rest. Applied to forward mode with the tangents
 * unknown, this gives the primal computation and the linear map that reverse mode transposes.
 */
import { Graph, Variable, type Node } from "../../core/graph.js";
import { zeros } from "../../core/operations.js";
import { isRearrangement, type Op } from "../../core/primitive.js";
import {
  drop,
  fixpoint,
  keep,
  merge,
  prune,
  pruneTo,
  union,
  withInputs,
  withOutputs,
  type Mask,
} from "../../core/prune.js";
import { sizeOf } from "../../core/shape.js";
import { bind, buildGraph, inline, interpret, type Value } from "../../core/trace.js";
import { runsOf } from "../nesting.js";
import { bindHoisting, freeNodesOf } from "../simplify/hoist.js";

export interface Split {
  /** From the known inputs to the known outputs, and then the residuals. */
  readonly known: Graph;
  /** From the residuals and then the unknown inputs, to the unknown outputs. */
  readonly unknown: Graph;
  readonly residuals: readonly Variable[];
  readonly unknownOutputs: Mask;
}

type Values = readonly Value[];

/** A node's results, of which the known ones come from nodes that read only known values. */
type Separated = readonly [results: Values, unknown: Mask];

const knownResults = ({ known, residuals }: Split): Variable[] =>
  known.outputs.slice(0, known.outputs.length - residuals.length);

/** A loop's body split so that each carry that ever depends on an unknown is unknown, and which operands then are. */
function splitBody({ body, consts }: Op<"scan" | "while">, carries: number, unknown: Mask): [Split, Mask] {
  let split!: Split;
  const carried = fixpoint(unknown.slice(consts, consts + carries), (mask) => {
    split = splitGraph(body, unknown.toSpliced(consts, carries, ...mask), mask);
    return split.unknownOutputs;
  });
  return [split, unknown.toSpliced(consts, carries, ...carried)];
}

/** The known loop stacks the residuals of each turn, except those that it was given whole. */
function separateScan(op: Op<"scan">, operands: Values, given: Mask): Separated {
  const [split, unknown] = splitBody(op, op.carries, given);
  const [knownConsts, knownCarry, knownXs] = runsOf(operands, op.consts, op.carries).map((run, i) =>
    drop(run, runsOf(unknown, op.consts, op.carries)[i]),
  );
  const [constInputs, , xInputs] = runsOf(split.known.inputs, knownConsts.length, knownCarry.length);
  const isConst = split.residuals.map((residual) => constInputs.includes(residual));
  const stacked = drop(split.residuals, isConst).filter((residual) => !xInputs.includes(residual));

  const body = withOutputs(split.known, [...knownResults(split), ...stacked]);
  const [known, stacks] = runsOf(
    bind({ ...op, body, consts: knownConsts.length, carries: knownCarry.length }, [
      ...knownConsts,
      ...knownCarry,
      ...knownXs,
    ]),
    knownResults(split).length,
  );
  const residuals = split.residuals.map(
    (residual) =>
      knownConsts[constInputs.indexOf(residual)] ??
      knownXs[xInputs.indexOf(residual)] ??
      stacks[stacked.indexOf(residual)],
  );
  const order = <T>(saved: readonly T[], rest: readonly T[]): T[] => [
    ...keep(saved, isConst),
    ...rest,
    ...drop(saved, isConst),
  ];
  const [saved, rest] = runsOf(split.unknown.inputs, residuals.length);
  const results = bind(
    {
      ...op,
      body: withInputs(split.unknown, order(saved, rest)),
      consts: keep(saved, isConst).length + op.consts - knownConsts.length,
      carries: op.carries - knownCarry.length,
    },
    order(residuals, keep(operands, unknown)),
  );
  return [merge(split.unknownOutputs, results, known), split.unknownOutputs];
}

/** Nothing can be saved from a loop of unknown length, so the unknown part runs all of it again. */
function separateWhile(op: Op<"while">, operands: Values, given: Mask): Separated {
  const [split, unknown] = splitBody(op, operands.length - op.consts, given);
  const [whole, test] = [bind(op, operands), splitGraph(op.test, unknown)];
  if (test.unknownOutputs[0]) return [whole, whole.map(() => true)];
  const [knownTest, body] = [test, split].map((part) => withOutputs(part.known, knownResults(part)));
  const consts = drop(operands.slice(0, op.consts), unknown).length;
  const known = bind({ ...op, test: knownTest, body, consts }, drop(operands, unknown));
  return [merge(split.unknownOutputs, keep(whole, split.unknownOutputs), known), split.unknownOutputs];
}

/** Each known branch gives its own residuals, and zeros for those of the other. Operands are passed on, never saved. */
function separateCond(op: Op<"cond">, operands: Values, given: Mask): Separated {
  const [args, predicate, unknown] = [operands.slice(0, -1), operands[operands.length - 1], given.slice(0, -1)];
  if (given[args.length]) return separateNothing(op, operands);
  const branches = [op.onTrue, op.onFalse];
  const unknownOutputs = branches.map((branch) => splitGraph(branch, unknown).unknownOutputs).reduce(union);
  const splits = branches.map((branch) => splitGraph(branch, unknown, unknownOutputs));
  const saved = splits.map(({ known, residuals }) => residuals.filter((residual) => !known.inputs.includes(residual)));
  const [knownArgs, count] = [drop(args, unknown), knownResults(splits[0]).length];

  const [onTrue, onFalse] = splits.map((split, side) =>
    buildGraph(knownArgs, (inputs) => {
      const [results, own] = runsOf(
        inline(withOutputs(split.known, [...knownResults(split), ...saved[side]]), inputs),
        count,
      );
      return [...results, ...saved.flatMap((types, i) => (i === side ? own : types.map(zeros)))];
    }),
  );
  const [known, residuals] = runsOf(bind({ ...op, onTrue, onFalse }, [...knownArgs, predicate]), count);
  const rest = splits.map((split, side) => {
    const standIns = saved.flatMap((own, i) => (i === side ? own : own.map((type) => new Variable(type))));
    return withInputs(split.unknown, [
      ...split.known.inputs,
      ...standIns,
      ...split.unknown.inputs.slice(split.residuals.length),
    ]);
  });
  const results = bind({ ...op, onTrue: rest[0], onFalse: rest[1] }, [
    ...knownArgs,
    ...residuals,
    ...keep(args, unknown),
    predicate,
  ]);
  return [merge(unknownOutputs, results, known), unknownOutputs];
}

/** The reads of known inputs of which the graph needs nothing else, where they are smaller than those inputs. */
function partsRead(graph: Graph, unknown: Mask): Node[] {
  const tainted = new Set(keep(graph.inputs, unknown));
  for (const { inputs, outputs } of graph.nodes)
    if (inputs.some((input) => tainted.has(input))) outputs.forEach((output) => tainted.add(output));
  return drop(graph.inputs, unknown).flatMap((input) => {
    const readers = graph.nodes.filter(({ inputs }) => inputs.includes(input));
    const readsPart = ({ op, inputs, outputs }: Node): boolean =>
      (op.name === "gather" || op.name === "slice") && inputs.lastIndexOf(input) === 0 && !tainted.has(outputs[0]);
    const size = readers.reduce((total, { outputs }) => total + sizeOf(outputs[0].shape), 0);
    return readers.every(readsPart) && size < sizeOf(input.shape) && !graph.outputs.includes(input) ? readers : [];
  });
}

/** The unknown part keeps the whole body. It needs no residuals but the operands, or the few elements read from them. */
function separateCheckpoint(op: Op<"checkpoint">, operands: Values, unknown: Mask): Separated {
  const split = splitGraph(op.body, unknown);
  const known = bind({ ...op, body: withOutputs(split.known, knownResults(split)) }, drop(operands, unknown));
  const rest = pruneTo(op.body, split.unknownOutputs).graph;
  const reads = partsRead(rest, unknown);
  const parts = reads.map(({ outputs }) => outputs[0]);
  const saved = parts.length === 0 ? [] : inline(prune(withOutputs(rest, parts)), operands);
  const body = new Graph(
    [...parts, ...rest.inputs],
    rest.nodes.filter((node) => !reads.includes(node)),
    rest.outputs,
  );
  return [merge(split.unknownOutputs, bind({ ...op, body }, [...saved, ...operands]), known), split.unknownOutputs];
}

function separateNothing(op: Op, operands: Values): Separated {
  const results = bind(op, operands);
  return [results, results.map(() => true)];
}

function separateNode(op: Op, operands: Values, unknown: Mask): Separated {
  if (op.name === "scan") return separateScan(op, operands, unknown);
  if (op.name === "while") return separateWhile(op, operands, unknown);
  if (op.name === "cond") return separateCond(op, operands, unknown);
  return op.name === "checkpoint" ? separateCheckpoint(op, operands, unknown) : separateNothing(op, operands);
}

/** The same graph with every node wholly known or wholly unknown. */
function separated(graph: Graph, unknownInputs: Mask): [Graph, ReadonlySet<Value>] {
  const unknown = new Set<Value>();
  const separate = (op: Op, operands: Values): Values => {
    const given = operands.map((operand) => unknown.has(operand));
    if (!given.includes(true)) return bind(op, operands);
    if (op.name === "custom") return interpret(op.body, operands, step);
    const [results, mask] = separateNode(op, operands, given);
    for (const result of keep(results, mask)) unknown.add(result);
    return results;
  };
  // Work that is the same at each turn leaves a loop first, or its residuals would be stacked.
  const step = ({ op }: Node, operands: Values): Values => bindHoisting(op, operands, separate);
  const rebuilt = buildGraph(graph.inputs, (inputs) => {
    for (const input of keep(inputs, unknownInputs)) unknown.add(input);
    return interpret<Value>(graph, inputs, step);
  });
  return [prune(rebuilt), unknown];
}

/** What costs nothing to compute again is not saved: fills, index patterns, views, and an index moved by a constant. */
function cheapToRepeat(graph: Graph): (node: Node) => boolean {
  const free = freeNodesOf(graph);
  const constants = new Set([...free].flatMap(({ outputs }) => outputs));
  const movesIndex = ({ op, inputs, outputs }: Node): boolean =>
    op.name === "elementwise" &&
    outputs[0].dtype === "int32" &&
    inputs.filter((input) => !constants.has(input)).length === 1;
  return (node) => free.has(node) || isRearrangement(node.op) || movesIndex(node);
}

/** `forced` outputs count as unknown even where they are known. */
export function splitGraph(whole: Graph, unknownInputs: Mask, forced: Mask = []): Split {
  const [graph, unknown] = separated(whole, unknownInputs);
  const isUnknown = ({ outputs }: Node): boolean => outputs.some((output) => unknown.has(output));
  const unknownOutputs = graph.outputs.map((output, i) => unknown.has(output) || forced[i] === true);

  const isRepeated = cheapToRepeat(graph);
  const rest = prune(
    new Graph(
      [],
      graph.nodes.filter((node) => isUnknown(node) || isRepeated(node)),
      keep(graph.outputs, unknownOutputs),
    ),
  );
  const inside = new Set([...keep(graph.inputs, unknownInputs), ...rest.nodes.flatMap(({ outputs }) => outputs)]);
  const residuals = [...new Set([...rest.nodes.flatMap(({ inputs }) => inputs), ...rest.outputs])].filter(
    (v) => !inside.has(v),
  );

  const knownNodes = graph.nodes.filter((node) => !isUnknown(node));
  return {
    known: prune(
      new Graph(drop(graph.inputs, unknownInputs), knownNodes, [...drop(graph.outputs, unknownOutputs), ...residuals]),
    ),
    unknown: withInputs(rest, [...residuals, ...keep(graph.inputs, unknownInputs)]),
    residuals,
    unknownOutputs,
  };
}
