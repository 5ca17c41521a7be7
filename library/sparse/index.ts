/** Sparse matrices, and derivatives that find their own sparsity. */
export { hessian, jacobian, type SparseOptions } from "./jacobian.js";
export { matmul, matrix, toDense, transpose, type SparseMatrix } from "./matrix.js";
