/** Partial evaluation of a node that holds graphs: one such node for its known results, and another for the rest. */
import { analysis } from "../../core/analysis.js";
import { cond, countedLoop, scan } from "../../core/control.js";
import { silenced } from "../../core/effects.js";
import { Graph, type Node, type Variable } from "../../core/graph.js";
import { countOf, drop, keep, merge, runsOf, type Mask } from "../../core/mask.js";
import { less, zeros } from "../../core/operations.js";
import { condOperands, loopOperands, loopResults, withCarry, type Loop, type LoopOperands } from "../../core/parts.js";
import type { Op } from "../../core/primitive.js";
import { prune, pruneTo, withOutputs } from "../../core/prune.js";
import { showType, sizeOf } from "../../core/shape.js";
import { bind, inline, type Value } from "../../core/trace.js";
import { isInlined, partialEval, type Split } from "./partial-eval.js";

type Values = readonly Value[];

/** A node's results, of which the known ones come from nodes that read only known values. */
type Separated = readonly [results: Values, unknown: Mask];

export const UNKNOWN = analysis({
  node: (_, operands) => operands.includes(true),
  call: (op, operands) => (isInlined(op, operands) ? undefined : operands.includes(true)),
  isByControl: true,
});

/** The known graph with only these of its residuals. */
export const saving = ({ known, unknownOutputs }: Split, residuals: readonly Variable[]): Graph =>
  prune(withOutputs(known, [...known.outputs.slice(0, unknownOutputs.length - countOf(unknownOutputs)), ...residuals]));

/** The residuals that have to be saved, as they are not among the `given` inputs. */
const computed = ({ residuals }: Split, given: readonly Variable[]): Variable[] => {
  const inputs = new Set(given);
  return residuals.filter((residual) => !inputs.has(residual));
};

/** Runs the unknown graph, with each residual among `variables` taken from `values`. */
function resume(split: Split, variables: readonly Variable[], values: Values, unknownArgs: Values): Value[] {
  const valueOf = new Map(variables.map((variable, i) => [variable, values[i]]));
  return inline(split.unknown, [...split.residuals.map((residual) => valueOf.get(residual)!), ...unknownArgs]);
}

/** A loop's known operands and its unknown ones. A carry that ever depends on an unknown is unknown from the start. */
function divided(
  op: Loop,
  operands: Values,
  given: Mask,
  results: Mask,
): [Mask, LoopOperands<Value>, LoopOperands<Value>] {
  const mask = withCarry(op, given, loopResults(op, results).carry);
  const [values, flags] = [loopOperands(op, operands), loopOperands(op, mask)];
  const part = (pick: typeof keep): LoopOperands<Value> => ({
    consts: pick(values.consts, flags.consts),
    carry: pick(values.carry, flags.carry),
    rows: pick(values.rows, flags.rows),
  });
  return [mask, part(drop), part(keep)];
}

/** The known loop stacks the residuals of each iteration, except for its own constants and rows. */
function separateScan(op: Op<"scan">, operands: Values, given: Mask, results: Mask): Values {
  const [mask, known, unknown] = divided(op, operands, given, results);
  const split = partialEval(op.body, mask, results);
  const [constInputs, , rowInputs] = runsOf(split.known.inputs, known.consts.length, known.carry.length);
  const stacked = computed(split, [...constInputs, ...rowInputs]);
  const body = saving(split, stacked);
  const [knownResults, stacks] = runsOf(
    scan((carry, rows) => inline(body, [...known.consts, ...carry, ...rows]), known.carry, known.rows, op),
    results.length - countOf(results),
  );
  const step = (carry: Values, rows: Values): Values => {
    const [own, saved] = runsOf(rows, unknown.rows.length);
    const variables = [...constInputs, ...rowInputs, ...stacked];
    return resume(split, variables, [...known.consts, ...saved], [...unknown.consts, ...carry, ...own]);
  };
  return merge(results, scan(step, unknown.carry, [...unknown.rows, ...known.rows, ...stacks], op), knownResults);
}

