/**
 * Attention by blocks of queries. A block's scores are used while they are in cache and then dropped. The derivative
 * keeps only each query's peak and total, and computes the scores again (Dao et al., 2022).
 */
import { headroom } from "../../core/functions/moments.js";
import { arange, concatenate, exp, lessEqual, moveaxis, where, zerosLike } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { range, sizeOf, type Shape } from "../../core/shape.js";
import * as tree from "../tree/leaves.js";
import { named } from "../../transforms/api/named.js";
import { checkpoint, jvp, scan, stopGradient } from "../../transforms/index.js";
import { belowPeak, probabilities } from "./softmax.js";

/** Fewer queries than this would not repay reading all the keys and values for them. */
const BLOCK_QUERIES = 128;
/** Nor would fewer scores than this repay an iteration. */
const BLOCK_SCORES = 2 ** 17;
/** Under a causal mask each run of blocks stops at its last key. Four runs do 5/8 of the work, and each is compiled. */
const CAUSAL_RUNS = 4;

/** All have two axes or more. Those that may be left out broadcast to the scores. */
export type Operands = {
  readonly q: NDArray;
  readonly k: NDArray;
  readonly v: NDArray;
  readonly bias?: NDArray;
  readonly mask?: NDArray;
  /** The last key that each query sees. */
  readonly horizon?: NDArray;
};

export interface Geometry {
  /** `[..., queries, keys]`. */
  readonly scores: Shape;
  /** Whether query `i` is known to see no key after `i`. */
  readonly isTriangular: boolean;
}

/** Arrays by name. `k` and `v` have a row for each key, and the others for each query, or one for all. */
type Arrays = Readonly<Record<string, NDArray>>;
type Attended = Record<"out" | "total" | "shift", NDArray>;

/** So many blocks of so many queries, from `start` on, which see only the leading `keys`. */
type Run = Readonly<Record<"start" | "blocks" | "queries" | "keys", number>>;

function scoresOf({ q, k, bias, mask, horizon }: Operands): NDArray {
  let scores: NDArray = q.matmul(moveaxis(k, -1, -2));
  if (bias) scores = scores.add(bias);
  if (horizon) scores = where(lessEqual(arange(k.shape[k.ndim - 2]), horizon), scores, -Infinity);
  return mask ? where(mask, scores, -Infinity) : scores;
}

const blockQueries = (scores: Shape): number =>
  BLOCK_QUERIES * Math.ceil(BLOCK_SCORES / BLOCK_QUERIES / sizeOf(scores.toSpliced(-2, 1)));

function runsOf({ scores, isTriangular }: Geometry): Run[] {
  const [[queries, keys], size] = [scores.slice(-2), blockQueries(scores)];
  const blocks = Math.floor(queries / size);
  const count = isTriangular ? Math.min(CAUSAL_RUNS, blocks) : 1;
  const starts = range(count + 1).map((i) => size * Math.ceil((i * blocks) / count));
  return starts.flatMap((start, i) => {
    const end = starts[i + 1] ?? queries;
    const [each, seen] = [Math.min(size, end - start), isTriangular ? Math.min(end, keys) : keys];
    return end === start ? [] : [{ start, blocks: (end - start) / each, queries: each, keys: seen }];
  });
}

const along = (x: NDArray, axis: number, start: number, end: number): NDArray =>
  x.slice(...range(x.ndim + axis).map(() => []), [start, end]);

