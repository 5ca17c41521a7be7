/** Steps that multiply and sum. The data is the left factor, so `pipe(x, matmul(w))` is `matmul(x, w)`. */
import type { TensordotOptions } from "../core/functions/contract.js";
import type { CrossOptions, OverlapOptions } from "../core/functions/products.js";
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

/** Sums products with `b` over the last axis of both. */
export const inner: <B extends Operand>(b: B) => Step<"inner", [B]> = dataLast(core.inner);

/** The dot product with `b`, both flattened. */
export const vdot: <B extends Operand>(b: B) => Step<"vdot", [B]> = dataLast(core.vdot);

/** The Kronecker product with `b`. */
export const kron: <B extends Operand>(b: B) => Step<"kron", [B]> = dataLast(core.kron);

/** The polynomial whose coefficients are the data, at `b`. */
export const polyval: <B extends Operand>(b: B) => Step<"polyval", [B]> = dataLast(core.polyval);

/** The cross product with `b`. */
export const cross: <B extends Operand, const O extends CrossOptions = NoOptions>(
  b: B,
  options?: Options<O, "cross", O, CrossOptions>,
) => Step<"cross", [B, O]> = dataLast(core.cross);

type Sliding<Name extends string> = <B extends Operand, const O extends OverlapOptions = NoOptions>(
  b: B,
  options?: Options<O, Name, O, OverlapOptions>,
) => Step<"convolve", [Name, B, O]>;

/** The convolution with the vector `b`. */
export const convolve: Sliding<"convolve"> = dataLast(core.convolve);

/** The cross-correlation with the vector `b`. */
export const correlate: Sliding<"correlate"> = dataLast(core.correlate);
