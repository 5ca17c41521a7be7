/** Dense linear algebra on the last two axes, with any others as a batch. */
export { cholesky } from "./cholesky.js";
export { det, slogdet } from "./det.js";
export { eigh } from "./eigh.js";
export { lstsq, pinv } from "./lstsq.js";
export { norm } from "./norm.js";
export { qr } from "./qr.js";
export { inv, solve } from "./solve.js";
export { svd } from "./svd.js";
export { solveTriangular } from "./triangular.js";