/** Nothing can be saved from a loop of unknown length, so the unknown part runs all of it again, for as many steps. */
function separateWhile(op: Op<"while">, operands: Values, given: Mask, results: Mask): Values {
  const [mask, known] = divided(op, operands, given, results);
  if (UNKNOWN.outputs(op.test, mask)[0]) return bind(op, operands);
  const [test, body] = [partialEval(op.test, mask), partialEval(op.body, mask, results)].map((split) =>
    saving(split, []),
  );
  const [count, ...knownResults] = countedLoop(
    (carry) => inline(test, [...known.consts, ...carry])[0],
    (carry) => inline(body, [...known.consts, ...carry]),
    known.carry,
    op.maxSteps,
  );
  const [, ...again] = countedLoop(
    (_, i) => less(i, count),
    (carry) => inline(silenced(op.body), withCarry(op, operands, carry)),
    loopOperands(op, operands).carry,
    op.maxSteps,
  );
  return merge(results, keep(again, results), knownResults);
}

/** A name for each residual of a branch, which one of the same type in another branch shares. */
function slotsOf(residuals: readonly Variable[]): string[] {
  const counts = new Map<string, number>();
  return residuals.map(showType).map((type) => `${type} ${counts.set(type, (counts.get(type) ?? 0) + 1).get(type)}`);
}

/** Each known branch gives its own residuals, and zeros in the slots that it has no use for. Operands are never saved. */
function separateCond(op: Op<"cond">, operands: Values, given: Mask, results: Mask): Values {
  const [{ args, index }, flags] = [condOperands(operands), condOperands(given)];
  if (flags.index) return bind(op, operands);
  const knownArgs = drop(args, flags.args);
  const branches = op.branches.map((branch) => {
    const split = partialEval(branch, flags.args, results);
    const saved = computed(split, split.known.inputs);
    return { split, saved, slots: slotsOf(saved) };
  });
  const types = new Map(branches.flatMap(({ saved, slots }) => slots.map((slot, i) => [slot, saved[i]])));
  const count = results.length - countOf(results);

  const knownBranches = branches.map(({ split, saved, slots }) => (): Values => {
    const [outputs, residuals] = runsOf(inline(saving(split, saved), knownArgs), count);
    const own = new Map(slots.map((slot, i) => [slot, residuals[i]]));
    return [...outputs, ...[...types].map(([slot, type]) => own.get(slot) ?? zeros(type))];
  });
  const [known, residuals] = runsOf(cond(index, knownBranches), count);
  const filled = new Map([...types.keys()].map((slot, i) => [slot, residuals[i]]));
  const unknownBranches = branches.map(({ split, saved, slots }) => (): Values => {
    const values = [...knownArgs, ...slots.map((slot) => filled.get(slot)!)];
    return resume(split, [...split.known.inputs, ...saved], values, keep(args, flags.args));
  });
  return merge(results, cond(index, unknownBranches), known);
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
function separateCheckpoint(op: Op<"checkpoint">, operands: Values, given: Mask, results: Mask): Values {
  const known = bind({ ...op, body: saving(partialEval(op.body, given, results), []) }, drop(operands, given));
  const rest = pruneTo(silenced(op.body), results).graph;
  const reads = partsRead(rest, given);
  const parts = reads.map(({ outputs }) => outputs[0]);
  const saved = parts.length === 0 ? [] : inline(prune(withOutputs(rest, parts)), operands);
  const nodes = rest.nodes.filter((node) => !reads.includes(node));
  const body = new Graph([...parts, ...rest.inputs], nodes, rest.outputs);
  return merge(results, bind({ ...op, body }, [...saved, ...operands]), known);
}

/** At least one operand is unknown. */
export function separateNode(op: Op, operands: Values, given: Mask): Separated {
  if (op.name !== "scan" && op.name !== "while" && op.name !== "cond" && op.name !== "checkpoint") {
    const values = bind(op, operands);
    return [values, values.map(() => true)];
  }
  const results = UNKNOWN.results(op, given);
  if (op.name === "scan") return [separateScan(op, operands, given, results), results];
  if (op.name === "while") return [separateWhile(op, operands, given, results), results];
  if (op.name === "cond") return [separateCond(op, operands, given, results), results];
  return [separateCheckpoint(op, operands, given, results), results];
}
