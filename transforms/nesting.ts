/** A rewrite that turns each value into a `T` goes through a loop, a branch or a checkpoint as one of the same kind. */
import type { Analysis } from "../core/analysis.js";
import { checkpoint, cond, loopLike } from "../core/control.js";
import type { Graph } from "../core/graph.js";
import type { Mask } from "../core/mask.js";
import { condOperands, loopOperands, loopResults, type Control } from "../core/parts.js";
import type { Value } from "../core/trace.js";

type Values = readonly Value[];

/** A `T` comes in two forms, such as with a tangent and without, which a flag tells apart. */
export interface Interpretation<T> {
  readonly analysis: Analysis;
  readonly flagOf: (item: T) => boolean;
  /** Items as plain values, each in the form that its flag asks for. */
  readonly pack: (items: readonly T[], flags: Mask) => Value[];
  readonly unpack: (values: Values, flags: Mask) => T[];
  readonly run: (graph: Graph, args: readonly T[]) => readonly T[];
  /** The scalar that a test or an index stands for. */
  readonly decide: (item: T) => Value;
}

export function interpretControl<T>(op: Control, operands: readonly T[], how: Interpretation<T>): T[] {
  const { flagOf, pack, unpack, run, decide } = how;
  const flags = how.analysis.results(op, operands.map(flagOf));
  const packed = (graph: Graph, args: readonly T[]) => (): Values => pack(run(graph, args), flags);
  if (op.name === "checkpoint") return unpack(checkpoint(packed(op.body, operands)), flags);
  if (op.name === "cond") {
    const { args, index } = condOperands(operands);
    const branches = op.branches.map((branch) => packed(branch, args));
    return unpack(cond(decide(index), branches), flags);
  }
  const { consts, carry, rows } = loopOperands(op, operands);
  const [carryFlags, rowFlags] = [loopResults(op, flags).carry, rows.map(flagOf)];
  const argsAt = (state: Values): T[] => [...consts, ...unpack(state, carryFlags)];
  const results = loopLike(
    op,
    (test, state) => decide(run(test, argsAt(state))[0]),
    (state, row) => packed(op.body, [...argsAt(state), ...unpack(row, rowFlags)])(),
    pack(carry, carryFlags),
    pack(rows, rowFlags),
  );
  return unpack(results, flags);
}
