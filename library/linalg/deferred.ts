/**
 * The reduction of a matrix to a band, which `eigh` and `svd` start with. Each step multiplies the whole matrix by a
 * vector and subtracts two outer products from it. Within a panel the subtractions are put off, so that the matrix is
 * only read, and one matrix product makes them at the end.
 */
import { abs, arange, at, less, minimum, outer, sub, take, where, zeros } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Shape } from "../../core/shape.js";
import { scan, whileLoop } from "../../transforms/index.js";
import * as tree from "../tree/leaves.js";
import { isBlocked, PANEL_WIDTH, type Pair } from "./blocks.js";

/** Each step reads all that its panel has put off, so these panels are narrower than those of LU. */
const PANEL_STEPS = 16;
/** A stage's loop has fixed shapes, and reads what it has finished with too. This share of the rest wastes 40%. */
const STAGE_SHARE = 1 / 3;
/** The last stage is reached when the rest is this small, or has this share of all the work. */
const LAST_STAGE = { size: 160, work: 1 / 16 };

/**
 * The rest of a panel rounds in proportion to what it has put off. That is about √n times the largest entry in a random
 * matrix, but n times in one with a common offset, so a step that weighs this many times the first is made at once.
 */
const HEAVY_STEP = 2;

/** What a step may read of the matrix. */
export interface Matrix {
  row(j: NDArray): NDArray;
  column(j: NDArray): NDArray;
  /** A x. */
  times(x: NDArray): NDArray;
  /** xᵀ A. */
  timesLeft(x: NDArray): NDArray;
}

/** Step `j` gives the factors of two outer products to subtract, what to record, and uᵀ A v for its two reflections. */
export type Step<Y> = (a: Matrix, j: NDArray) => { products: [Pair, Pair]; record: Y; weight: NDArray };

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

function runAtOnce(step: Step<Records>, start: NDArray): Records {
  const advance = (a: NDArray, j: NDArray): [NDArray, Records] => {
    const { products, record } = step(stored(a), j);
    return [a.sub(outer(...products[0]).add(outer(...products[1]))), record];
  };
  return scan(advance, start, arange(start.shape[0]))[1];
}

/** A panel ends early after a step that is heavier than `heaviest`. */
function runInPanels(step: Step<Records>, start: NDArray, count: number, heaviest: NDArray): [NDArray, Records] {
  type Progress = { j: NDArray; records: Records };
  type Stage = Progress & { a: NDArray };
  type Panel = Progress & { factors: NDArray[]; room: NDArray };
  const blank = (rows: number, shape: Shape): NDArray => zeros([rows, ...shape], { dtype: start.dtype });

  const runPanel = ({ a, ...progress }: Stage): Stage => {
    const advance = ({ j, records, factors: [p, q], room }: Panel): Panel => {
      const { products, record, weight } = step(lessProduct(stored(a), p, q), j);
      const i = room.sub(1);
      const extended = (rows: NDArray, side: number): NDArray =>
        at(at(rows, i).set(products[0][side]), i.add(PANEL_STEPS)).set(products[1][side]);
      return {
        j: j.add(1),
        records: tree.map((rows: NDArray, row: NDArray): NDArray => at(rows, j).set(row), records, record),
        factors: [p, q].map(extended),
        room: where(less(heaviest, abs(weight)), 0, i),
      };
    };
    const { j, records, factors } = whileLoop(({ room }: Panel) => less(0, room), advance, {
      ...progress,
      factors: a.shape.map((size) => blank(2 * PANEL_STEPS, [size])),
      room: minimum(sub(count, progress.j), PANEL_STEPS),
    });
    return { j, records, a: a.sub(factors[0].T.matmul(factors[1])) };
  };

  const j = zeros([], { dtype: "int32" });
  const records = tree.map(({ shape }: NDArray) => blank(count, shape), step(stored(start), j).record);
  const end = whileLoop((stage: Stage) => less(stage.j, count), runPanel, { a: start, j, records });
  return [end.a, end.records];
}

/**
 * Takes a step for each row of `a`, which is not tall, and gives the stacked records of each stage. A stage drops the
 * rows and columns that earlier ones finished, and counts its steps from 0.
 */
export function reduceInStages<Y extends Records>(step: Step<Y>, a: NDArray): Y[] {
  const [whole, width] = a.shape;
  if (!isBlocked(whole)) return [runAtOnce(step, a) as Y];
  const heaviest = abs(a)
    .max()
    .mul(HEAVY_STEP * Math.sqrt(width));
  const stages: Y[] = [];
  for (let rest = a, size = whole; size > 0; size = rest.shape[0]) {
    const isLast = size <= LAST_STAGE.size || (size / whole) ** 3 <= LAST_STAGE.work;
    const count = isLast ? size : PANEL_WIDTH * Math.round((size * STAGE_SHARE) / PANEL_WIDTH);
    const [reduced, records] = runInPanels(step, rest, count, heaviest);
    stages.push(records as Y);
    rest = reduced.slice([count, null], [count, null]);
  }
  return stages;
}