/** Applies `f` to each block of each of some trees, and joins its results, which have a row for each query. */
function byBlocks<R extends Arrays>(geometry: Geometry, f: (...parts: Arrays[]) => R, ...wholes: Arrays[]): R {
  const results = runsOf(geometry).map(({ start, blocks, queries, keys }): Arrays => {
    const [shared, stacked] = [0, 1].map(() => wholes.map((): Record<string, NDArray> => ({})));
    wholes.forEach((whole, i) => {
      for (const [name, x] of Object.entries(whole)) {
        const seen = (name === "bias" || name === "mask") && x.shape.at(-1) !== 1 ? along(x, -1, 0, keys) : x;
        if (name === "k" || name === "v") shared[i][name] = along(x, -2, 0, keys);
        else if (x.shape.at(-2) === 1) shared[i][name] = seen;
        else {
          const rows = along(seen, -2, start, start + blocks * queries);
          stacked[i][name] = moveaxis(rows.reshape(rows.shape.toSpliced(-2, 1, blocks, queries)), -3, 0);
        }
      }
    });
    const block = checkpoint((rows: Arrays[]): Arrays => f(...rows.map((own, i) => ({ ...shared[i], ...own }))));
    const [, stacks] = scan((_: null, rows: Arrays[]): [null, Arrays] => [null, block(rows)], null, stacked);
    return tree.map(
      (x: NDArray): NDArray => moveaxis(x, 0, -3).reshape(x.shape.slice(1).with(-2, blocks * queries)),
      stacks,
    );
  });
  const joined = (name: string): NDArray =>
    concatenate(
      results.map((result) => result[name]),
      { axis: -2 },
    );
  return Object.fromEntries(Object.keys(results[0]).map((name) => [name, joined(name)])) as R;
}

/** The weighted values and the sum of the weights. */
function sumsOf(shifted: NDArray, v: NDArray): Record<"out" | "total", NDArray> {
  const weights = exp(shifted);
  return { out: weights.matmul(v), total: weights.sum({ axis: -1, keepDims: true }) };
}

function blockValues(block: Arrays): Attended {
  const { shifted, shift, isMasked } = belowPeak(-1, scoresOf(block as Operands));
  const sums = sumsOf(shifted, block.v);
  const total = where(isMasked, 1, sums.total);
  return { out: sums.out.div(total), total, shift };
}

/** The quotient rule, with the tangents of the sums from forward mode. */
function blockTangents({ out, total, shift, ...block }: Arrays, directions: Arrays): Arrays {
  const sums = (moved: Arrays): Arrays =>
    sumsOf(scoresOf({ ...block, ...moved } as Operands).sub(stopGradient(shift)), moved.v);
  const point = Object.fromEntries(Object.keys(directions).map((name) => [name, block[name]]));
  const [, slopes] = jvp(sums, [point], [directions]);
  return { out: slopes.out.sub(slopes.total.mul(out)).div(total), total: slopes.total };
}

/** A geometry, with the name of each operand in turn. */
type Settings = Geometry & { readonly names: readonly string[] };

const byName = ({ names }: Settings, arrays: readonly NDArray[]): Arrays =>
  Object.fromEntries(names.map((name, i) => [name, arrays[i]]));

const blocked: (settings: Settings, ...operands: NDArray[]) => Attended = named("nn.attention", {
  body: (settings: Settings, ...operands: NDArray[]) => byBlocks(settings, blockValues, byName(settings, operands)),
  jvp(settings, primals, tangents) {
    const [results, { q, k, v, bias }] = [blocked(settings, ...primals), byName(settings, tangents)];
    const { out, total } = byBlocks(
      settings,
      blockTangents,
      { ...byName(settings, primals), ...results },
      { q, k, v, ...(bias ? { bias } : {}) },
    );
    return [results, { out, total, shift: zerosLike(results.shift) }];
  },
});

/** Scores that are few, or no larger than the operands, are stored. */
export function attended(geometry: Geometry, operands: Operands): NDArray {
  const [{ scores }, { q, v }] = [geometry, operands];
  const [queries, keys] = scores.slice(-2);
  const isLong = queries >= 2 * blockQueries(scores) && keys > q.shape[q.ndim - 1] + v.shape[v.ndim - 1];
  if (!isLong) return probabilities(-1, scoresOf(operands)).matmul(v);
  // The values are summed before they are divided by the total weight, which must not overflow.
  const scaled = { ...operands, v: v.mul(headroom(keys)) };
  return blocked({ ...geometry, names: Object.keys(scaled) }, ...Object.values(scaled)).out.div(headroom(keys));
}
