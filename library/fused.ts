/**
 * A library function checks its arguments in its own name, and then calls a formula that is compiled as a whole:
 * an eager call runs one fused program, and a traced call copies a cached graph.
 */
import { isHalf, isInexact } from "../core/dtype.js";
import { checkReal, commonDType, inexact, isWeak, joinDTypes, resultOf } from "../core/functions/promotion.js";
import { NDArray } from "../core/ndarray.js";
import { valueAs, valueOf, wrap, type Operand } from "../core/operand.js";
import { flatten, mapTrees } from "../core/tree.js";
import { jitOperation } from "../transforms/api/jit.js";

type Formula = (...args: never[]) => unknown;

/** Halves are worked on in float32. Where they are the only floats, the results are rounded to them, once. */
const widening =
  (formula: Formula) =>
  (...args: unknown[]): unknown => {
    const floats = flatten(args)[0].filter(
      (x): x is NDArray => x instanceof NDArray && isInexact(x.dtype) && !isWeak(x),
    );
    const dtypes = floats.map(({ dtype }) => dtype);
    if (!dtypes.some(isHalf)) return formula(...(args as never[]));
    const joined = joinDTypes("", dtypes);
    const widened = (x: unknown): unknown => (x instanceof NDArray && isHalf(x.dtype) ? x.astype("float32") : x);
    const narrowed = (x: unknown): unknown =>
      x instanceof NDArray && x.dtype === "float32" && isHalf(joined) ? x.astype(joined) : x;
    return mapTrees(narrowed, formula(...(mapTrees(widened, args) as never[])));
  };

/** `jit` for a formula of arrays. */
export const fused = <F extends Formula>(formula: F): F => jitOperation(widening(formula) as Formula) as F;

/** `jit` for a formula whose first argument holds its settings, such as shapes and axes. */
export const specialised = <F extends Formula>(formula: F): F =>
  jitOperation(widening(formula) as Formula, { staticArgnums: 0 }) as F;

/** The operands in their common float or complex dtype. None is weak, so a formula may mix them with plain numbers. */
export function inexactOf(caller: string, ...operands: readonly Operand[]): NDArray[] {
  const dtype = inexact(commonDType(caller, operands));
  return operands.map((x) => wrap(valueAs(caller, x, dtype)));
}

/** The same, for a formula that holds only of real numbers. */
export function floatsOf(caller: string, ...operands: readonly Operand[]): NDArray[] {
  const floats = inexactOf(caller, ...operands);
  checkReal(caller, floats[0].dtype);
  return floats;
}

/** Runs a formula on `floatsOf` the operands. Plain numbers alone give a weak result, as from the array functions. */
export const onFloats = (
  caller: string,
  operands: readonly Operand[],
  formula: (...floats: NDArray[]) => NDArray,
): NDArray => resultOf(valueOf(formula(...floatsOf(caller, ...operands))), operands);
