/**
 * Reductions. Terms are combined in registers a stretch at a time, and a float32 sum gathers its stretches in
 * float64. Where the results are too few to share out, the stretches are dealt into segments, whose partial
 * results a second reduction combines. Both cuts depend on the shape alone.
 */
import { bytesPerElement, type DType } from "../../../core/dtype.js";
import { COMBINERS, identityOf, type ScalarFunction } from "../../../core/scalar.js";
import { range, sizeOf, stridesOf } from "../../../core/shape.js";
import type { Address, Buffer, ContractKernel, ReduceKernel } from "../../lower/index.js";
import type { Local, Value } from "../assembly/function.js";
import { convert, widenMask } from "../vector/convert.js";
import { addProduct, apply } from "../vector/elementwise.js";
import { blend, constant, LANES, literal, mapParts, shuffle, type Lanes, type Site } from "../vector/lanes.js";
import { Accumulator } from "./accumulator.js";
import { addressesIn, cheapestAxis, exprCost, padding, unrolling } from "./cost.js";
import { Evaluator, readView, siteOf, viewFrom, viewOf, writeView, type View } from "./evaluate.js";
import { cornerOf, countTiles, firstTile, growTile, moveTile, NO_AXIS, productOf, stepsOf } from "./loops.js";
import { vectorsOf, walk, type Block, type Sizes, type Tile, type Vector } from "./loops.js";
import { PARALLEL_WORK, TILE_WORK, type Context, type Routine, type Schedule } from "./routine.js";

/** The most terms that one lane of one register takes in. */
const STRETCH = 64;
/** The same where each term lies in a row of its own: few enough rows for the prefetcher to follow. */
const STRETCH_OF_ROWS = 16;
/** The most results of a tile whose totals wait in scratch memory. */
const TILE_RESULTS = 1024;
/** Segments are added until there are about this many tiles. */
const ENOUGH_TILES = 64;

interface Layout {
  readonly kept: readonly number[];
  readonly reduced: readonly number[];
  /** The vector axis of the terms, and that of the results. */
  readonly axis: number;
  readonly resultAxis: number;
  readonly steps: Sizes;
  /** Those of a tile along the kept axes, and of a stretch along the others. */
  readonly sizes: Sizes;
  readonly stretches: number;
  readonly segments: number;
  readonly work: number;
}

function layOut({ extents, kept: rank, term, value }: ReduceKernel): Layout {
  const [kept, reduced] = [range(rank), range(extents.length - rank, rank)];
  const [points, terms] = [sizeOf(extents), productOf(extents, reduced)];
  const folding = (axis: number): number => (axis < rank ? 0 : 16 / terms);
  const axis = cheapestAxis(
    [...kept, ...reduced],
    (each) => (exprCost(term, each) + 1) * padding(extents, each) + folding(each),
  );
  const cost = exprCost(term, axis) + 1;
  const copies = points < 64 ? 1 : unrolling(cost / 2);
  const isAcross = axis < rank;
  const resultAxis = isAcross ? axis : rank - 1;
  const steps = isAcross
    ? stepsOf(extents.length, [axis, LANES * copies])
    : stepsOf(extents.length, [resultAxis, copies > 1 ? LANES : 1], [axis, LANES * (rank > 0 ? 1 : copies)]);

  const work = points * cost * padding(extents, axis) + (points / terms) * exprCost(value, resultAxis);
  const jumps =
    isAcross &&
    addressesIn(term).some(({ strides }) => Math.abs(strides[extents.length - 1]) >= 256 && strides[axis] !== 0);
  const stretch = isAcross ? (jumps && points > 2 ** 18 ? STRETCH_OF_ROWS : STRETCH) : STRETCH * steps[axis];
  const least = steps.map((step, each) => Math.min(step, extents[each]));
  const stretchSizes = growTile(extents, least, reduced, stretch);
  const stretches = countTiles(extents, stretchSizes, reduced);

  const fitting = Math.max(isAcross ? TILE_RESULTS : 1, (TILE_WORK * (points / terms)) / work);
  const order = resultAxis === NO_AXIS ? kept : [...kept.filter((each) => each !== resultAxis), resultAxis];
  const sizes = growTile(extents, stretchSizes, order, stretches > 1 ? Math.min(fitting, TILE_RESULTS) : fitting);
  const tiles = countTiles(extents, sizes, kept);
  const most = Math.min(ENOUGH_TILES / tiles, work / TILE_WORK / tiles, stretches / 4);
  const perSegment = Math.ceil(stretches / (work < PARALLEL_WORK ? 1 : Math.max(1, Math.floor(most))));
  return {
    kept,
    reduced,
    axis,
    resultAxis,
    steps,
    sizes,
    stretches,
    segments: Math.ceil(stretches / perSegment),
    work,
  };
}

