/** Elementwise kernels. */
import { range, sizeOf } from "../../../core/shape.js";
import type { Expr, MapKernel } from "../../../compiler/lower/index.js";
import type { Value } from "../code/function.js";
import { MIN_LANES, type Processor } from "../processor.js";
import { accessCost, addressesIn, cheapest, exprCost, unrolling, vectoringsOf, workPerPoint } from "./cost.js";
import { Evaluator, orderOf } from "./evaluate.js";
import { watchForNaN, withPlainProducts, type NaNWatch } from "./speculate.js";
import {
  cornerOf,
  countTiles,
  firstTile,
  growTile,
  moveTile,
  NO_AXIS,
  stepsOf,
  vectorsOf,
  walk,
  type Sizes,
  type Vectoring,
} from "./loops.js";
import { readingAhead } from "./prefetch.js";
import type { Context, Routine } from "./routine.js";
import { streamedBytes, streaming } from "./stream.js";

/** The side of a tile in which reads and writes run different ways. Its cache lines all stay at hand. */
const TRANSPOSED_TILE = 64;

/** Fewer points than this are not worth the code of an unrolled loop. */
const UNROLLED_POINTS = 256;
/** From this many, even a costly body is interleaved, unless its values alone would fill the registers. */
const LONG_POINTS = 2 ** 16;
const MOST_INTERLEAVED_COST = 400;

/** The axis along which some load is contiguous while it jumps along the last one. */
function crossingAxis(extents: Sizes, value: Expr): number {
  const crossing = addressesIn(value).find(({ strides }) => Math.abs(strides[extents.length - 1]) >= MIN_LANES);
  return crossing?.strides.findIndex((stride, axis) => Math.abs(stride) === 1 && extents[axis] >= MIN_LANES) ?? NO_AXIS;
}

/** The steps of a loop that handles `copies` vectors in each iteration. */
function stepsFor(extents: Sizes, { axis, lanes }: Vectoring, crossing: number, copies: number): Sizes {
  const [last, steps] = [extents.length - 1, stepsOf(extents.length, [axis, lanes])];
  if (copies === 1) return steps;
  if (crossing !== NO_AXIS) return steps.with(crossing, MIN_LANES);
  if (axis === last) return steps.with(axis, lanes * copies);
  return extents[last] <= MIN_LANES ? steps.with(last, extents[last]) : steps;
}

export function mapRoutine(kernel: MapKernel, processor: Processor): Routine {
  const { extents, target, value } = kernel;
  const [axes, last, points] = [range(extents.length), extents.length - 1, sizeOf(extents)];
  const costOf = (each: Vectoring): number => exprCost(value, each) + accessCost(target, each);
  const workOf = (each: Vectoring): number => points * costOf(each) * workPerPoint(extents, each);
  const crossing = points >= UNROLLED_POINTS && extents[last] >= MIN_LANES ? crossingAxis(extents, value) : NO_AXIS;
  const vectoring = cheapest(vectoringsOf(processor, crossing === NO_AXIS ? axes : [last]), workOf);
  const [{ axis, lanes }, work] = [vectoring, workOf(vectoring)];
  const cost = costOf({ axis, lanes: MIN_LANES });
  const isLong = points >= LONG_POINTS && cost <= MOST_INTERLEAVED_COST;
  const copies = Math.min(processor.interleave, isLong ? 4 : points >= UNROLLED_POINTS ? unrolling(cost) : 1);
  const steps = stepsFor(extents, vectoring, crossing, copies);

  const least = steps.map((step, each) => {
    const isSide = crossing !== NO_AXIS && (each === crossing || each === last);
    return Math.min(extents[each], isSide ? TRANSPOSED_TILE : step);
  });
  const sizes =
    sizeOf(least) >= TRANSPOSED_TILE ** 2
      ? least
      : growTile(extents, least, axes, (processor.tileWork * points) / work);

  const isRepeatable = addressesIn(value).every(({ buffer }) => buffer !== target.buffer);
  const scratchBytes = processor.streams && isRepeatable ? streamedBytes(kernel, sizes) : 0;
  const mapTile = (context: Context, index: Value, stored: Expr, by: Sizes, watch?: NaNWatch): void => {
    const tile = moveTile(context.fn, firstTile(extents, sizes), axes, index);
    const readAhead = readingAhead(stored, extents, axis, processor);
    const compute = (own: Context): void =>
      walk(own.fn, tile, axes, by, cornerOf(tile), (block) => {
        // The vectors advance together, so that the processor has one's work to do while another's waits for a result.
        const evaluators = vectorsOf(own.fn, block, axis).map((vector) => new Evaluator(own, vector));
        evaluators.forEach(readAhead);
        for (const expr of orderOf(stored)) for (const at of evaluators) at.advance(expr);
        const values = evaluators.map((at) => at.store(target, stored));
        watch?.(values);
      });
    if (scratchBytes > 0) streaming(context, kernel, tile, compute);
    else compute(context);
  };
  const plain = isRepeatable && processor.speculates ? withPlainProducts(value, work) : undefined;
  return {
    lanes,
    tiles: countTiles(extents, sizes, axes),
    work,
    scratchBytes,
    emit: (context, index) => mapTile(context, index, value, plain ? stepsFor(extents, vectoring, crossing, 1) : steps),
    attempt:
      plain &&
      ((context, index) => watchForNaN(context.fn, plain, (watch) => mapTile(context, index, plain, steps, watch))),
  };
}
