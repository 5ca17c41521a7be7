/** Logarithms as they arise in likelihoods. */
import { atanh, equal, isfinite, less, log, log1p, logicalAnd, logicalNot, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Operand } from "../../core/operand.js";
import type { Binary, Unary } from "../../core/types/broadcast.js";
import { stopGradient } from "../../transforms/index.js";
import { fused, onFloats } from "../fused.js";
import { onElements, piece } from "./pieces.js";

/** From ¼ on, 2p - 1 is exact, and nothing cancels at ½. */
const logOdds = fused((p: NDArray): NDArray =>
  piece(less(0.25, p), [p, 0.5], (high) => atanh(high.mul(2).sub(1)).mul(2), log(p).sub(log1p(p.neg()))),
);

/**
 * `log(p / (1 - p))`: the inverse of `nn.sigmoid`.
 * @example special.logit(0.75); // log 3
 */
export const logit = ((p: Operand) => onFloats("special.logit", [p], logOdds)) as Unary<"float">;

/** `x · f(y)`. Where `x` is 0 and `f` is not finite, `y` is moved to the root of `f`. Elsewhere the slope by `x` stays `f(y)`. */
const timesOrZero = (f: (y: NDArray) => NDArray, root: number) =>
  fused((x: NDArray, y: NDArray): NDArray => {
    const isVoid = logicalAnd(equal(x, 0), logicalNot(isfinite(f(stopGradient(y)))));
    return x.mul(f(where(isVoid, root, y)));
  });

export const timesLog = timesOrZero(log, 1);
export const timesLog1p = timesOrZero(log1p, 0);

/**
 * `x · log(y)`, which is 0 wherever `x` is.
 * @example special.xlogy(array([0, 2]), array([0, Math.E])); // [0, 2]
 */
export const xlogy = ((x: Operand, y: Operand) => onElements("special.xlogy", [x, y], timesLog)) as Binary<
  "float",
  "special.xlogy"
>;

/**
 * `x · log(1 + y)`, which is 0 wherever `x` is.
 * @example special.xlog1py(0, -1); // 0
 */
export const xlog1py = ((x: Operand, y: Operand) => onElements("special.xlog1py", [x, y], timesLog1p)) as Binary<
  "float",
  "special.xlog1py"
>;
