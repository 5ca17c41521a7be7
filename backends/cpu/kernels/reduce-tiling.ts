/** Chooses how a reduction's loops are vectorised and cut. */
import { isNarrow } from "../../../core/dtype.js";
import { range, sizeOf } from "../../../core/shape.js";
import type { ReduceKernel } from "../../../compiler/lower/index.js";
import { MIN_LANES, type Processor } from "../processor.js";
import { addressesIn, cheapest, exprCost, unrolling, vectoringsOf, workPerPoint } from "./cost.js";
import { countTiles, endingIn, growTile, NO_AXIS, productOf, stepsOf, type Sizes, type Vectoring } from "./loops.js";
import { cut, ENOUGH_TILES, type Cuts } from "./segments.js";

/** The most terms that one lane of one register takes in, which bounds the rounding error of a float32 sum. */
const CHUNK = 64;
/** The same where each term lies in a distant row: few enough rows for the cache and its prefetcher to follow. */
const CHUNK_OF_ROWS = 8;
/** Rows are distant if they lie this many elements apart, among this many points in all. */
const [DISTANT_STRIDE, UNCACHED_POINTS] = [256, 2 ** 18];
/** The most results of a tile whose totals wait in scratch memory. Narrow rows take twice as many to stream as well. */
const TILE_RESULTS = 2048;
/** The most terms of a result that are written out one by one, as in a pooling window or a sum over coordinates. */
const UNROLLED_TERMS = 4;
/** Fewer points than this are not worth the code of several accumulators. */
const UNROLLED_POINTS = 64;
/** The fewest terms in a segment, so that combining the segments costs little. */
const LEAST_SEGMENT = 128;

/** The vectors are those of the terms. */
export interface ReduceTiling extends Cuts, Vectoring {
  readonly kept: readonly number[];
  readonly reduced: readonly number[];
  /** The vector axis of the results. If it is that of the terms, each lane has a result of its own. */
  readonly resultAxis: number;
  readonly steps: Sizes;
  /** Those of a tile along the kept axes, and of a chunk along the others. */
  readonly sizes: Sizes;
  readonly work: number;
}

/** The work of joining a vector's lanes into one result. */
const foldWork = (lanes: number): number => 8 + 2 * lanes;

export function tileReduction({ extents, kept: rank, term, value }: ReduceKernel, processor: Processor): ReduceTiling {
  const [kept, reduced] = [range(rank), range(extents.length - rank, rank)];
  const [points, results] = [sizeOf(extents), productOf(extents, kept)];
  const workOf = (each: Vectoring): number =>
    points * (exprCost(term, each) + 1) * workPerPoint(extents, each) +
    (each.axis < rank ? 0 : results * foldWork(each.lanes));
  const vectoring = cheapest(vectoringsOf(processor, [...kept, ...reduced]), workOf);
  const { axis, lanes } = vectoring;
  const isAcross = axis < rank;
  const resultAxis = isAcross ? axis : rank - 1;
  const [termCost, valueCost] = [exprCost(term, vectoring), exprCost(value, { axis: resultAxis, lanes })];
  const work = workOf(vectoring) + results * valueCost * (isAcross ? MIN_LANES / lanes : 1);

  const distant = addressesIn(term).filter(
    ({ strides }) => Math.abs(strides.at(-1)!) >= DISTANT_STRIDE && strides[axis] !== 0,
  );
  const isDistant = isAcross && distant.length > 0 && points > UNCACHED_POINTS;
  // Narrow rows give few bytes an instruction. Written out, each has a load of its own, whose stride the prefetcher learns.
  const writesOutRows = isDistant && distant.some(({ buffer }) => isNarrow(buffer.dtype)) && unrolling(termCost) > 1;

  // Several registers hide the latency of each other's additions: along the vector axis, or one for each of four rows.
  const isShort = isAcross && points / results <= UNROLLED_TERMS;
  const copies =
    points < UNROLLED_POINTS || isShort
      ? 1
      : Math.min(writesOutRows ? 2 : Infinity, unrolling(Math.max(termCost / 2, valueCost / 4)));
  const steps =
    isAcross || rank === 0
      ? stepsOf(extents.length, [axis, lanes * copies])
      : stepsOf(extents.length, [resultAxis, copies > 1 ? MIN_LANES : 1], [axis, lanes]);
  if (isShort && unrolling(termCost) > 1) for (const each of reduced) steps[each] = extents[each];
  if (writesOutRows) steps[extents.length - 1] = CHUNK_OF_ROWS;

  const chunk = !isAcross ? CHUNK * steps[axis] : isDistant ? CHUNK_OF_ROWS : CHUNK;
  const least = steps.map((step, each) => Math.min(step, extents[each]));
  const chunkSizes = growTile(extents, least, reduced, chunk);
  const chunks = countTiles(extents, chunkSizes, reduced);

  const fitting = (processor.tileWork * results) / work;
  const order = resultAxis === NO_AXIS ? kept : endingIn(kept, resultAxis);
  const waiting = writesOutRows ? 2 * TILE_RESULTS : TILE_RESULTS;
  const tileResults = isAcross && chunks > 1 ? Math.min(waiting, Math.max(fitting, extents[axis])) : fitting;
  const sizes = growTile(extents, chunkSizes, order, tileResults);
  const tiles = countTiles(extents, sizes, kept);
  const most = Math.min(ENOUGH_TILES / tiles, work / processor.tileWork / tiles, points / results / LEAST_SEGMENT);
  const cuts = cut(chunks, work < processor.parallelWork ? 1 : most);
  return { ...vectoring, ...cuts, kept, reduced, resultAxis, steps, sizes, work };
}
