/** Scatters. Points that may share a target keep their order, so the result is the same on any number of threads. */
import { bytesPerElement } from "../../../core/dtype.js";
import { range, sizeOf } from "../../../core/shape.js";
import {
  bytesIn,
  copyKernel,
  type Buffer,
  type Expr,
  type MapKernel,
  type ScatterKernel,
} from "../../../compiler/lower/index.js";
import type { Place, Value } from "../code/function.js";
import { CACHE_LINE, MIN_LANES, type Processor } from "../processor.js";
import { spread } from "../vector/shuffle.js";
import { cheapest, exprCost, unrolling, vectoringsOf, workPerPoint } from "./cost.js";
import { Evaluator, variesAlong } from "./evaluate.js";
import { HOT, hotRowsBytes } from "./hot-rows.js";
import { cornerOf, countTiles, firstTile, growTile, moveTile, NO_AXIS, productOf, roundUp, stepsOf } from "./loops.js";
import { vectorsOf, walk, type Block, type Sizes, type Tile } from "./loops.js";
import { mapRoutine } from "./map.js";
import type { Context, Routine, Schedule } from "./routine.js";
import { rowSpacing, RowWriter } from "./row-writer.js";

/** Threads that share a row take at least this many elements of it each. */
const LEAST_ROW_SHARE = 512;
/** Rows of this length are worth sharing out by their target, which has every thread read every index. */
const LEAST_OWNED_ROW = 32;
const MOST_OWNERS = 8;
/** Each owner has this many runs of the target, which evens out indices that cluster. */
const RUNS_PER_OWNER = 16;
/** The rows that an owner sifts at a time, and the scratch that lists them. */
const BATCH = 256;
const LIST_BYTES = 4 * BATCH;
/** The cost of applying a vector of updates to a row, and to scattered elements. */
const [ROW_COST, ELEMENTS_COST] = [8, 48];
/** Fewer points than this are not worth the code of an unrolled loop. */
const UNROLLED_POINTS = 256;
/** A float32 sum with more updates than this for each element converts its whole target to float64, and back. */
const CROWDED = 16;

/** Computes a vector of points at a time, and applies them one by one. */
function scatterElements(context: Context, kernel: ScatterKernel, tile: Tile, steps: Sizes, writer: RowWriter): void {
  const { fn } = context;
  const { extents, target, value, guard } = kernel;
  walk(fn, tile, range(extents.length), steps, cornerOf(tile), (block) => {
    const [vector] = vectorsOf(fn, block, extents.length - 1);
    const at = new Evaluator(context, vector);
    const values = at.value(value);
    at.places(target).forEach(({ base, delta }, lane) => {
      const update = vector.count > 1 ? spread(fn, values, lane) : values;
      const write = (): void => writer.apply(cornerOf(tile), fn.add(base, delta), () => update);
      if (guard) fn.when(at.lane(guard, lane), write);
      else write();
    });
  });
}

/** Applies an entire row, if it passes the guard. */
function scatterRow(context: Context, { target, value, guard }: ScatterKernel, writer: RowWriter, row: Block): void {
  const { fn } = context;
  const start = new Evaluator(context, vectorsOf(fn, row, NO_AXIS)[0]);
  const [{ base, delta }] = start.places(target);
  const write = (): void =>
    writer.apply(row, fn.add(base, delta), (vector) => new Evaluator(context, vector).value(value));
  if (guard) fn.when(start.lane(guard, 0), write);
  else write();
}

/**
 * Visits the rows whose target `isOwned`. A branch on that would be mispredicted half of the time, and so keep the
 * processor from fetching several rows at once. Each batch is therefore first sifted, without branches, into `list`.
 */
function eachOwnedRow(
  context: Context,
  { extents, target }: ScatterKernel,
  tile: Tile,
  list: Value,
  isOwned: (address: Value) => Value,
  body: (row: Block) => void,
): void {
  const { fn } = context;
  const axis = extents.length - 2;
  const entry = (i: Value): Place => ({ base: fn.add(list, fn.times(i, 4)), delta: 0 });
  const steps = stepsOf(extents.length, [axis, BATCH]);
  walk(fn, tile, range(axis + 1), steps, cornerOf(tile), ({ at, widths }) => {
    const rowAt = (index: Value): Block => ({ at: at.with(axis, index), widths: widths.with(axis, 1) });
    const batch = firstTile(widths, widths);
    const count = fn.variable(0);
    walk(fn, batch, [axis], stepsOf(extents.length, [axis, MIN_LANES]), cornerOf(batch), (some) => {
      const first = fn.add(at[axis], some.at[axis]);
      const [vector] = vectorsOf(fn, { ...rowAt(first), widths: some.widths }, axis);
      new Evaluator(context, vector).places(target).forEach(({ base, delta }, lane) => {
        const listed = count.get();
        fn.store(entry(listed), fn.add(first, lane));
        count.set(fn.add(listed, isOwned(fn.add(base, delta))));
      });
    });
    const listed = count.get();
    fn.when(listed, () => fn.loop(0, listed, 1, (i) => body(rowAt(fn.fence(() => fn.load("int.load", entry(i)))))));
  });
}

const isFloat32Sum = ({ combine, target }: ScatterKernel): boolean =>
  combine === "sum" && target.buffer.dtype === "float32";

