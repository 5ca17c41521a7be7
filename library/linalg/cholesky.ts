import {
  all,
  arange,
  at,
  diagonal,
  equal,
  less,
  onesLike,
  sqrt,
  take,
  tril,
  where,
  zerosLike,
} from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { customJvp, scan } from "../../transforms/index.js";
import { fused } from "../fused.js";
import type { SameSquare } from "../types/linalg.js";
import { batched, checkMatrices, checkSquare } from "./batch.js";
import { cutColumns, cutRows, joined, middleOf, PANEL_WIDTH, symmetricPart, withDiagonal } from "./blocks.js";
import { solveLower, substitute } from "./triangular.js";

/** The upper triangle R with RᵀR = A, whose rows are contiguous. */
const upperFactor: (a: NDArray) => NDArray = fused((a: NDArray): NDArray => {
  const [n] = a.shape;
  if (n === 0) return a;
  if (n <= PANEL_WIDTH) {
    const step = (r: NDArray, [j, row]: [NDArray, NDArray]): [NDArray, null] => {
      const rest = row.sub(take(r, j, { axis: 1 }).matmul(r));
      const root = sqrt(at(rest, j).get());
      return [at(r, j).set(where(less(j, arange(n)), rest.div(root), where(equal(j, arange(n)), root, 0))), null];
    };
    return scan(step, zerosLike(a), [arange(n), a])[0];
  }
  const middle = middleOf(n);
  const [top, bottom] = cutRows(a, middle);
  const [[a11, a12], [a21, a22]] = [cutColumns(top, middle), cutColumns(bottom, middle)];
  const r11 = upperFactor(a11);
  const r12 = substitute(r11.T, a12);
  return joined([r11, r12], [zerosLike(a21), upperFactor(a22.sub(r12.T.matmul(r12)))]);
});

function checkedFactor(a: NDArray): NDArray {
  const r = upperFactor(a);
  return tril(where(all(less(0, diagonal(r))), r.T, NaN));
}

/** dL = L Φ(L⁻¹ dA L⁻ᵀ), where Φ keeps the lower triangle and halves the diagonal. */
const lowerFactor: (a: NDArray) => NDArray = customJvp(checkedFactor, ([a], [da]): [NDArray, NDArray] => {
  const l = lowerFactor(a);
  const inner = solveLower(l, solveLower(l, da).T);
  return [l, l.matmul(tril(inner).mul(withDiagonal(onesLike(a), 0.5)))];
});

const factors = batched((a) => lowerFactor(symmetricPart(a)));

/**
 * The lower triangle `l` for which `l · lᵀ` is the symmetric part of `a`. It is NaN unless that is positive definite.
 * @example linalg.cholesky(array([[4, 2], [2, 5]])); // [[2, 0], [1, 2]]
 */
export function cholesky<A extends NDArray, G = unknown>(
  a: Checked<A, SameSquare<G, "linalg.cholesky", A>>,
): Result<SameSquare<G, "linalg.cholesky", A>>;
export function cholesky(a: NDArray): NDArray {
  return factors(checkSquare("linalg.cholesky", checkMatrices("linalg.cholesky", a, arguments)));
}
