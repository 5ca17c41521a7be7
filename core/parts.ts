/** Named views of any list that has an item for each operand, or each result, of an operation that holds graphs. */
import type { Op } from "./primitive.js";

export type Loop = Op<"scan" | "while">;

export type Control = Loop | Op<"cond" | "checkpoint">;

export interface LoopResults<T> {
  readonly carry: T[];
  /** Outside the body, the stacks of them. A `while` has none. */
  readonly rows: T[];
}

export interface LoopOperands<T> extends LoopResults<T> {
  readonly consts: T[];
}

export const loopResults = <T>({ carries }: Loop, items: readonly T[]): LoopResults<T> => ({
  carry: items.slice(0, carries),
  rows: items.slice(carries),
});

export const loopOperands = <T>(op: Loop, items: readonly T[]): LoopOperands<T> => ({
  consts: items.slice(0, op.consts),
  ...loopResults(op, items.slice(op.consts)),
});

/** The operands' list with other items for the carry. */
export const withCarry = <T>({ consts, carries }: Loop, items: readonly T[], carry: readonly T[]): T[] =>
  items.toSpliced(consts, carries, ...carry);

export const condOperands = <T>(items: readonly T[]): { readonly args: T[]; readonly index: T } => ({
  args: items.slice(0, -1),
  index: items[items.length - 1],
});

export const callOperands = <T>(
  { consts }: Op<"call" | "adjoint">,
  items: readonly T[],
): { readonly consts: T[]; readonly args: T[] } => ({ consts: items.slice(0, consts), args: items.slice(consts) });

/** The branch that an index chooses. */
export const branchAt = <T>(branches: readonly T[], index: number): T =>
  branches[Math.min(Math.max(index, 0), branches.length - 1)];
