/** Choosing between elements. */
import { defaultFloat } from "../default-float.js";
import { NDArray } from "../ndarray.js";
import { valueAs, valueOf, type Operand } from "../operand.js";
import { select } from "../operations.js";
import type { Clip, Where } from "../types/broadcast.js";
import type { Checked, Result } from "../types/verdict.js";
import { isAbsent } from "./arguments.js";
import { elementwise, truthOf } from "./elementwise.js";
import { checkBroadcast, commonDType, isWeak, onValue, promote } from "./promotion.js";

/**
 * `a` where the condition is true and `b` elsewhere, all broadcast together. Two plain numbers give float32.
 * @example where(greater(array([-1, 2]), 0), 1, 0);
 */
export function where<C extends Operand, A extends Operand, B extends Operand, G = unknown>(
  condition: C,
  a: A,
  b: Checked<B, Where<G, C, A, B>>,
): Result<Where<G, C, A, B>>;
export function where(condition: Operand, a: Operand, b: Operand): NDArray {
  const test = valueOf(truthOf("where", condition));
  const [onTrue, onFalse] = promote("where", [a, b], defaultFloat());
  checkBroadcast("where", [test, onTrue, onFalse]);
  return new NDArray(select(test, onTrue, onFalse));
}

/**
 * `minimum(maximum(x, lo), hi)`. A bound of `null` is no bound.
 * @example clip(array([-2, 0.5, 2]), 0, 1);
 */
export function clip<X extends Operand, Lo extends Operand | null, Hi extends Operand | null, G = unknown>(
  x: Checked<X, Clip<G, X, Lo, Hi>>,
  lo: Lo,
  hi: Hi,
): Result<Clip<G, X, Lo, Hi>>;
export function clip(x: Operand, lo: Operand | null, hi: Operand | null): NDArray {
  const operands = [x, ...[lo, hi].filter((bound) => !isAbsent(bound))];
  const dtype = commonDType("clip", operands);
  let clipped = operands.every(isWeak) ? x : new NDArray(valueAs("clip", x, dtype));
  if (!isAbsent(lo)) clipped = elementwise("clip", "maximum", [clipped, lo]);
  if (!isAbsent(hi)) clipped = elementwise("clip", "minimum", [clipped, hi]);
  return typeof clipped === "object" ? clipped : onValue("clip", clipped, (value) => value);
}
