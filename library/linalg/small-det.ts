/** Determinants up to 3 × 3, written out. They are exact for small integers, and no term cancels or leaves the range. */
import { abs, clip, equal, isnan, less, lessEqual, logicalAnd, pow, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { range } from "../../core/shape.js";
import { EPSILON, floatDTypeOf, TINY } from "../precision.js";
import { rowScaling, scalingOf } from "./balance.js";
import { withRule } from "./batch.js";
import type { Pair } from "./blocks.js";

/** Elimination without division multiplies four entries, so each may span an eighth of the range. */
const HALVINGS = 3;

/** Veltkamp's split into two floats of half the precision, whose products are exact. */
function halvesOf(x: NDArray): Pair {
  const spread = x.mul(2 ** Math.ceil((1 - Math.log2(EPSILON[floatDTypeOf(x)])) / 2) + 1);
  const high = spread.sub(spread.sub(x));
  return [high, x.sub(high)];
}

/** a d - b c. */
function minorOf(...entries: NDArray[]): NDArray {
  const [a, b, c, d] = entries.map(halvesOf);
  const part = (i: number, j: number): NDArray => a[i].mul(d[j]).sub(b[i].mul(c[j]));
  return part(0, 0)
    .add(part(0, 1).add(part(1, 0)))
    .add(part(1, 1));
}

const entriesOf = (a: NDArray): NDArray[][] =>
  range(a.shape[0]).map((i) => range(a.shape[0]).map((j) => a.slice(i, j)));

/** Chiò's condensation about the greatest entry of the first column. Rotating three rows keeps the sign. */
function condensed(rows: NDArray[][]): NDArray {
  if (rows.length === 2) return minorOf(...rows.flat());
  const [x, y, z] = rows.map(([first]) => abs(first));
  const [isFirst, isLast] = [logicalAnd(lessEqual(y, x), lessEqual(z, x)), less(y, z)];
  const [top, ...others] = rows.map((row, i) =>
    row.map((entry, j): NDArray => where(isFirst, entry, where(isLast, rows[(i + 2) % 3][j], rows[(i + 1) % 3][j]))),
  );
  const minors = others.flatMap((row) => [1, 2].map((j) => minorOf(top[0], top[j], row[0], row[j])));
  return minorOf(...minors).div(where(equal(top[0], 0), 1, top[0]));
}

/** The cofactor of each entry, as a polynomial whose derivatives hold everywhere. */
function cofactorsOf(rows: NDArray[][]): NDArray[][] {
  const entry = (i: number, j: number): NDArray => rows[i % rows.length][j % rows.length];
  const cofactor = (i: number, j: number): NDArray =>
    rows.length === 2
      ? entry(i + 1, j + 1).mul(i === j ? 1 : -1)
      : entry(i + 1, j + 1)
          .mul(entry(i + 2, j + 2))
          .sub(entry(i + 1, j + 2).mul(entry(i + 2, j + 1)));
  return rows.map((row, i) => row.map((_, j) => cofactor(i, j)));
}

const dotOf = (xs: NDArray[], ys: NDArray[]): NDArray =>
  xs.map((x, i): NDArray => x.mul(ys[i])).reduce((total, term) => total.add(term));

function determinantOf(a: NDArray): NDArray {
  const tiny = TINY[floatDTypeOf(a)];
  const rows = rowScaling(a, HALVINGS);
  const columns = scalingOf(abs(a.mul(rows.scale)).max({ axis: 0 }), HALVINGS);
  const scaled = condensed(entriesOf(a.mul(rows.scale).mul(columns.scale)));
  const half = pow(2, clip(rows.exponent.sum().add(columns.exponent.sum()).mul(-0.5), null, -Math.log2(tiny)));
  // Infinity has no halves.
  const entries = entriesOf(a);
  return where(isnan(scaled), dotOf(entries[0], cofactorsOf(entries)[0]), scaled.mul(half).mul(half));
}

/** The determinant of a 2 × 2 or 3 × 3 matrix. */
export const smallDeterminant: (a: NDArray) => NDArray = withRule("det", determinantOf, ([a], [da]): Pair => [
  smallDeterminant(a),
  dotOf(cofactorsOf(entriesOf(a)).flat(), entriesOf(da).flat()),
]);
