import { arange, at, concatenate, eye, outer, pad, tril, triu } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { scan } from "../../transforms/index.js";
import type { Qr } from "../types/linalg.js";
import { marginScale } from "./balance.js";
import { batched, checkMatrices, withRule } from "./batch.js";
import { assembled, cutColumns, cutRows, fromPanels, inPanels, isBlocked, joined, stripsOf } from "./blocks.js";
import { withHeight, type Pair, type Placed } from "./blocks.js";
import { gathered, inverted, reflected, reflector, type Reflections } from "./householder.js";
import { solveLower } from "./triangular.js";

/** A reflection for each of some columns, and those columns of R. All are rows here. */
type Cleared = [v: NDArray, columns: NDArray];

/** Clears each column below its place in `pivots`. */
function clearColumns(panel: NDArray, pivots: NDArray): Cleared {
  const step = (columns: NDArray, [i, j]: Pair): [NDArray, Pair] => {
    const [v, head] = reflector(at(columns, i).get(), j);
    return [columns.sub(outer(columns.matmul(v), v)), [v, head]];
  };
  const places = arange(pivots.size);
  const [columns, [v, heads]] = scan(step, panel, [places, pivots]);
  return [v, at(columns, places, pivots).set(heads)];
}

function clearStrip(strip: NDArray): Cleared {
  const diagonalRows = arange(strip.shape[0]);
  if (!isBlocked(strip.shape[0])) return clearColumns(strip, diagonalRows);
  const step = (columns: NDArray, [index, pivots]: Pair): [NDArray, Cleared] => {
    const cleared = clearColumns(at(inPanels(columns), index).get(), pivots);
    const { v, t } = gathered(cleared[0]);
    return [columns.sub(columns.matmul(v.T).matmul(t.T).matmul(v)), cleared];
  };
  const panels = inPanels(diagonalRows);
  const [, [v, columns]] = scan(step, strip, [arange(panels.shape[0]), panels]);
  return [fromPanels(v), fromPanels(columns)];
}

/** The reflections that make a matrix upper triangular, and that square triangle. The matrix is not wide. */
export function triangularise(a: NDArray): [runs: Reflections[], r: NDArray] {
  const [n, blocks] = [a.shape[1], [] as Placed[]];
  let rest = a;
  const runs = stripsOf(n).map((width) => {
    const [start, [left, right]] = [n - rest.shape[1], cutColumns(rest, width)];
    const [v, columns] = clearStrip(left.T);
    const run = gathered(v);
    const [beside, below] = cutRows(reflected(run, right), width);
    blocks.push([triu(columns.T.slice([0, width])), start, start], [beside, start, start + width]);
    rest = below;
    return run;
  });
  return [runs, assembled(a.slice([0, n]), blocks)];
}

/** The leading columns of Q. Each run finds the identity in its own rows and columns, as later runs leave those alone. */
function basisOf([run, ...later]: readonly Reflections[], n: number): NDArray {
  const [width, height] = run.v.shape;
  const identity = eye(width, { dtype: run.v.dtype });
  if (later.length === 0) return reflected(inverted(run), withHeight(identity, height));
  const indented = pad(basisOf(later, n - width), [
    [0, 0],
    [width, 0],
  ]);
  return reflected(inverted(run), concatenate([withHeight(identity, n).T, indented]));
}

function factor(a: NDArray): Pair {
  const scale = marginScale(a);
  const [runs, r] = triangularise(a.mul(scale));
  return [basisOf(runs, a.shape[1]), r.div(scale)];
}

/** Qᵀ dA R⁻¹ is the sum of the skew Qᵀ dQ and the upper triangle dR R⁻¹. */
const tallFactors: (a: NDArray) => Pair = withRule("qr", factor, ([a], [da]): [Pair, Pair] => {
  const [q, r] = tallFactors(a);
  const scaled = solveLower(r.T, da.T).T;
  const inner = q.T.matmul(scaled);
  const upper = triu(inner).add(tril(inner, { k: -1 }).T);
  return [
    [q, r],
    [scaled.sub(q.matmul(upper)), upper.matmul(r)],
  ];
});

const factors = batched((a): Pair => {
  const [height, width] = a.shape;
  if (a.size === 0) return [a.slice([], [0, 0]), a.slice([0, 0])];
  if (height >= width) return tallFactors(a);
  const [square, rest] = cutColumns(a, height);
  const [q, r] = tallFactors(square);
  return [q, joined([r, q.T.matmul(rest)])];
});

/**
 * The thin factors `[q, r]`: `q` has orthonormal columns, `r` is upper triangular, and `q · r` is `a`.
 * @example const [q, r] = linalg.qr(array([[3, 1], [4, 2], [0, 5]]));
 */
export function qr<A extends NDArray, G = unknown>(a: Checked<A, Qr<G, A>>): Result<Qr<G, A>, Pair>;
export function qr(a: NDArray): Pair {
  return factors(checkMatrices("linalg.qr", a, arguments));
}
