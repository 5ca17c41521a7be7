/** Scatters. Points that may share a target keep their order, so the result is the same on any number of threads. */
import { COMBINERS } from "../../../core/scalar.js";
import { range, sizeOf } from "../../../core/shape.js";
import type { Buffer, Expr, MapKernel, ScatterKernel } from "../../lower/index.js";
import type { Place } from "../assembly/function.js";
import { apply } from "../vector/elementwise.js";
import { LANES, loadLanes, spread, storeLanes, type Lanes } from "../vector/lanes.js";
import { exprCost, padding, unrolling } from "./cost.js";
import { Evaluator, variesAlong } from "./evaluate.js";
import { cornerOf, countTiles, firstTile, growTile, moveTile, NO_AXIS, stepsOf, vectorsOf, walk } from "./loops.js";
import { mapRoutine } from "./map.js";
import { TILE_WORK, type Routine, type Schedule } from "./routine.js";

/** Threads that share a row take at least this many elements of it each, and so whole cache lines. */
const LEAST_ROW_SHARE = 32;

/** A float32 sum with more terms than this for each element of its target gathers them in float64. */
const CROWDED = 256;

function scatterRoutine({ extents, target, value, guard, combine, collides }: ScatterKernel): Routine {
  const [axes, axis, points] = [range(extents.length), extents.length - 1, sizeOf(extents)];
  const addressing = [guard, target.dynamic].filter((expr) => expr !== undefined);
  const free = axes.filter((each) => (collides & (1 << each)) === 0);
  const movesRows = free.includes(axis) && !addressing.some((expr) => variesAlong(expr, axis));
  const cost = exprCost(value, axis) + (movesRows ? 8 : 48);
  const work = points * cost * padding(extents, axis);

  const steps = stepsOf(axes.length, [axis, LANES * (movesRows && points >= 256 ? unrolling(cost) : 1)]);
  const least = extents.map((extent, each) =>
    free.includes(each) ? Math.min(extent, each === axis ? LEAST_ROW_SHARE : 1) : extent,
  );
  const freePoints = free.reduce((product, each) => product * extents[each], 1);
  const sizes = growTile(extents, least, free, (TILE_WORK * freePoints) / work);

  return {
    tiles: countTiles(extents, sizes, axes),
    work,
    scratchBytes: 0,
    emit(context, index) {
      const { fn } = context;
      const guarded = (at: Evaluator, lane: number, body: () => void): void =>
        guard ? fn.when(at.lane(guard, lane), body) : body();
      const update = ({ site }: Evaluator, places: readonly Place[], next: Lanes): void => {
        const earlier = (): Lanes => fn.fence(() => loadLanes(fn, next.dtype, places));
        storeLanes(fn, places, combine === "set" ? next : apply(site, COMBINERS[combine], earlier(), next));
      };
      const tile = moveTile(fn, firstTile(extents, sizes), axes, index);
      const outerAxes = movesRows ? axes.slice(0, -1) : axes;
      walk(fn, tile, outerAxes, steps, cornerOf(tile), (outer) => {
        for (const vector of vectorsOf(outer, movesRows ? NO_AXIS : axis)) {
          const at = new Evaluator(context, vector);
          const places = at.places(target);
          if (movesRows) {
            guarded(at, 0, () =>
              walk(fn, tile, [axis], steps, outer, (block) => {
                for (const part of vectorsOf(block, axis)) {
                  const inRow = new Evaluator(context, part);
                  update(inRow, inRow.places(target), inRow.value(value));
                }
              }),
            );
          } else {
            const values = at.value(value);
            places.forEach((place, lane) =>
              guarded(at, lane, () => update(at, [place], vector.count > 1 ? spread(fn, values, lane) : values)),
            );
          }
        }
      });
    },
  };
}

const converted = (arg: Expr, { dtype }: Buffer): Expr => ({ kind: "convert", dtype, varies: arg.varies, arg });

function conversion(from: Buffer, to: Buffer): MapKernel {
  const whole = { offset: 0, strides: [1] };
  const load: Expr = { kind: "load", dtype: from.dtype, varies: 1, address: { buffer: from, ...whole } };
  return { kind: "map", extents: [from.size], target: { buffer: to, ...whole }, value: converted(load, to) };
}

export function scheduleScatter(kernel: ScatterKernel): Schedule {
  const { extents, target, value, combine } = kernel;
  const { buffer } = target;
  if (combine !== "sum" || buffer.dtype !== "float32" || sizeOf(extents) <= CROWDED * buffer.size) {
    return { routines: [scatterRoutine(kernel)] };
  }
  const partials: Buffer = { dtype: "float64", size: buffer.size };
  const wide = scatterRoutine({
    ...kernel,
    target: { ...target, buffer: partials },
    value: converted(value, partials),
  });
  return {
    routines: [mapRoutine(conversion(buffer, partials)), wide, mapRoutine(conversion(partials, buffer))],
    partials,
  };
}
