/** What did not converge is NaN, and so is each of its derivatives. */
import { where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { valueOf, wrap } from "../../core/operand.js";
import { absorb, broadcast, convert, literal, mul, select } from "../../core/operations.js";
import { toPairs } from "../../core/pairs.js";
import { customJvp } from "../../transforms/index.js";

/**
 * The scalar `flag`, as a function of the inputs whose every slope is itself. NaN alone would not do: a solve that
 * failed before it read a parameter has a zero slope by it, and zero stays zero.
 */
const tainted: (flag: NDArray, inputs: NDArray[]) => NDArray = customJvp(
  (flag: NDArray, _inputs: NDArray[]) => flag,
  ([flag, inputs], [, tangents]): [NDArray, NDArray] => {
    const out = tainted(flag, inputs);
    const parts = tangents.map((tangent): NDArray =>
      wrap(absorb(convert(toPairs(valueOf(tangent)), out.dtype), valueOf(out))).sum(),
    );
    return [out, parts.reduce((total, part) => total.add(part), wrap(literal(0, out.dtype)))];
  },
);

/** Gives a function that replaces the elements that are not valid. All are, where `converged` holds. */
export function failureMarker(
  converged: NDArray,
  inputs: NDArray[],
  dtype: NDArray["dtype"],
): (x: NDArray, isValid?: NDArray) => NDArray {
  const flag = valueOf(tainted(wrap(select(valueOf(converged), 0, literal(NaN, dtype))), inputs));
  return (x, isValid = converged) => {
    // As a square, so that cotangents that sum to zero still meet a NaN each.
    const spread = broadcast(convert(flag, x.dtype), x.shape);
    return where(isValid, x, wrap(mul(spread, spread)));
  };
}
