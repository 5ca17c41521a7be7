/** Special functions, as in `scipy.special`. */
export { i0e, i1e } from "./bessel.js";
export { betaln, digamma } from "./gamma.js";
export { gammainc, gammaincc } from "./incomplete-gamma.js";
export { logit, xlog1py, xlogy } from "./logarithms.js";
export { erfc, erfinv, logNdtr, ndtr, ndtri } from "./normal.js";
