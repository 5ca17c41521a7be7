/** Transposes a `while`, which could save no residuals, and so computes them again from checkpoints of its carry. */
import { cond, countedLoop, scan } from "../../core/control.js";
import { TraceError } from "../../core/errors.js";
import type { Graph } from "../../core/graph.js";
import { drop, fixpoint, keep, merge, runsOf, type Mask } from "../../core/mask.js";
import { apply, neg } from "../../core/operations.js";
import { loopOperands, withCarry } from "../../core/parts.js";
import type { Op } from "../../core/primitive.js";
import { prune, pruneTo, withOutputs } from "../../core/prune.js";
import { buildGraph, inline, type Value } from "../../core/trace.js";
import { dense, type Tangent } from "../forward/tangent.js";
import { Account, closed, creditAll, isKnown, isLinear, reopened, taken, type Operand } from "./account.js";
import { partialEval, type Split } from "./partial-eval.js";
import { revolve, totalBytes } from "./revolve.js";
import { pullBack } from "./rules.js";
import { saving, UNKNOWN } from "./separate.js";

type Values = readonly Value[];

/** A carry that is this many times the size of a step's residuals is too dear to copy at every step. */
const LEAST_BLOCK = 64;

/** The body of a loop that takes up to `length` of this one's steps at a time. */
function inBlocks(op: Op<"while">, length: number): Graph {
  return buildGraph(op.body.inputs, (inputs) => {
    const step = (carry: Values): Values => {
      const args = withCarry(op, inputs, carry);
      return cond(inline(op.test, args)[0], [() => carry, () => inline(op.body, args)]);
    };
    return scan(step, loopOperands(op, inputs).carry, [], { length, reverse: false });
  });
}

/** The loop still computes its own residuals, so some of its carries are known, and the others linear. */
export function transposeWhile(op: Op<"while">, operands: readonly Operand[], cts: readonly Tangent[]): void {
  if (op.maxSteps === undefined) {
    throw new TraceError(
      "whileLoop: reverse mode cannot go through it, or through a foriLoop whose bounds are traced, as the number of steps " +
        "has no bound; give whileLoop the option maxSteps, or use scan, or foriLoop with plain numbers as bounds " +
        "(staticArgnums, under jit), or forward mode",
    );
  }
  const { consts, carry } = loopOperands(op, operands);
  const isLinearCarry = UNKNOWN.results(op, operands.map(isLinear));
  const mask = withCarry(op, operands.map(isLinear), isLinearCarry);
  const [knownConsts, start] = [consts.filter(isKnown), drop(carry, isLinearCarry).filter(isKnown)];
  const runKnown = (graph: Graph, state: Values): Value[] => inline(graph, [...knownConsts, ...state]);

  // The test reads only a counter, so all else falls away from this loop.
  const single = partialEval(op.body, mask, isLinearCarry);
  const test = saving(partialEval(op.test, mask), []);
  const [steps] = countedLoop(
    (state) => runKnown(test, state)[0],
    (state) => runKnown(saving(single, []), state),
    start,
    op.maxSteps,
  );

  /** The known carries that the residuals depend on, at once or in later steps. */
  const neededBy = ({ known }: Split): Mask => {
    const reads = (state: Mask): Mask =>
      pruneTo(
        known,
        known.outputs.map((_, i) => state[i] ?? true),
      ).reads.slice(knownConsts.length);
    return fixpoint(
      start.map(() => false),
      reads,
    );
  };
  const constInputs = new Set(single.known.inputs.slice(0, knownConsts.length));
  const residualBytes = totalBytes(single.residuals.filter((residual) => !constInputs.has(residual)));
  const ratio = Math.min(Math.floor(totalBytes(keep(start, neededBy(single))) / (4 + residualBytes)), op.maxSteps);
  const length = ratio < LEAST_BLOCK ? 1 : ratio;
  const split = length === 1 ? single : partialEval(inBlocks(op, length), mask, isLinearCarry);
  const count = length === 1 ? steps : neg(apply("floorDiv", neg(steps), length));

  const needed = neededBy(split);
  const filled = (state: Values): Value[] => merge(needed, state, drop(start, needed));
  const totals = taken(consts);
  const back = (state: Values, running: Values): Values => {
    const [ofConsts, carried] = runsOf(running, totals.length);
    const accounts = [...reopened(consts, ofConsts).filter(isLinear), ...carried.map((type) => new Account(type))];
    const residuals = runKnown(prune(withOutputs(split.known, split.residuals)), filled(state));
    pullBack(split.unknown, [...residuals, ...accounts], carried, true);
    return closed(accounts);
  };
  const init = [
    ...totals,
    ...keep(
      op.body.outputs.map((type, i) => dense(cts[i], type)),
      isLinearCarry,
    ),
  ];
  const advance = (state: Values): Values => keep(runKnown(saving(split, []), filled(state)), needed);
  const results = revolve(advance, back, [keep(start, needed), init], count, Math.ceil(op.maxSteps / length));
  creditAll([...consts.filter(isLinear), ...keep(carry, isLinearCarry)], results);
}
