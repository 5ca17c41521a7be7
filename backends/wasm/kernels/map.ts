/** Elementwise kernels. */
import { range, sizeOf } from "../../../core/shape.js";
import type { Expr, MapKernel } from "../../lower/index.js";
import type { Value } from "../assembly/function.js";
import { LANES } from "../vector/lanes.js";
import { accessCost, addressesIn, cheapestAxis, exprCost, padding, unrolling } from "./cost.js";
import { Evaluator } from "./evaluate.js";
import { watchForNaN, withPlainProducts, type NaNWatch } from "./hopeful.js";
import { cornerOf, countTiles, firstTile, growTile, moveTile, NO_AXIS, stepsOf, vectorsOf, walk } from "./loops.js";
import { TILE_WORK, type Context, type Routine } from "./routine.js";

/** The side of a tile in which reads and writes run different ways. Its cache lines all stay at hand. */
const TRANSPOSED_TILE = 64;

/** Fewer points than this are not worth the code of an unrolled loop. */
const UNROLLED_POINTS = 256;

/** The axis along which some load is contiguous while it jumps along the last one. */
function crossingAxis({ extents, value }: MapKernel): number {
  const crossing = addressesIn(value).find(({ strides }) => Math.abs(strides[extents.length - 1]) >= LANES);
  return crossing?.strides.findIndex((stride, axis) => Math.abs(stride) === 1 && extents[axis] >= LANES) ?? NO_AXIS;
}

export function mapRoutine(kernel: MapKernel): Routine {
  const { extents, target, value } = kernel;
  const [axes, last, points] = [range(extents.length), extents.length - 1, sizeOf(extents)];
  const costAlong = (axis: number): number => exprCost(value, axis) + accessCost(target, axis);
  const crossing = points >= UNROLLED_POINTS && extents[last] >= LANES ? crossingAxis(kernel) : NO_AXIS;
  const axis = crossing === NO_AXIS ? cheapestAxis(axes, (each) => costAlong(each) * padding(extents, each)) : last;
  const cost = costAlong(axis);

  const copies = points >= UNROLLED_POINTS ? unrolling(cost) : 1;
  const steps = stepsOf(axes.length, [axis, LANES]);
  if (crossing !== NO_AXIS) steps[crossing] = copies > 1 ? LANES : 1;
  else if (axis === last && copies > 1) steps[axis] *= copies;
  else if (copies > 1 && extents[last] <= LANES) steps[last] = extents[last];

  const least = steps.map((step, each) => {
    const isBlocked = crossing !== NO_AXIS && (each === crossing || each === last);
    return Math.min(extents[each], isBlocked ? TRANSPOSED_TILE : step);
  });
  const work = points * cost * padding(extents, axis);
  const isBlocked = crossing !== NO_AXIS && sizeOf(least) >= TRANSPOSED_TILE ** 2;
  const sizes = isBlocked ? least : growTile(extents, least, axes, (TILE_WORK * points) / work);

  const mapTile = (context: Context, index: Value, stored: Expr, watch?: NaNWatch): void => {
    const tile = moveTile(context.fn, firstTile(extents, sizes), axes, index);
    walk(context.fn, tile, axes, steps, cornerOf(tile), (block) => {
      const values = vectorsOf(block, axis).map((vector) => new Evaluator(context, vector).store(target, stored));
      watch?.(values);
    });
  };
  const isRepeatable = addressesIn(value).every(({ buffer }) => buffer !== target.buffer);
  const plain = isRepeatable ? withPlainProducts(value, work) : undefined;
  return {
    tiles: countTiles(extents, sizes, axes),
    work,
    scratchBytes: 0,
    emit: (context, index) => mapTile(context, index, value),
    attempt:
      plain && ((context, index) => watchForNaN(context.fn, plain, (watch) => mapTile(context, index, plain, watch))),
  };
}
