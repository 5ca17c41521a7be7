/** Dense linear algebra on the last two axes, with any others as a batch. */
export { cholesky, choSolve } from "./cholesky.js";
export { det, slogdet } from "./det.js";
export { eigh, eigvalsh } from "./eigh.js";
export { luFactor, luSolve } from "./factored.js";
export { cg, gmres, type CgOptions, type GmresOptions, type LinearOperator } from "./iterative.js";
export { lstsq, pinv } from "./lstsq.js";
export { norm } from "./norm.js";
export { expm, matrixPower } from "./powers.js";
export { qr } from "./qr.js";
export { inv, solve } from "./solve.js";
export { svd, svdvals } from "./svd.js";
export { solveTriangular } from "./triangular.js";
export { solveTridiagonal } from "./tridiagonal.js";
