/**
 * The reduction of a matrix to a band, which `eigh` and `svd` start with. Each step multiplies the whole matrix by a
 * vector and subtracts two outer products from it. Within a panel the subtractions are put off, so that the matrix is
 * only read, and one matrix product makes them at the end.
 */
import { arange, at, minimum, outer, take, zeros } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { scan } from "../../transforms/index.js";
import * as tree from "../tree/leaves.js";
import { fromPanels, isBlocked, PANEL_WIDTH, type Pair } from "./blocks.js";

/** Each step reads all that its panel has put off, so these panels are narrower than those of LU. */
const PANEL_STEPS = 16;
/** A stage's loop has fixed shapes, and reads what it has finished with too. This share of the rest wastes 40%. */
const STAGE_SHARE = 1 / 3;
/** The last stage is reached when the rest is this small, or has this share of all the work. */
const LAST_STAGE = { size: 160, work: 1 / 16 };

/** What a step may read of the matrix. */
export interface Matrix {
  row(j: NDArray): NDArray;
  column(j: NDArray): NDArray;
  /** A x. */
  times(x: NDArray): NDArray;
  /** xᵀ A. */
  timesLeft(x: NDArray): NDArray;
}

/** Step `j` gives the factors of the two outer products to subtract, and what to record of it. */
export type Step<Y> = (a: Matrix, j: NDArray) => [products: [Pair, Pair], record: Y];

type Records = Record<string, NDArray>;

const stored = (a: NDArray): Matrix => ({
  row: (j) => at(a, j).get(),
  column: (j) => take(a, j, { axis: 1 }),
  times: (x) => a.matmul(x),
  timesLeft: (x) => x.matmul(a),
});

/** A - Pᵀ Q. */
const lessProduct = (a: Matrix, p: NDArray, q: NDArray): Matrix => ({
  row: (j) => a.row(j).sub(stored(p).column(j).matmul(q)),
  column: (j) => a.column(j).sub(stored(q).column(j).matmul(p)),
  times: (x) => a.times(x).sub(q.matmul(x).matmul(p)),
  timesLeft: (x) => a.timesLeft(x).sub(p.matmul(x).matmul(q)),
});

function runAtOnce(step: Step<Records>, start: NDArray, count: number): [NDArray, Records] {
  const advance = (a: NDArray, j: NDArray): [NDArray, Records] => {
    const [[first, second], record] = step(stored(a), j);
    return [a.sub(outer(...first).add(outer(...second))), record];
  };
  return scan(advance, start, arange(count));
}

function runInPanels(step: Step<Records>, start: NDArray, count: number): [NDArray, Records] {
  const runPanel = (a: NDArray, steps: NDArray): [NDArray, Records] => {
    const advance = ([p, q]: NDArray[], [i, j]: Pair): [NDArray[], Records] => {
      const [[first, second], record] = step(lessProduct(stored(a), p, q), j);
      const extended = (rows: NDArray, side: number): NDArray =>
        at(at(rows, i).set(first[side]), i.add(PANEL_STEPS)).set(second[side]);
      return [[p, q].map(extended), record];
    };
    const empty = a.shape.map((size): NDArray => zeros([2 * PANEL_STEPS, size], { dtype: a.dtype }));
    const [[p, q], records] = scan(advance, empty, [arange(PANEL_STEPS), steps]);
    return [a.sub(p.T.matmul(q)), records];
  };
  // Only the last stage has a short panel, which repeats its last step to no effect on the records that are kept.
  const steps = minimum(arange(PANEL_STEPS * Math.ceil(count / PANEL_STEPS)), count - 1);
  const [rest, records] = scan(runPanel, start, steps.reshape([-1, PANEL_STEPS]));
  return [rest, tree.map((x: NDArray) => fromPanels(x).slice([0, count]), records)];
}

/**
 * Takes a step for each row of `a`, which is not tall, and gives the stacked records of each stage. A stage drops the
 * rows and columns that earlier ones finished, and counts its steps from 0.
 */
export function reduceInStages<Y extends Records>(step: Step<Y>, a: NDArray, whole = a.shape[0]): Y[] {
  const [size] = a.shape;
  if (!isBlocked(size)) return [runAtOnce(step, a, size)[1] as Y];
  const isLast = size <= LAST_STAGE.size || (size / whole) ** 3 <= LAST_STAGE.work;
  const count = isLast ? size : PANEL_WIDTH * Math.round((size * STAGE_SHARE) / PANEL_WIDTH);
  const [rest, records] = runInPanels(step, a, count);
  return [records as Y, ...(isLast ? [] : reduceInStages(step, rest.slice([count, null], [count, null]), whole))];
}
