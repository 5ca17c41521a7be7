/** Elementwise kernels. */
import { range, sizeOf } from "../../../core/shape.js";
import type { Expr, MapKernel } from "../../lower/index.js";
import type { Value } from "../assembly/function.js";
import { LANES } from "../vector/lanes.js";
import { accessCost, addressesIn, cheapestAxis, exprCost, padding, unrolling } from "./cost.js";
import { Evaluator, orderOf } from "./evaluate.js";
import { watchForNaN, withPlainProducts, type NaNWatch } from "./hopeful.js";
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
} from "./loops.js";
import { TILE_WORK, type Context, type Routine } from "./routine.js";

/** The side of a tile in which reads and writes run different ways. Its cache lines all stay at hand. */
const TRANSPOSED_TILE = 64;

/** Fewer points than this are not worth the code of an unrolled loop. */
const UNROLLED_POINTS = 256;
/** From this many, even a costly body is written four times. */
const LONG_POINTS = 2 ** 16;
const MOST_INTERLEAVED_COST = 400;

/** The axis along which some load is contiguous while it jumps along the last one. */
function crossingAxis(extents: Sizes, value: Expr): number {
  const crossing = addressesIn(value).find(({ strides }) => Math.abs(strides[extents.length - 1]) >= LANES);
  return crossing?.strides.findIndex((stride, axis) => Math.abs(stride) === 1 && extents[axis] >= LANES) ?? NO_AXIS;
}

/** The steps of a loop that handles `copies` vectors in each turn. */
function stepsFor(extents: Sizes, axis: number, crossing: number, copies: number): Sizes {
  const [last, steps] = [extents.length - 1, stepsOf(extents.length, [axis, LANES])];
  if (copies === 1) return steps;
  if (crossing !== NO_AXIS) return steps.with(crossing, LANES);
  if (axis === last) return steps.with(axis, LANES * copies);
  return extents[last] <= copies ? steps.with(last, extents[last]) : steps;
}

export function mapRoutine({ extents, target, value }: MapKernel): Routine {
  const [axes, last, points] = [range(extents.length), extents.length - 1, sizeOf(extents)];
  const costAlong = (axis: number): number => exprCost(value, axis) + accessCost(target, axis);
  const crossing = points >= UNROLLED_POINTS && extents[last] >= LANES ? crossingAxis(extents, value) : NO_AXIS;
  const axis = crossing === NO_AXIS ? cheapestAxis(axes, (each) => costAlong(each) * padding(extents, each)) : last;
  const cost = costAlong(axis);
  const work = points * cost * padding(extents, axis);
  const isLong = points >= LONG_POINTS && cost <= MOST_INTERLEAVED_COST;
  const copies = isLong ? 4 : points >= UNROLLED_POINTS ? unrolling(cost) : 1;
  const steps = stepsFor(extents, axis, crossing, copies);

  const least = steps.map((step, each) => {
    const isSide = crossing !== NO_AXIS && (each === crossing || each === last);
    return Math.min(extents[each], isSide ? TRANSPOSED_TILE : step);
  });
  const sizes =
    sizeOf(least) >= TRANSPOSED_TILE ** 2 ? least : growTile(extents, least, axes, (TILE_WORK * points) / work);

  const mapTile = (context: Context, index: Value, stored: Expr, by: Sizes, watch?: NaNWatch): void => {
    const tile = moveTile(context.fn, firstTile(extents, sizes), axes, index);
    walk(context.fn, tile, axes, by, cornerOf(tile), (block) => {
      // The vectors advance together, so that the processor has one's work to do while another's waits for a result.
      const evaluators = vectorsOf(block, axis).map((vector) => new Evaluator(context, vector));
      for (const expr of orderOf(stored)) for (const at of evaluators) at.advance(expr);
      const values = evaluators.map((at) => at.store(target, stored));
      watch?.(values);
    });
  };
  const isRepeatable = addressesIn(value).every(({ buffer }) => buffer !== target.buffer);
  const plain = isRepeatable ? withPlainProducts(value, work) : undefined;
  return {
    tiles: countTiles(extents, sizes, axes),
    work,
    scratchBytes: 0,
    emit: (context, index) => mapTile(context, index, value, plain ? stepsFor(extents, axis, crossing, 1) : steps),
    attempt:
      plain &&
      ((context, index) => watchForNaN(context.fn, plain, (watch) => mapTile(context, index, plain, steps, watch))),
  };
}
