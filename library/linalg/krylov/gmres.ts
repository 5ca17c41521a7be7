/** GMRES (Saad and Schultz, 1986), preconditioned on the right, so that it minimises the true residual. */
import { abs, arange, at, eye, hypot, less, minimum, where, zeros } from "../../../core/index.js";
import type { NDArray } from "../../../core/ndarray.js";
import { foriLoop, whileLoop } from "../../../transforms/index.js";
import { counter, every, flag, inner, length, orOne } from "../../implicit/vectors.js";
import { solveTriangular } from "../triangular.js";
import type { Cycle } from "./restart.js";

/** The basis has at least this many vectors, and more while it fits in a core's cache, as restarts lose what was learnt. */
const [FEWEST_VECTORS, BASIS_ELEMENTS] = [30, 2 ** 17];

export const restartFor = (size: number): number => Math.max(FEWEST_VECTORS, Math.floor(BASIS_ELEMENTS / size));

const row = (matrix: NDArray, i: NDArray): NDArray => at(matrix, i).get();

/** The Hessenberg matrix is kept as Qᵀ, a product of Givens rotations, and the columns of R. */
export const minimalResiduals =
  (restart: number): Cycle =>
  ({ apply, precondition }, r, target, budget) => {
    const [{ size, dtype }, norm] = [r, length(r)];
    const most = Math.max(1, Math.min(restart, size));
    const start = {
      basis: at(zeros([most + 1, size], { dtype }), 0).set(r.div(norm)) as NDArray,
      rotations: eye(most + 1, { dtype }) as NDArray,
      columns: eye(most, { dtype }) as NDArray,
      left: norm,
      j: counter(),
    };
    const step = ({ basis, rotations, columns, j }: typeof start): typeof start => {
      const below: NDArray = j.add(1);
      const project = (i: NDArray, [rest, parts]: [NDArray, NDArray]): [NDArray, NDArray] => {
        const part = inner(row(basis, i), rest);
        return [rest.sub(row(basis, i).mul(part)), at(parts, i).set(part)];
      };
      const none: NDArray = zeros([most + 1], { dtype });
      const [w, h] = foriLoop(0, below, project, [apply(precondition(row(basis, j))), none]);
      const [column, height]: NDArray[] = [rotations.matmul(h), length(w)];
      const pivot: NDArray = hypot(row(column, j), height);
      const [cos, sin]: NDArray[] = [row(column, j).div(pivot), height.div(pivot)];
      const [upper, lower] = [row(rotations, j), row(rotations, below)];
      const turned: NDArray = lower.mul(cos).sub(upper.mul(sin));
      return {
        basis: at(basis, below).set(w.div(orOne(height))),
        rotations: at(at(rotations, j).set(upper.mul(cos).add(lower.mul(sin))), below).set(turned),
        columns: at(columns, j).set(at(column, j).set(pivot).slice([0, most])),
        left: abs(turned.slice(0)).mul(norm),
        j: below,
      };
    };
    const last = whileLoop(({ left, j }) => every(less(target, left), less(j, minimum(budget, most))), step, start);
    const right: NDArray = where(less(arange(most), last.j), last.rotations.slice([0, most], 0).mul(norm), 0);
    const amounts: NDArray = solveTriangular(last.columns.T, right);
    return { x: precondition(amounts.matmul(last.basis.slice([0, most]))), iterations: last.j, isRefused: flag() };
  };
