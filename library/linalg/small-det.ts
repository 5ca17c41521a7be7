/** Determinants up to 3 × 3, written out. They are exact for small integers, and no term cancels or leaves the range. */
import { abs, clip, equal, isfinite, isnan, less, lessEqual, logicalAnd, logicalNot } from "../../core/index.js";
import { onesLike, pow, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { whileLoop } from "../../transforms/index.js";
import { EPSILON, TINY } from "../precision.js";
import { rowScaling, scalingOf } from "./balance.js";
import { withRule } from "./batch.js";
import { entriesOf, type Pair } from "./blocks.js";

/** Elimination without division multiplies four entries, so each may span an eighth of the range. */
const HALVINGS = 3;

/** Veltkamp's split of a float64 into two of half the precision, whose products are exact. */
function halvesOf(x: NDArray): Pair {
  const spread = x.mul(2 ** 27 + 1);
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

/** The determinant is that of the 2 × 2 `entries`, over the `pivot`. */
type Condensed = Readonly<{ entries: NDArray[]; pivot: NDArray | number }>;

/** Chiò's condensation about the greatest entry of the first column. Rotating three rows keeps the sign. */
function condensed(a: NDArray): Condensed {
  const rows = entriesOf(a);
  if (rows.length === 2) return { entries: rows.flat(), pivot: 1 };
  const [x, y, z] = rows.map(([first]) => abs(first));
  const [isFirst, isLast] = [logicalAnd(lessEqual(y, x), lessEqual(z, x)), less(y, z)];
  const [top, ...others] = rows.map((row, i) =>
    row.map((entry, j): NDArray => where(isFirst, entry, where(isLast, rows[(i + 2) % 3][j], rows[(i + 1) % 3][j]))),
  );
  const entries = others.flatMap((row) => [1, 2].map((j) => minorOf(top[0], top[j], row[0], row[j])));
  return { entries, pivot: where(equal(top[0], 0), 1, top[0]) };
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

/** Laplace's expansion along the first row. */
const expanded = (rows: NDArray[][]): NDArray => dotOf(rows[0], cofactorsOf(rows)[0]);

function withScaling(a: NDArray): NDArray {
  const rows = rowScaling(a, HALVINGS);
  const columns = scalingOf(abs(a.mul(rows.scale)).max({ axis: 0 }), HALVINGS);
  const reduced = condensed(a.mul(rows.scale).mul(columns.scale));
  const scaled = minorOf(...reduced.entries).div(reduced.pivot);
  const half = pow(2, clip(rows.exponent.sum().add(columns.exponent.sum()).mul(-0.5), null, -Math.log2(TINY.float64)));
  // Infinity has no halves.
  return where(isnan(scaled), expanded(entriesOf(a)), scaled.mul(half).mul(half));
}

/** NaN if a product may have left the range: overflow leaves no finite result, and underflow matters only to a tiny one. */
function withoutScaling(a: NDArray): NDArray {
  const { entries, pivot } = condensed(a);
  const minor = minorOf(...entries);
  const size = entries.reduce((total, entry): NDArray => total.add(abs(entry)), onesLike(minor));
  const isSound = logicalAnd(less(size.mul(TINY.float64 / EPSILON.float64), abs(minor)), isfinite(minor));
  return where(isSound, minor.div(pivot), NaN);
}

function determinantOf(a: NDArray): NDArray {
  // In float64 the product of two float32 entries is exact, and that of three is in range.
  const widened = (row: NDArray[]): NDArray[] => row.map((entry) => entry.astype("float64"));
  if (a.dtype === "float32") return expanded(entriesOf(a).map(widened)).astype("float32");
  // A loop of at most one iteration: under `vmap` a `cond` would scale every stack, and this only one that needs it.
  const quick = withoutScaling(a);
  const retry = ([isNeeded]: Pair): Pair => [logicalNot(isNeeded), withScaling(where(isNeeded, a, 0))];
  return whileLoop(([isNeeded]: Pair) => isNeeded, retry, [isnan(quick), quick])[1];
}

/** The determinant of a 2 × 2 or 3 × 3 matrix. */
export const smallDeterminant: (a: NDArray) => NDArray = withRule("det", determinantOf, ([a], [da]): Pair => [
  smallDeterminant(a),
  dotOf(cofactorsOf(entriesOf(a)).flat(), entriesOf(da).flat()),
]);
