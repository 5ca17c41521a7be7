/** Running reductions. */
import type { NDArray } from "../ndarray.js";
import type { Operand } from "../operand.js";
import * as op from "../operations.js";
import { checkOptions } from "../options.js";
import type { Reduction } from "../primitive.js";
import type { Value } from "../trace.js";
import type { Swept } from "../types/reduce.js";
import type { Checked, NoOptions, Options, Result } from "../types/verdict.js";
import { asNumbers, checkReal, onValue, viaNumbers } from "./promotion.js";
import { alongAxis, type AxisOptions } from "./reduce.js";

function running(caller: string, combine: Reduction, x: Operand, options: AxisOptions | undefined): NDArray {
  const { axis } = checkOptions(caller, options, ["axis"]);
  const run = (numbers: Value): Value => op.cumulate(combine, ...alongAxis(caller, numbers, axis));
  return onValue(caller, x, (value) => {
    if (combine === "sum" || combine === "prod") return run(asNumbers(value));
    checkReal(caller, value.dtype);
    return viaNumbers(value, run);
  });
}

/** Running sums along an axis, or along the flattened array. */
export function cumsum<X extends Operand, const O extends AxisOptions = NoOptions, G = unknown>(
  x: Checked<X, Swept<G, "cumsum", "counting", X, O, null>>,
  options?: Options<G, "cumsum", O, AxisOptions>,
): Result<Swept<G, "cumsum", "counting", X, O, null>>;
export function cumsum(x: Operand, options?: AxisOptions): NDArray {
  return running("cumsum", "sum", x, options);
}

/** Running products along an axis, or along the flattened array. */
export function cumprod<X extends Operand, const O extends AxisOptions = NoOptions, G = unknown>(
  x: Checked<X, Swept<G, "cumprod", "counting", X, O, null>>,
  options?: Options<G, "cumprod", O, AxisOptions>,
): Result<Swept<G, "cumprod", "counting", X, O, null>>;
export function cumprod(x: Operand, options?: AxisOptions): NDArray {
  return running("cumprod", "prod", x, options);
}

/**
 * The greatest element so far along an axis, or along the flattened array. From a NaN on, it is NaN.
 * @example cummax(array([1, 3, 2])); // [1, 3, 3]
 */
export function cummax<X extends Operand, const O extends AxisOptions = NoOptions, G = unknown>(
  x: Checked<X, Swept<G, "cummax", "ordered", X, O, null>>,
  options?: Options<G, "cummax", O, AxisOptions>,
): Result<Swept<G, "cummax", "ordered", X, O, null>>;
export function cummax(x: Operand, options?: AxisOptions): NDArray {
  return running("cummax", "max", x, options);
}

/**
 * The least element so far along an axis, or along the flattened array. From a NaN on, it is NaN.
 * @example cummin(array([1, 3, 2])); // [1, 1, 1]
 */
export function cummin<X extends Operand, const O extends AxisOptions = NoOptions, G = unknown>(
  x: Checked<X, Swept<G, "cummin", "ordered", X, O, null>>,
  options?: Options<G, "cummin", O, AxisOptions>,
): Result<Swept<G, "cummin", "ordered", X, O, null>>;
export function cummin(x: Operand, options?: AxisOptions): NDArray {
  return running("cummin", "min", x, options);
}
