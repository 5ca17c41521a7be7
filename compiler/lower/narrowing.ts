/** Conversions to the narrow dtypes, in operations on 32-bit values. */
import { computeDTypeOf, isFloat, isHalf, RANGES, type NarrowDType } from "../../core/dtype.js";
import type { Expressions } from "./expression.js";
import type { Expr } from "./plan.js";

export function narrowed(e: Expressions, x: Expr, dtype: NarrowDType): Expr {
  const compute = computeDTypeOf(dtype);
  if (isHalf(dtype)) {
    // A float64 is rounded as it is, since by way of float32 it would be rounded twice.
    const float = isFloat(x.dtype) ? x : e.convert(x, compute);
    return e.convert(e.apply(dtype === "float16" ? "roundFloat16" : "roundBfloat16", float), compute);
  }
  const [integer, [least, most]] = [e.convert(x, compute), RANGES[dtype]];
  if (isFloat(x.dtype)) return e.apply("minimum", e.apply("maximum", integer, least), most);
  return e.apply("shiftRight", e.apply("shiftLeft", integer, 24), 24);
}
