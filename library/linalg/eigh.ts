import { arange, argsort, at, diagonal, outer, reciprocal } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { customJvp, scan } from "../../transforms/index.js";
import { fused } from "../fused.js";
import type { Eigh } from "../types/linalg.js";
import { batched, checkMatrices, checkSquare } from "./batch.js";
import { asColumn, symmetricPart, withDiagonal } from "./blocks.js";
import { reflector, unreflected } from "./householder.js";
import {
  diagonalise,
  entry,
  entryPair,
  rotationOf,
  shiftOf,
  withPair,
  withRowsRotated,
  type Method,
} from "./sweeps.js";

type Pair = [NDArray, NDArray];

/** The reflections that make a symmetric matrix tridiagonal, and its two diagonals. */
function tridiagonalise(a: NDArray): [v: NDArray, d: NDArray, e: NDArray] {
  const step = (rest: NDArray, j: NDArray): [NDArray, Pair] => {
    const [v, head] = reflector(entry(rest, j), j.add(1));
    const image = rest.matmul(v);
    const w = image.sub(v.mul(v.matmul(image).mul(0.5)));
    return [rest.sub(outer(v, w).add(outer(w, v))), [v, head]];
  };
  const [reduced, [v, e]] = scan(step, a, arange(a.shape[0]));
  return [v, diagonal(reduced), e];
}

/** Each rotation acts on both sides of the symmetric band. */
const SYMMETRIC: Method = {
  bases: 1,
  begin(band, lo, hi) {
    const { d, e } = band;
    const shift = shiftOf(entry(d, hi.sub(1)), entry(e, hi.sub(1)), entry(d, hi));
    return [band, [entry(d, lo).sub(shift), entry(e, lo)]];
  },
  chase({ d, e, bases: [basis] }, bulge, k) {
    const rotation = rotationOf(bulge);
    const { cos, sin, length } = rotation;
    const [[upper, lower], [coupling, next]] = [entryPair(d, k), entryPair(e, k)];
    const mixed = lower.sub(upper).mul(sin).add(coupling.mul(cos).mul(2));
    const coupled = mixed.mul(cos).sub(coupling);
    const band = {
      d: withPair(d, k, [upper.add(mixed.mul(sin)), lower.sub(mixed.mul(sin))]),
      e: withPair(e, k, [coupled, next.mul(cos)]),
      bases: [withRowsRotated(basis, k, rotation)],
    };
    return [band, [coupled, next.mul(sin)], length];
  },
};

const decompose = fused((a: NDArray): Pair => {
  const [v, d, e] = tridiagonalise(a);
  const [values, basis] = diagonalise(SYMMETRIC, d, e);
  const order = argsort(values);
  return [at(values, order).get(), unreflected(v, at(basis, order).get().T)];
});

/** `1 / (x[j] - x[i])` at `[i, j]`, and 0 on the diagonal. */
export const inverseGaps = (x: NDArray): NDArray => withDiagonal(reciprocal(x.sub(asColumn(x))), 0);

/** With M = Vᵀ dA V, the values move by its diagonal, and the vectors by V times M over the gaps between values. */
const eigenpairs: (a: NDArray) => Pair = customJvp(decompose, ([a], [da]): [Pair, Pair] => {
  const [values, vectors] = eigenpairs(a);
  const inner = vectors.T.matmul(da).matmul(vectors);
  return [
    [values, vectors],
    [diagonal(inner), vectors.matmul(inner.mul(inverseGaps(values)))],
  ];
});

const decompositions = batched((a): Pair => (a.size === 0 ? [diagonal(a), a] : eigenpairs(symmetricPart(a))));

/**
 * `[values, vectors]` of the symmetric part of `a`: the eigenvalues in rising order, and an eigenvector in each column.
 * The vectors have no derivative where values are equal.
 * @example const [values, vectors] = linalg.eigh(array([[2, 1], [1, 2]])); // values: [1, 3]
 */
export function eigh<A extends NDArray, G = unknown>(a: Checked<A, Eigh<G, A>>): Result<Eigh<G, A>, Pair>;
export function eigh(a: NDArray): Pair {
  return decompositions(checkSquare("linalg.eigh", checkMatrices("linalg.eigh", a, arguments)));
}
