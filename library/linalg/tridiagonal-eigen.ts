/** The eigenvalues and vectors of a symmetric tridiagonal matrix. */
import { abs, arange, argsort, at, equal, less, mod, pad, roll, sqrt, stack, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { asColumn, type Pair } from "./blocks.js";
import { combined, combinedEdges, conquer, innerEdges, inUnits, isDivided, leafOf, leavesFor } from "./divide.js";
import { normalised, type Merge, type Solved } from "./divide.js";
import { difference, secularRoots } from "./secular.js";
import { diagonalise, entry, entryPair, identityFor, rotationOf, shiftOf, withPair } from "./sweeps.js";
import { withRowsRotated, type Method } from "./sweeps.js";

/** Greater than any eigenvalue of a band whose entries are below 1. */
const PADDING = 4;

/** Each rotation acts on both sides of the symmetric band. */
const SYMMETRIC: Method = {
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

/** Cuppen's merge: T = diag(T₁, T₂) + |e| w wᵀ, where w is 1 at the end of the first half and sign(e) after it. */
const merge: Merge = (halves, _, e) => {
  const root = sqrt(abs(e));
  const z = innerEdges(halves).mul(asColumn(stack([root, where(less(e, 0), root.neg(), root)])));
  const { origins, offsets, vectors } = secularRoots(difference, halves.values.reshape([-1]), z.reshape([-1]));
  const [basis] = halves.bases;
  const coordinates = normalised(vectors, basis);
  return {
    values: origins.add(offsets),
    edges: combinedEdges(coordinates, halves.edges),
    bases: [combined(coordinates, basis)],
  };
};

function divided(d: NDArray, e: NDArray, like: NDArray): NDArray[] {
  const [n, [count, size]] = [d.size, leavesFor(d.size)];
  const places = arange(count * size);
  const [diagonal, beside] = [d, e].map((x) => pad(x, [[0, places.size - n]]));
  const cuts = where(equal(mod(places, size), size - 1), abs(beside), 0);
  const torn = where(less(places, n), diagonal, PADDING).sub(cuts.add(roll(cuts, 1)));
  const solveLeaf = (own: NDArray, couplings: NDArray): Solved =>
    leafOf(diagonalise(SYMMETRIC, { d: own, e: at(couplings, -1).set(0), bases: [identityFor(own)] }, like), like);
  const { values, bases } = conquer(torn.reshape([count, size]), beside.reshape([count, size]), solveLeaf, merge);
  return [values.slice([0, n]), bases[0].slice([0, n], [0, n])];
}

/** The values in rising order, and a vector in each row, for the diagonal `d` and the couplings `e`, of which the last is 0. */
export function tridiagonalEigenpairs(d: NDArray, e: NDArray): Pair {
  const [values, basis] = inUnits(d, e, (diagonal, beside) =>
    isDivided(d.size)
      ? divided(diagonal, beside, d)
      : diagonalise(SYMMETRIC, { d: diagonal, e: beside, bases: [identityFor(d)] }, d),
  );
  const order = argsort(values);
  return [at(values, order).get(), at(basis, order).get()];
}
