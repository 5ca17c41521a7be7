import { refuseExtra } from "../../core/functions/arguments.js";
import { less, lessEqual, logicalAnd, sub, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { checkNumber, checkOperand, valueAs, wrap, type Operand } from "../../core/operand.js";
import type { Mapped } from "../../core/types/broadcast.js";
import type { Result } from "../../core/types/verdict.js";
import { floatsOf, fused } from "../fused.js";
import { floatDTypeOf } from "../precision.js";
import { checkFits, fractions } from "../random/continuous.js";
import { checkKey, type Key } from "../random/keys.js";
import { checkSetting } from "../settings.js";

const CALLER = "nn.dropout";

const dropped = fused((key: NDArray, x: NDArray, rate: NDArray): NDArray => {
  const keep = sub(1, rate);
  const isKept = less(fractions({ shape: x.shape, dtype: "float32" }, key), keep);
  return where(logicalAnd(lessEqual(0, rate), lessEqual(rate, 1)), where(isKept, x.div(keep), 0), NaN);
});

/**
 * Zeroes each element with the probability `rate`, and scales the others so that the mean stays. A rate of 0 gives `x`.
 * @example nn.dropout(random.key(0), ones([8]), 0.25);
 */
export function dropout<X extends NDArray, G = unknown>(
  key: Key,
  x: X,
  rate: Operand,
): Result<Mapped<G, "nn.dropout", "float", X>>;
export function dropout(key: Key, x: NDArray, rate: Operand): NDArray {
  refuseExtra(CALLER, arguments, 3);
  const [checked, [input]] = [checkKey(CALLER, key), floatsOf(CALLER, x)];
  checkNumber(checkOperand(CALLER, rate, "the rate"), (given) =>
    checkSetting(CALLER, "the rate", given, ["from 0 to 1", (share) => share >= 0 && share <= 1]),
  );
  const share = checkFits(CALLER, wrap(valueAs(CALLER, rate, floatDTypeOf(input))), input.shape);
  return dropped(checked, input, share).astype(input.dtype);
}
