import { at, concatenate, diagonal, reciprocal } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import type { Eigh, Eigvalsh } from "../types/linalg.js";
import { marginScale } from "./balance.js";
import { batched, checkMatrices, checkSquare, withRule } from "./batch.js";
import { asColumn, symmetricPart, withDiagonal, type Pair } from "./blocks.js";
import { reduceInStages, type Step } from "./deferred.js";
import { gathered, reflector, unreflected } from "./householder.js";
import { tridiagonalEigenpairs } from "./tridiagonal-eigen.js";

/** A reflection on both sides, which leaves `d` and `e` in row `j`. */
const tridiagonalise: Step<Record<"v" | "d" | "e", NDArray>> = (a, j) => {
  const row = a.row(j);
  const [v, e] = reflector(row, j.add(1));
  const image = a.times(v);
  const weight = v.matmul(image);
  const w = image.sub(v.mul(weight.mul(0.5)));
  return {
    products: [
      [v, w],
      [w, v],
    ],
    record: { v, d: at(row, j).get(), e },
    weight,
  };
};

function decompose(a: NDArray): Pair {
  const scale = marginScale(a);
  const stages = reduceInStages(tridiagonalise, a.mul(scale));
  const [values, basis] = tridiagonalEigenpairs(
    concatenate(stages.map(({ d }) => d)),
    concatenate(stages.map(({ e }) => e)),
  );
  const runs = stages.map(({ v }) => gathered(v));
  return [values.div(scale), unreflected(runs, basis.T)];
}

/** `1 / (x[j] - x[i])` at `[i, j]`, and 0 on the diagonal. */
export const inverseGaps = (x: NDArray): NDArray => withDiagonal(reciprocal(x.sub(asColumn(x))), 0);

/** With M = Vᵀ dA V, the values move by its diagonal, and the vectors by V times M over the gaps between values. */
const eigenpairs: (a: NDArray) => Pair = withRule("eigh", decompose, ([a], [da]): [Pair, Pair] => {
  const [values, vectors] = eigenpairs(a);
  const image = da.matmul(vectors);
  return [
    [values, vectors],
    [vectors.mul(image).sum({ axis: 0 }), vectors.matmul(vectors.T.matmul(image).mul(inverseGaps(values)))],
  ];
});

const decomposition = (a: NDArray): Pair => (a.size === 0 ? [diagonal(a), a] : eigenpairs(symmetricPart(a)));

const [decompositions, spectra] = [batched(decomposition), batched((a) => decomposition(a)[0])];

/**
 * `[values, vectors]` of the symmetric part of `a`: the eigenvalues in rising order, and an eigenvector in each column.
 * The vectors have no derivative where values are equal.
 * @example const [values, vectors] = linalg.eigh(array([[2, 1], [1, 2]])); // values: [1, 3]
 */
export function eigh<A extends NDArray, G = unknown>(a: Checked<A, Eigh<G, A>>): Result<Eigh<G, A>, Pair>;
export function eigh(a: NDArray): Pair {
  return decompositions(checkSquare("linalg.eigh", checkMatrices("linalg.eigh", a, arguments)));
}

/**
 * The values of `eigh`, without the work of finding its vectors.
 * @example linalg.eigvalsh(array([[2, 1], [1, 2]])); // [1, 3]
 */
export function eigvalsh<A extends NDArray, G = unknown>(a: Checked<A, Eigvalsh<G, A>>): Result<Eigvalsh<G, A>>;
export function eigvalsh(a: NDArray): NDArray {
  return spectra(checkSquare("linalg.eigvalsh", checkMatrices("linalg.eigvalsh", a, arguments)));
}