type Join = (a: Lanes, b: Lanes) => Lanes;

/** Lane `r` of the result combines the lanes of `rows[r]`. */
function foldRows({ fn }: Site, join: Join, rows: readonly Lanes[]): Lanes {
  const { dtype } = rows[0];
  const one = (part: Local): Lanes => ({ dtype, parts: [part] });
  const fold = (a: Local, b: Local | undefined, evens: Sizes, odds: Sizes): Local =>
    join(one(shuffle(fn, a, b ?? a, evens)), one(shuffle(fn, a, b ?? a, odds))).parts[0];
  const halves = (a: Local, b: Local | undefined): Local => fold(a, b, [0, 1, 4, 5], [2, 3, 6, 7]);
  const [a, b, c, d] = rows.map(({ parts }) => parts.map(one).reduce(join).parts[0]);
  if (dtype === "float64") return { dtype, parts: c ? [halves(a, b), halves(c, d)] : [halves(a, b)] };
  const pairs = (x: Local, y: Local | undefined): Local => fold(x, y, [0, 4, 1, 5], [2, 6, 3, 7]);
  return one(halves(pairs(a, b), c && pairs(c, d)));
}

/** `x`, with `fill` in the lanes that do not count. */
function padLanes(site: Site, x: Lanes, fill: Lanes): Lanes {
  const { fn, count } = site;
  const mask: Lanes = { dtype: "bool", parts: [constant(fn, "int32", ...range(LANES).map((lane) => -(lane < count)))] };
  const masks = x.dtype === "float64" ? widenMask({ ...site, count: LANES }, mask) : mask;
  return mapParts(x.dtype, [masks, x, fill], (...parts) => blend(fn, ...(parts as [Local, Local, Local])));
}

/** The totals of one stretch, for each vector of a block of results. */
function reduceStretch(context: Context, kernel: ReduceKernel, layout: Layout, tile: Tile, results: Block): Lanes[] {
  const { fn } = context;
  const { term, combine } = kernel;
  const { reduced, axis, resultAxis, steps } = layout;
  const isAcross = axis === resultAxis;
  const site = siteOf(context, LANES);
  const join: Join = (a, b) => apply(site, COMBINERS[combine], a, b);
  const identity = literal(fn, term.dtype, identityOf(combine, term.dtype));

  // Each vector of the widest block has a register. One of a narrower block uses the register at the same shift.
  const widest = reduced.reduce(
    (widths, each) => widths.with(each, Math.min(steps[each], tile.extents[each])),
    results.widths,
  );
  const vectors = vectorsOf({ at: results.at, widths: widest }, axis);
  const registers = new Map(
    vectors.map(({ shift, count }) => [shift.join(), new Accumulator(fn, identity, isAcross ? count : LANES)]),
  );
  walk(fn, tile, reduced, steps, results, (block) => {
    for (const vector of vectorsOf(block, axis)) {
      const [at, register] = [new Evaluator(context, vector), registers.get(vector.shift.join())!];
      if (!isAcross && vector.count < LANES) {
        register.set(join(register.get(), padLanes(at.site, at.value(term), identity)));
      } else if (combine === "sum" && term.kind === "apply" && term.fn === "mul") {
        register.set(addProduct(site, register.get(), at.value(term.args[0]), at.value(term.args[1])));
      } else {
        register.set(join(register.get(), at.value(term)));
      }
    }
  });
  const totals = Array.from(registers.values(), (register) => register.get());
  if (isAcross) return totals;
  const rows = range(results.widths[resultAxis] ?? 1).map((row) =>
    totals.filter((_, i) => (vectors[i].shift[resultAxis] ?? 0) === row).reduce(join),
  );
  return [foldRows(site, join, rows)];
}

const gatheringDType = ({ combine, term: { dtype } }: ReduceKernel): DType =>
  combine === "sum" && dtype === "float32" ? "float64" : dtype;

