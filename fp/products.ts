/** Steps that multiply and sum. The data is the left factor, so `pipe(x, matmul(w))` is `matmul(x, w)`. */
import type { TensordotOptions } from "../core/functions/contract.js";
import * as core from "../core/index.js";
import type { Operand } from "../core/operand.js";
import type { NoOptions, Options } from "../core/types/verdict.js";
import { dataLast, type Step } from "./step.js";

/** The matrix product with `b`. */
export const matmul: <B extends Operand>(b: B) => Step<"matmul", [B]> = dataLast(core.matmul);

/** The dot product with `b`. */
export const dot: <B extends Operand>(b: B) => Step<"dot", [B]> = dataLast(core.dot);

/** The outer product with `b`. */
export const outer: <B extends Operand>(b: B) => Step<"outer", [B]> = dataLast(core.outer);

/** Sums products with `b` over pairs of axes. */
export const tensordot: <B extends Operand, const O extends TensordotOptions = NoOptions>(
  b: B,
  options?: Options<O, "tensordot", O, TensordotOptions>,
) => Step<"tensordot", [B, O]> = dataLast(core.tensordot);

/** Einstein summation, with the data as the first operand. */
export const einsum: <S extends string, Xs extends readonly Operand[]>(
  subscripts: S,
  ...others: Xs
) => Step<"einsum", [S, Xs]> = dataLast((x: Operand, subscripts: string, ...others: Operand[]) =>
  core.einsum(subscripts, x, ...others),
);