const freeAxes = ({ extents, collides }: ScatterKernel): number[] =>
  range(extents.length).filter((axis) => (collides & (1 << axis)) === 0);

/** The most updates that can meet in one element. */
const mostCollisions = (kernel: ScatterKernel): number =>
  sizeOf(kernel.extents) / productOf(kernel.extents, freeAxes(kernel));

function movesRows(kernel: ScatterKernel): boolean {
  const axis = kernel.extents.length - 1;
  const isIndexed = [kernel.guard, kernel.target.dynamic].some((expr) => expr && variesAlong(expr, axis));
  return freeAxes(kernel).includes(axis) && !isIndexed;
}

function scatterRoutine(kernel: ScatterKernel, processor: Processor): Routine {
  const { extents, target, value } = kernel;
  const [axes, axis, points] = [range(extents.length), extents.length - 1, sizeOf(extents)];
  const [free, rowAxis] = [freeAxes(kernel), movesRows(kernel) ? axis : NO_AXIS];
  const costWith = (lanes: number): number =>
    exprCost(value, { axis, lanes }) + (rowAxis === NO_AXIS ? ELEMENTS_COST : ROW_COST);
  const workWith = (lanes: number): number => points * costWith(lanes) * workPerPoint(extents, { axis, lanes });
  const { lanes } = cheapest(vectoringsOf(processor, rowAxis === NO_AXIS ? [] : [axis]), (each) =>
    workWith(each.lanes),
  );
  const work = workWith(lanes);

  const copies = rowAxis !== NO_AXIS && points >= UNROLLED_POINTS ? unrolling((costWith(MIN_LANES) * lanes) / 8) : 1;
  const steps = stepsOf(axes.length, [axis, lanes * copies]);
  const least = extents.map((extent, each) =>
    free.includes(each) ? Math.min(extent, each === axis ? LEAST_ROW_SHARE : 1) : extent,
  );
  const sizes = growTile(extents, least, free, (processor.tileWork * productOf(extents, free)) / work);
  const tiles = countTiles(extents, sizes, axes);

  const length = sizes[rowAxis] ?? 1;
  const rows = Math.ceil(target.buffer.size / rowSpacing(kernel, rowAxis));
  const mayCrowd = isFloat32Sum(kernel) && mostCollisions(kernel) > HOT;
  const hot = mayCrowd ? { updates: sizeOf(sizes) / length, rows, length } : undefined;

  // Each owner takes the rows that start in every so many runs of the target.
  const isShared =
    length >= LEAST_OWNED_ROW && axis > 0 && sizes[axis - 1] === extents[axis - 1] && work >= processor.parallelWork;
  const owners = isShared ? Math.min(2 ** Math.floor(Math.log2(Math.ceil(processor.threads / tiles))), MOST_OWNERS) : 1;
  const rowBytes = length * bytesPerElement(target.buffer.dtype);
  const runBits = Math.floor(Math.log2(Math.max(rowBytes, bytesIn(target.buffer) / owners / RUNS_PER_OWNER)));
  const hotBytes = hot ? roundUp(hotRowsBytes(hot), CACHE_LINE) : 0;
  return {
    lanes,
    tiles: tiles * owners,
    work,
    scratchBytes: hotBytes + (owners > 1 ? LIST_BYTES : 0),
    emit(context, index) {
      const { fn, pointerOf } = context;
      const number = owners > 1 ? fn.op("int.div_u", index, owners) : index;
      const tile = moveTile(fn, firstTile(extents, sizes), axes, number);
      const isOwned = (address: Value): Value => {
        const run = fn.op("int.shr_u", fn.op("int.sub", address, pointerOf(target.buffer)), runBits);
        return fn.op("int.eq", fn.op("int.and", fn.op("int.xor", run, index), owners - 1), 0);
      };
      const writer = new RowWriter(context, kernel, tile, rowAxis, steps, hot);
      const applyRow = (row: Block): void => scatterRow(context, kernel, writer, row);
      if (rowAxis === NO_AXIS) scatterElements(context, kernel, tile, steps, writer);
      else if (owners === 1) walk(fn, tile, range(axis), steps, cornerOf(tile), applyRow);
      else eachOwnedRow(context, kernel, tile, fn.add(context.scratch, hotBytes), isOwned, applyRow);
      writer.finish();
    },
  };
}

const converted = (arg: Expr, { dtype }: Buffer): Expr => ({ kind: "convert", dtype, varies: arg.varies, arg });

function conversion(from: Buffer, to: Buffer): MapKernel {
  const copy = copyKernel(from, to);
  return { ...copy, value: converted(copy.value, to) };
}

export function scheduleScatter(kernel: ScatterKernel, processor: Processor): Schedule {
  const { extents, target, value } = kernel;
  const { buffer } = target;
  const isCrowded = !movesRows(kernel) && mostCollisions(kernel) > HOT && sizeOf(extents) > CROWDED * buffer.size;
  if (!isFloat32Sum(kernel) || !isCrowded) return { routines: [scatterRoutine(kernel, processor)] };
  const partials: Buffer = { dtype: "float64", size: buffer.size };
  const wide = { ...kernel, target: { ...target, buffer: partials }, value: converted(value, partials) };
  const [before, after] = [conversion(buffer, partials), conversion(partials, buffer)].map((each) =>
    mapRoutine(each, processor),
  );
  return { routines: [before, scatterRoutine(wide, processor), after], partials };
}