function reduceRoutine(kernel: ReduceKernel, layout: Layout, partials: Buffer | undefined): Routine {
  const { extents, combine, target, value } = kernel;
  const { kept, reduced, resultAxis, steps, sizes, stretches, segments, work } = layout;
  const dtype = gatheringDType(kernel);
  const tiles = countTiles(extents, sizes, kept);
  const combiner: ScalarFunction = COMBINERS[combine];

  const emit = (context: Context, index: Value): void => {
    const { fn } = context;
    const segment = segments > 1 ? fn.op("i32.div_u", index, tiles) : 0;
    const tile = moveTile(fn, firstTile(extents, sizes), kept, segments > 1 ? fn.op("i32.rem_u", index, tiles) : index);
    const eachResult = (body: (vector: Vector, total: Lanes) => void, stretch?: Tile): void =>
      walk(fn, tile, kept, steps, cornerOf(tile), (block) => {
        const totals = stretch ? reduceStretch(context, kernel, layout, stretch, block) : [];
        vectorsOf(block, resultAxis).forEach((vector, i) => body(vector, totals[i]));
      });
    const finish = (vector: Vector, total: Lanes): void => new Evaluator(context, vector, total).store(target, value);
    if (stretches === 1) return eachResult(finish, tile);

    const totals = viewFrom(fn, tile, context.scratch, dtype, stridesOf(sizes.slice(0, kept.length)));
    eachResult((vector) => writeView(fn, totals, vector, literal(fn, dtype, identityOf(combine, dtype))));
    const [first, end] = segmentRange(context, segment, segments, stretches);
    fn.loop(first, end, 1, (stretch) => {
      const gather = (vector: Vector, total: Lanes): void => {
        const site = siteOf(context, vector.count);
        const earlier = fn.fence(() => readView(fn, totals, vector));
        writeView(fn, totals, vector, apply(site, combiner, earlier, convert(site, total, dtype)));
      };
      eachResult(gather, moveTile(fn, tile, reduced, stretch));
    });
    eachResult((vector) => {
      const total = fn.fence(() => readView(fn, totals, vector));
      if (partials) writeView(fn, segmentView(context, target, partials, segment), vector, total);
      else finish(vector, total);
    });
  };
  const scratchBytes = stretches > 1 ? productOf(sizes, kept) * bytesPerElement(dtype) : 0;
  return { tiles: tiles * segments, work, scratchBytes, emit };
}

/** The first of a segment's stretches, and the one after its last. */
export function segmentRange({ fn }: Context, segment: Value, segments: number, stretches: number): [Value, Value] {
  const perSegment = Math.ceil(stretches / segments);
  const first = fn.times(segment, perSegment);
  return [first, fn.min(fn.add(first, perSegment), stretches)];
}

/** One segment's share of `partials`, laid out as the target is. */
export function segmentView(context: Context, target: Address, partials: Buffer, segment: Value): View {
  const { fn } = context;
  const view = viewOf(context, { ...target, buffer: partials });
  return { ...view, origin: fn.add(view.origin, fn.times(segment, target.buffer.size * bytesPerElement(view.dtype))) };
}

/** Combines the segments of `partials`, and does the kernel's elementwise work on the totals. */
export function combineSegments(kernel: ReduceKernel | ContractKernel, kept: number, partials: Buffer): Routine {
  const { target, value } = kernel;
  const extents = [...kernel.extents.slice(0, kept), partials.size / target.buffer.size];
  const address = { buffer: partials, offset: 0, strides: [...target.strides.slice(0, kept), target.buffer.size] };
  const term = { kind: "load", dtype: partials.dtype, varies: 2 ** extents.length - 1, address } as const;
  const combine = kernel.kind === "reduce" ? kernel.combine : "sum";
  const second: ReduceKernel = { kind: "reduce", combine, extents, kept, term, target, value };
  return reduceRoutine(second, { ...layOut(second), segments: 1 }, undefined);
}

export function scheduleReduce(kernel: ReduceKernel): Schedule {
  const layout = layOut(kernel);
  if (layout.segments === 1) return { routines: [reduceRoutine(kernel, layout, undefined)] };
  const partials = { dtype: gatheringDType(kernel), size: layout.segments * kernel.target.buffer.size };
  return {
    routines: [reduceRoutine(kernel, layout, partials), combineSegments(kernel, kernel.kept, partials)],
    partials,
  };
}
