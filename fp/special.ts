/** `special` with the first argument last. Functions of one array are the same as in `cotangent`. */
import type { Operand } from "../core/operand.js";
import * as special from "../library/special/index.js";
import { dataLast, type Step } from "./step.js";

export { digamma, erfc, erfinv, i0e, i1e, logit, logNdtr, ndtr, ndtri } from "../library/special/index.js";

type Binary<Name> = <B extends Operand>(b: B) => Step<"binary", [Name, "float", B]>;

/** `x · log(b)`, which is 0 wherever `x` is. */
export const xlogy: Binary<"special.xlogy"> = dataLast(special.xlogy);

/** `x · log(1 + b)`, which is 0 wherever `x` is. */
export const xlog1py: Binary<"special.xlog1py"> = dataLast(special.xlog1py);

/** The logarithm of the beta function of `x` and `b`. */
export const betaln: Binary<"special.betaln"> = dataLast(special.betaln);

/** The regularised lower incomplete gamma function at `b`, with the data as its shape. */
export const gammainc: Binary<"special.gammainc"> = dataLast(special.gammainc);

/** The regularised upper incomplete gamma function at `b`, with the data as its shape. */
export const gammaincc: Binary<"special.gammaincc"> = dataLast(special.gammaincc);
