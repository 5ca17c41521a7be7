/** Chooses how a reduction's loops are vectorised and cut. */
import { range, sizeOf } from "../../../core/shape.js";
import type { ReduceKernel } from "../../lower/index.js";
import { LANES } from "../vector/lanes.js";
import { addressesIn, cheapestAxis, exprCost, padding, unrolling } from "./cost.js";
import { countTiles, endingIn, growTile, NO_AXIS, productOf, stepsOf, type Sizes } from "./loops.js";
import { PARALLEL_WORK, TILE_WORK } from "./routine.js";
import { cut, ENOUGH_TILES, type Cuts } from "./segments.js";

/** The most terms that one lane of one register takes in. */
const STRETCH = 64;
/** The same where each term lies in a distant row: few enough rows for the cache and its prefetcher to follow. */
const STRETCH_OF_ROWS = 8;
/** The most results of a tile whose totals wait in scratch memory. */
const TILE_RESULTS = 2048;
/** The most terms of a result that are written out one by one, as in a pooling window or a sum over coordinates. */
const UNROLLED_TERMS = 4;

export interface Layout extends Cuts {
  readonly kept: readonly number[];
  readonly reduced: readonly number[];
  /** The vector axis of the terms, and that of the results. If they are the same, each lane has a result of its own. */
  readonly axis: number;
  readonly resultAxis: number;
  readonly steps: Sizes;
  /** Those of a tile along the kept axes, and of a stretch along the others. */
  readonly sizes: Sizes;
  readonly work: number;
}

export function layOut({ extents, kept: rank, term, value }: ReduceKernel): Layout {
  const [kept, reduced] = [range(rank), range(extents.length - rank, rank)];
  const [points, results] = [sizeOf(extents), productOf(extents, kept)];
  const costAlong = (axis: number): number =>
    (exprCost(term, axis) + 1) * padding(extents, axis) + (axis < rank ? 0 : (16 * results) / points);
  const axis = cheapestAxis([...kept, ...reduced], costAlong);
  const isAcross = axis < rank;
  const resultAxis = isAcross ? axis : rank - 1;
  const work = points * costAlong(axis) + results * exprCost(value, resultAxis);

  // Several registers hide the latency of each other's additions: along the vector axis, or one for each of four rows.
  const isShort = isAcross && points / results <= UNROLLED_TERMS;
  const copies =
    points < 64 || isShort ? 1 : unrolling(Math.max(exprCost(term, axis) / 2, exprCost(value, resultAxis) / 4));
  const steps =
    isAcross || rank === 0
      ? stepsOf(extents.length, [axis, LANES * copies])
      : stepsOf(extents.length, [resultAxis, copies > 1 ? LANES : 1], [axis, LANES]);
  if (isShort && unrolling(exprCost(term, axis)) > 1) for (const each of reduced) steps[each] = extents[each];

  const jumps = addressesIn(term).some(({ strides }) => Math.abs(strides.at(-1)!) >= 256 && strides[axis] !== 0);
  const stretch = !isAcross ? STRETCH * steps[axis] : jumps && points > 2 ** 18 ? STRETCH_OF_ROWS : STRETCH;
  const least = steps.map((step, each) => Math.min(step, extents[each]));
  const stretchSizes = growTile(extents, least, reduced, stretch);
  const stretches = countTiles(extents, stretchSizes, reduced);

  const fitting = (TILE_WORK * results) / work;
  const order = resultAxis === NO_AXIS ? kept : endingIn(kept, resultAxis);
  const sizes = growTile(
    extents,
    stretchSizes,
    order,
    isAcross && stretches > 1 ? Math.min(TILE_RESULTS, Math.max(fitting, extents[axis])) : fitting,
  );
  const tiles = countTiles(extents, sizes, kept);
  const most = Math.min(ENOUGH_TILES / tiles, work / TILE_WORK / tiles, points / results / 128);
  return { kept, reduced, axis, resultAxis, steps, sizes, work, ...cut(stretches, work < PARALLEL_WORK ? 1 : most) };
}
