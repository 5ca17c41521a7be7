import { TraceError } from "../../core/errors.js";
import { reshape } from "../../core/operations.js";
import { titleOf, type Op } from "../../core/primitive.js";
import type { ArrayType } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";
import { dense, plus, type Tangent } from "../forward/tangent.js";

/**
 * The cotangent of a linear variable, as it builds up. A rule that touches a few elements takes the running total,
 * updates it, and adds it back, which a backend does in place. Adding a mostly zero array instead would make every
 * indexed loop quadratic.
 */
export class Account {
  readonly type: ArrayType;
  #total: Tangent;
  /** The account of the array that this variable is a reshape of. */
  readonly #source: Account | undefined;

  constructor(type: ArrayType, source?: Account) {
    this.type = type;
    this.#source = source;
  }

  add(cotangent: Tangent): void {
    this.#total = plus(this.#total, cotangent);
  }

  /** Empties the account. */
  close(): Tangent {
    const total = this.#total;
    this.#total = undefined;
    return total;
  }

  /** Empties the account, or failing that its source, to which the total will find its way back. */
  take(): Tangent {
    const total = this.close() ?? this.#source?.take();
    return total && reshape(total, this.type.shape);
  }
}

/** An operand of a linear node: a value that is known, or the account of one that the node is linear in. */
export type Operand = Value | Account;

export const isLinear = (operand: Operand): operand is Account => operand instanceof Account;
export const isKnown = (operand: Operand): operand is Value => !isLinear(operand);
export const typeOf = (operand: Operand): ArrayType => (isLinear(operand) ? operand.type : operand);

export function notLinear(op: Op): never {
  throw new TraceError(`customJvp: a rule must be linear in its tangents, but this one applies ${titleOf(op)} to them`);
}

export const known = (op: Op, operand: Operand): Value => (isKnown(operand) ? operand : notLinear(op));

/** Adds each cotangent to the operand at its place, if that is linear. */
export const creditAll = (operands: readonly Operand[], cts: readonly Value[]): void =>
  operands.forEach((operand, i) => isLinear(operand) && operand.add(cts[i]));

/** The running totals of the linear operands, for a nested graph to carry on with. */
export const taken = (operands: readonly Operand[]): Value[] =>
  operands.filter(isLinear).map((account) => dense(account.take(), account.type));

/** The operands inside such a graph: each linear one is a new account, which starts at the next of `totals`. */
export function reopened(operands: readonly Operand[], totals: readonly Tangent[]): Operand[] {
  let next = 0;
  return operands.map((operand) => {
    if (isKnown(operand)) return operand;
    const account = new Account(operand.type);
    account.add(totals[next++]);
    return account;
  });
}

/** The final totals of the linear operands. */
export const closed = (operands: readonly Operand[]): Value[] =>
  operands.filter(isLinear).map((account) => dense(account.close(), account.type));
