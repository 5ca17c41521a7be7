/** Patterns through branches and loops. */
import { analysis as spreading } from "../../core/analysis.js";
import { hasTangent } from "../../core/dtype.js";
import type { Node } from "../../core/graph.js";
import { readsBeforeWrites } from "../../core/order.js";
import { branchAt, condOperands, loopOperands, loopResults, type Loop } from "../../core/parts.js";
import type { Op } from "../../core/primitive.js";
import { sizeOf } from "../../core/shape.js";
import type { Tensor } from "../../core/tensor.js";
import { joined } from "./arrays.js";
import { discreteValue, elementsOf, integers, read, reshaped, run, UNKNOWN, type Facts, type Known } from "./facts.js";
import { propagate, type Analysis, type Results } from "./rules.js";

/** A scan whose sets keep growing is followed until they take this many words (64 MiB), and is then closed. */
const MOST_WORDS_UNROLLED = 2 ** 24;

/** Which values have sets at all. A test or an index passes none on, as it has no slope. */
const REACHED = spreading({
  node: (_, operands) => operands.includes(true),
  isByControl: false,
  admits: ({ dtype }) => hasTangent(dtype),
});

export function branchSets(analysis: Analysis, { op, outputs }: Node<Op<"cond">>, operands: readonly Facts[]): Results {
  const { args, index } = condOperands(operands);
  const choice = discreteValue(index);
  const branches = choice ? [branchAt(op.branches, elementsOf(read(choice))[0])] : op.branches;
  const results = branches.map((branch) => propagate(analysis, branch, args));
  return outputs.map(({ shape }, i) =>
    joined(
      analysis.sets,
      results.map((facts) => facts[i].sets),
      shape,
    ),
  );
}

/**
 * The carry after any number of iterations, and then the rows of any one. Each element of the carry gets a set that is then
 * made to hold what the body gives it, and the cycles do the work of iterating.
 */
export function loopSets(analysis: Analysis, { op }: { readonly op: Loop }, operands: readonly Facts[]): Results {
  const { sets } = analysis;
  const { consts, carry, rows } = loopOperands(op, operands);
  const isReached = REACHED.results(
    op,
    operands.map((facts) => facts.sets !== undefined),
  );
  const opened = carry.map((facts, i) => {
    if (!isReached[i]) return undefined;
    const start = facts.sets ?? integers(op.body.outputs[i].shape);
    return integers(
      start.shape,
      elementsOf(start).map((set) => sets.open(set)),
    );
  });
  const inputs = [...consts, ...opened.map((each) => ({ sets: each })), ...rows.map(() => UNKNOWN)];
  const results = loopResults(
    op,
    propagate(analysis, op.body, inputs).map((facts) => facts.sets),
  );
  opened.forEach((each, i) => {
    const next = results.carry[i] && elementsOf(results.carry[i]);
    if (each && next) elementsOf(each).forEach((set, k) => sets.close(set, next[k]));
  });
  return [...opened, ...results.rows];
}

function rowOf(stack: Tensor, row: number): Tensor {
  const [, ...shape] = stack.shape;
  const starts = [row, ...shape.map(() => 0)];
  return reshaped(run({ name: "slice", starts, steps: starts.map(() => 1), shape: [1, ...shape] }, stack), shape);
}

/** The same facts, with `change` applied to the known arrays when they are read. */
function derived({ value, support }: Facts, change: (known: Tensor) => Tensor): Facts {
  const [a, b] = [value, support].map(
    (known): Known | undefined => known && { inputs: [known], compute: ([x]) => change(x) },
  );
  return { value: a, support: support === value ? a : b };
}

function areSame({ sets }: Analysis, a: Tensor | undefined, b: Tensor | undefined): boolean {
  if (!a || !b) return a === b;
  const [before, after] = [elementsOf(a), elementsOf(b)];
  return before.every((set, i) => sets.areSame(set, after[i]));
}

/**
 * A scan is followed iteration by iteration, since its rows may be indices. Where no iteration differs from the next, that
 * ends as soon as the sets of the carry stop changing.
 */
export function scanSets(analysis: Analysis, { op, outputs }: Node<Op<"scan">>, operands: readonly Facts[]): Results {
  const { consts, carry: init, rows: xs } = loopOperands(op, operands);
  const [body, budget] = [readsBeforeWrites(op.body), analysis.sets.used + MOST_WORDS_UNROLLED];
  const stacks: (Tensor | undefined)[] = [];
  const write = (ys: Results, from: number, to: number): void =>
    ys.forEach((y, i) => {
      if (!y) return;
      const { shape } = loopResults(op, outputs).rows[i];
      const stack = elementsOf((stacks[i] ??= integers(shape)));
      for (let n = from; n < to; n++) stack.set(elementsOf(y), (op.reverse ? op.length - 1 - n : n) * sizeOf(y.shape));
    });

  let carry = init;
  let varies = xs.some(({ sets }) => sets);
  const noted = (known: Tensor): Tensor => ((varies = true), known);
  for (let n = 0; n < op.length; n++) {
    const row = op.reverse ? op.length - 1 - n : n;
    const rows = xs.map((x) =>
      x.sets ? { sets: rowOf(x.sets, row) } : derived(x, (stack) => noted(rowOf(stack, row))),
    );
    const given = carry.map((facts) => (facts.sets ? facts : derived(facts, noted)));
    const { carry: next, rows: ys } = loopResults(op, propagate(analysis, body, [...consts, ...given, ...rows]));
    const isSettled = !varies && next.every(({ sets }, i) => areSame(analysis, carry[i].sets, sets));
    write(
      ys.map(({ sets }) => sets),
      n,
      isSettled ? op.length : n + 1,
    );
    carry = next;
    if (isSettled) break;
    if (!varies && analysis.sets.used > budget && n + 1 < op.length) {
      const { carry: last, rows: rest } = loopResults(op, loopSets(analysis, { op }, [...consts, ...carry, ...xs]));
      write(rest, n + 1, op.length);
      return [...last, ...stacks];
    }
  }
  return [...carry.map(({ sets }) => sets), ...stacks];
}
