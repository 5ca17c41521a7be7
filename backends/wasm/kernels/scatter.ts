/** Scatters. Points that may share a target keep their order, so the result is the same on any number of threads. */
import { bytesPerElement } from "../../../core/dtype.js";
import { COMBINERS } from "../../../core/scalar.js";
import { range, sizeOf } from "../../../core/shape.js";
import { bytesIn, copyKernel, type Buffer, type Expr, type MapKernel, type ScatterKernel } from "../../lower/index.js";
import type { Place, Value } from "../assembly/function.js";
import { apply } from "../vector/elementwise.js";
import { LANES, loadLanes, spread, storeLanes, type Lanes } from "../vector/lanes.js";
import { exprCost, padding, unrolling } from "./cost.js";
import { Evaluator, variesAlong } from "./evaluate.js";
import { cornerOf, countTiles, firstTile, growTile, moveTile, NO_AXIS, productOf, stepsOf } from "./loops.js";
import { vectorsOf, walk, type Sizes, type Tile } from "./loops.js";
import { mapRoutine } from "./map.js";
import { PARALLEL_WORK, TILE_WORK, type Context, type Routine, type Schedule } from "./routine.js";

/** Threads that share a row take at least this many elements of it each. */
const LEAST_ROW_SHARE = 512;
/** Rows of this length are worth sharing out by their target, which has every thread read every index. */
const LEAST_OWNED_ROW = 32;
const MOST_OWNERS = 8;
/** A float32 sum with more terms than this for each element of its target gathers them in float64. */
const CROWDED = 256;

function update({ site }: Evaluator, { combine }: ScatterKernel, places: readonly Place[], next: Lanes): void {
  const { fn } = site;
  const earlier = (): Lanes => fn.fence(() => loadLanes(fn, next.dtype, places));
  storeLanes(fn, places, combine === "set" ? next : apply(site, COMBINERS[combine], earlier(), next));
}

/** Computes a vector of points at a time, and applies them one by one. */
function scatterElements(context: Context, kernel: ScatterKernel, tile: Tile, steps: Sizes): void {
  const { fn } = context;
  const { extents, target, value, guard } = kernel;
  walk(fn, tile, range(extents.length), steps, cornerOf(tile), (block) => {
    const [vector] = vectorsOf(block, extents.length - 1);
    const at = new Evaluator(context, vector);
    const values = at.value(value);
    at.places(target).forEach((place, lane) => {
      const write = (): void => update(at, kernel, [place], vector.count > 1 ? spread(fn, values, lane) : values);
      if (guard) fn.when(at.lane(guard, lane), write);
      else write();
    });
  });
}

/** Applies whole rows: those that pass the guard, and whose address `isOwned`. */
function scatterRows(
  context: Context,
  kernel: ScatterKernel,
  tile: Tile,
  steps: Sizes,
  isOwned?: (address: Value) => Value,
): void {
  const { fn } = context;
  const { extents, target, value, guard } = kernel;
  const axis = extents.length - 1;
  walk(fn, tile, range(axis), steps, cornerOf(tile), (row) => {
    const start = new Evaluator(context, vectorsOf(row, NO_AXIS)[0]);
    const [{ base }] = start.places(target);
    const tests = [guard && start.lane(guard, 0), isOwned?.(base)].filter((test) => test !== undefined);
    const write = (): void =>
      walk(fn, tile, [axis], steps, row, (block) => {
        for (const vector of vectorsOf(block, axis)) {
          const at = new Evaluator(context, vector);
          update(at, kernel, at.places(target), at.value(value));
        }
      });
    if (tests.length === 0) write();
    else
      fn.when(
        tests.reduce((a, b) => fn.op("i32.and", a, b)),
        write,
      );
  });
}

function scatterRoutine(kernel: ScatterKernel, threads: number): Routine {
  const { extents, target, value, guard, collides } = kernel;
  const [axes, axis, points] = [range(extents.length), extents.length - 1, sizeOf(extents)];
  const free = axes.filter((each) => (collides & (1 << each)) === 0);
  const movesRows = free.includes(axis) && ![guard, target.dynamic].some((expr) => expr && variesAlong(expr, axis));
  const cost = exprCost(value, axis) + (movesRows ? 8 : 48);
  const work = points * cost * padding(extents, axis);

  const steps = stepsOf(axes.length, [axis, LANES * (movesRows && points >= 256 ? unrolling(cost / 2) : 1)]);
  const least = extents.map((extent, each) =>
    free.includes(each) ? Math.min(extent, each === axis ? LEAST_ROW_SHARE : 1) : extent,
  );
  const sizes = growTile(extents, least, free, (TILE_WORK * productOf(extents, free)) / work);
  const tiles = countTiles(extents, sizes, axes);

  // Each owner takes the rows that start in every so many runs of the target.
  const isShared = movesRows && extents[axis] >= LEAST_OWNED_ROW && work >= PARALLEL_WORK;
  const owners = isShared ? Math.min(Math.ceil(threads / tiles), MOST_OWNERS) : 1;
  const runBytes = Math.max(
    sizes[axis] * bytesPerElement(value.dtype),
    Math.floor(bytesIn(target.buffer) / owners / 16),
  );
  return {
    tiles: tiles * owners,
    work,
    scratchBytes: 0,
    emit(context, index) {
      const { fn, pointerOf } = context;
      const tile = moveTile(
        fn,
        firstTile(extents, sizes),
        axes,
        owners > 1 ? fn.op("i32.div_u", index, owners) : index,
      );
      const isOwned = (address: Value): Value => {
        const run = fn.op("i32.div_u", fn.op("i32.sub", address, pointerOf(target.buffer)), runBytes);
        return fn.op("i32.eq", fn.op("i32.rem_u", run, owners), fn.op("i32.rem_u", index, owners));
      };
      if (movesRows) scatterRows(context, kernel, tile, steps, owners > 1 ? isOwned : undefined);
      else scatterElements(context, kernel, tile, steps);
    },
  };
}

const converted = (arg: Expr, { dtype }: Buffer): Expr => ({ kind: "convert", dtype, varies: arg.varies, arg });

function conversion(from: Buffer, to: Buffer): MapKernel {
  const copy = copyKernel(from, to);
  return { ...copy, value: converted(copy.value, to) };
}

export function scheduleScatter(kernel: ScatterKernel, threads: number): Schedule {
  const { extents, target, value, combine } = kernel;
  const { buffer } = target;
  if (combine !== "sum" || buffer.dtype !== "float32" || sizeOf(extents) <= CROWDED * buffer.size) {
    return { routines: [scatterRoutine(kernel, threads)] };
  }
  const partials: Buffer = { dtype: "float64", size: buffer.size };
  const wide = { ...kernel, target: { ...target, buffer: partials }, value: converted(value, partials) };
  const [before, after] = [conversion(buffer, partials), conversion(partials, buffer)].map(mapRoutine);
  return { routines: [before, scatterRoutine(wide, threads), after], partials };
}
