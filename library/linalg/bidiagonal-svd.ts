/** The singular values and vectors of an upper bidiagonal matrix. */
import { abs, arange, argsort, at, equal, less, logicalAnd, logicalOr, maximum, pad } from "../../core/index.js";
import { concatenate, roll, sqrt, square, stack, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { scan } from "../../transforms/index.js";
import { asColumn } from "./blocks.js";
import { combined, combinedEdges, conquer, innerEdges, inUnits, isDivided, leafOf, leavesFor } from "./divide.js";
import { normalised, type Merge, type Solved } from "./divide.js";
import { difference, GRAIN, secularRoots, type Gap } from "./secular.js";
import { diagonalise, entry, entryPair, identityFor, rotated, rotationOf, shiftOf, withPair } from "./sweeps.js";
import { withRowsRotated, type Band, type Method } from "./sweeps.js";

/** Greater than any singular value of a band whose entries are below 1, and greater again. */
const PADDING = 3;
const SET_ASIDE = 8;

/** Golub and Kahan's sweep: the symmetric one on BᵀB, carried out on B by a rotation on each side. */
const BIDIAGONAL: Method = {
  begin({ d: given, e, bases }, lo, hi, negligible) {
    // A zero on the diagonal would stop the bulge.
    const d = where(logicalAnd(less(abs(given), negligible), logicalOr(e, roll(e, 1))), negligible, given);
    const [[upper, lower], [before, coupling]] = [entryPair(d, hi.sub(1)), entryPair(e, hi.sub(2))];
    const shift = shiftOf(square(upper).add(square(before)), upper.mul(coupling), square(lower).add(square(coupling)));
    const first = entry(d, lo);
    return [{ d, e, bases }, [square(first).sub(shift), first.mul(entry(e, lo))]];
  },
  chase({ d, e, bases: [u, v] }, bulge, k) {
    const [[upper, lower], [coupling, next]] = [entryPair(d, k), entryPair(e, k)];
    const right = rotationOf(bulge);
    const [corner, beside] = rotated(right, [upper, coupling]);
    const left = rotationOf([corner, lower.mul(right.sin)]);
    const [coupled, last] = rotated(left, [beside, lower.mul(right.cos)]);
    const band = {
      d: withPair(d, k, [left.length, last]),
      e: withPair(e, k, [coupled, next.mul(left.cos)]),
      bases: [withRowsRotated(u, k, left), withRowsRotated(v, k, right)],
    };
    return [band, [coupled, next.mul(left.sin)], right.length];
  },
};

function iterated(band: Band, like: NDArray): NDArray[] {
  const [signed, u, v] = diagonalise(BIDIAGONAL, band, like);
  return [abs(signed), where(asColumn(less(signed, 0)), u.neg(), u), v];
}

/** The band without its last row, and with its last column rotated into the others, which leaves a null vector there. */
function withoutLastRow(d: NDArray, e: NDArray): Band {
  const [last, identity] = [d.size - 1, identityFor(d)];
  type Carry = [bulge: NDArray, vector: NDArray];
  const step = ([bulge, vector]: Carry, [diagonal, above, row]: NDArray[]): [Carry, NDArray[]] => {
    const rotation = rotationOf([diagonal, bulge]);
    const [kept, passed] = rotated(rotation, [row, vector]);
    return [
      [above.mul(rotation.sin).neg(), passed],
      [rotation.length, above.mul(rotation.cos), kept],
    ];
  };
  const rows = [d.slice([0, last]), pad(e.slice([0, last - 1]), [[1, 0]]), identity.slice([0, last])];
  const [[, vector], [diagonal, above, v]] = scan(step, [e.slice(last - 1), identity.slice(last)], rows, {
    reverse: true,
  });
  return {
    d: pad(diagonal, [[0, 1]]),
    e: pad(above.slice([1, null]), [[0, 2]]),
    bases: [identity, concatenate([v, vector.reshape([1, -1])])],
  };
}

const differenceOfSquares: Gap = (a, b) =>
  difference(a, b).mul(a.value.add(b.value).add(a.rank.add(b.rank).mul(GRAIN)));

/**
 * Each stretch lacks its last row, so its last value is 0 and its last right vector is a null vector. A merge puts back
 * the row z between two halves, and BᵀB gains z zᵀ. A rotation of the two null vectors gives all their weight to the
 * first. The second stays a null vector, and is set aside as a pole so distant that it comes out last and unmixed.
 */
const merge: Merge = (halves, d, e) => {
  const row = innerEdges(halves).mul(asColumn(stack([d, e])));
  const [size, places] = [row.shape[1], arange(row.size)];
  const [isMiddle, isLast] = [equal(places, size - 1), equal(places, 2 * size - 1)];
  const replaced = (x: NDArray, middle: NDArray | number, last: NDArray | number): NDArray =>
    where(isMiddle, middle, where(isLast, last, x));
  const ends = row.slice([], -1);
  const [first, second] = where(less(abs(ends), GRAIN), 0, ends);
  const rotation = rotationOf([first, second]);
  // The middle pole must come first among the zeros.
  const poles = replaced(maximum(halves.values.reshape([-1]), GRAIN ** 2), 0, SET_ASIDE);
  const roots = secularRoots(differenceOfSquares, poles, replaced(row.reshape([-1]), rotation.length, 0));

  const [u, v] = halves.bases;
  const left = normalised(where(isMiddle, 1, roots.vectors.mul(roots.values)), u);
  const unrotated = normalised(roots.vectors, v);
  const [middle, last] = [size - 1, -1].map((j) => asColumn(unrotated.slice([], j)));
  const right = replaced(unrotated, ...rotated({ ...rotation, sin: rotation.sin.neg() }, [middle, last]));
  return {
    values: sqrt(maximum(square(where(less(roots.origins, GRAIN), 0, roots.origins)).add(roots.offsets), 0)),
    edges: combinedEdges(right, halves.edges),
    bases: [combined(left, u), combined(right, v)],
  };
};

/** The padding ends in the row that the whole lacks. */
function divided(d: NDArray, e: NDArray, like: NDArray): NDArray[] {
  const [n, shape] = [d.size, leavesFor(d.size + 1)];
  const padded = (x: NDArray, value: number): NDArray =>
    pad(x, [[0, shape[0] * shape[1] - n]], { value }).reshape(shape);
  const solveLeaf = (own: NDArray, beside: NDArray): Solved =>
    leafOf(iterated(withoutLastRow(own, beside), like), like);
  const { values, bases } = conquer(padded(d, PADDING), padded(e, 0), solveLeaf, merge);
  return [values.slice([0, n]), ...bases.map((x) => x.slice([0, n], [0, n]))];
}

/** `[s, u, v]`, in falling order and with a vector in each row, for the diagonal `d` and `e` above it, of which the last is 0. */
export function bidiagonalFactors(d: NDArray, e: NDArray): NDArray[] {
  const parts = inUnits(d, e, (diagonal, beside) =>
    isDivided(d.size)
      ? divided(diagonal, beside, d)
      : iterated({ d: diagonal, e: beside, bases: [identityFor(d), identityFor(d)] }, d),
  );
  const order = argsort(parts[0].neg());
  return parts.map((x) => at(x, order).get());
}
