/** Of a product of a matrix with its own transpose, only the upper triangle is computed. It is read for both. */
import type { Expressions } from "../../../compiler/lower/expression.js";
import type { Address, Expr } from "../../../compiler/lower/index.js";
import type { FunctionBuilder } from "../code/function.js";
import type { ContractTiling } from "./contract-tiling.js";
import type { Block } from "./loops.js";

/** Runs `body` unless the block lies wholly below the diagonal of a symmetric product. */
export function unlessMirrored(
  fn: FunctionBuilder,
  { isSymmetric, rows: [row], columns: [column] }: ContractTiling,
  { at, widths }: Block,
  body: () => void,
): void {
  if (isSymmetric) fn.when(fn.op("int.lt_u", at[row], fn.add(at[column], widths[column])), body);
  else body();
}

/** How to read the totals of a symmetric product. */
export function mirroring({
  isSymmetric,
  rows: [row],
  columns: [column],
}: ContractTiling): ((exprs: Expressions, totals: Address) => Expr) | undefined {
  if (!isSymmetric) return undefined;
  return (exprs, totals) => {
    const { strides } = totals;
    const mirrored = { ...totals, strides: strides.with(row, strides[column]).with(column, strides[row]) };
    const isUpper = exprs.apply("lessEqual", exprs.index(row), exprs.index(column));
    return exprs.apply("select", isUpper, exprs.load(totals), exprs.load(mirrored));
  };
}
