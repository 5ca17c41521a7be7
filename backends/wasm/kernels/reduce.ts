/** Reductions. Terms combine in registers a stretch at a time, and float32 sums gather the stretches in float64. */
import { bytesPerElement, type DType } from "../../../core/dtype.js";
import { COMBINERS, identityOf } from "../../../core/scalar.js";
import { range, stridesOf } from "../../../core/shape.js";
import type { Buffer, ContractKernel, ReduceKernel } from "../../lower/index.js";
import type { Local, Value } from "../assembly/function.js";
import { convert, widenMask } from "../vector/convert.js";
import { addProduct, apply } from "../vector/elementwise.js";
import { blend, constant, LANES, literal, mapParts, shuffle, type Lanes, type Site } from "../vector/lanes.js";
import { Accumulator } from "./accumulator.js";
import { Evaluator, readView, siteOf, viewFrom, writeView } from "./evaluate.js";
import { watchForNaN, withPlainProducts, type NaNWatch } from "./hopeful.js";
import { cornerOf, countTiles, firstTile, moveTile, productOf, vectorsOf, walk } from "./loops.js";
import type { Block, Sizes, Tile, Vector } from "./loops.js";
import { layOut, type Layout } from "./reduce-layout.js";
import type { Context, Routine, Schedule } from "./routine.js";
import { segmentView, shareOf } from "./segments.js";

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
  const bits = range(LANES).map((lane) => (lane < count ? -1 : 0));
  const mask: Lanes = { dtype: "bool", parts: [constant(fn, "int32", ...bits)] };
  const masks = x.dtype === "float64" ? widenMask({ ...site, count: LANES }, mask) : mask;
  return mapParts(x.dtype, [masks, x, fill], (test, a, b) => blend(fn, test, a, b));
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

  // There is a register for each vector of results, or where lanes share a result, for each vector of the widest block.
  const widths = isAcross ? results.widths : results.widths.with(axis, Math.min(steps[axis], tile.extents[axis]));
  const vectors = vectorsOf({ at: results.at, widths }, axis);
  const keyOf = ({ shift }: Vector): string => `${shift[resultAxis]} ${shift[axis]}`;
  const registers = new Map(
    vectors.map((vector) => [keyOf(vector), new Accumulator(fn, identity, isAcross ? vector.count : LANES)]),
  );
  walk(fn, tile, reduced, steps, results, (block) => {
    for (const vector of vectorsOf(block, axis)) {
      const [at, register] = [new Evaluator(context, vector), registers.get(keyOf(vector))!];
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

function reduceTile(
  context: Context,
  kernel: ReduceKernel,
  layout: Layout,
  partials: Buffer | undefined,
  index: Value,
  watch?: NaNWatch,
): void {
  const { fn } = context;
  const { extents, combine, target, value } = kernel;
  const { kept, reduced, axis, resultAxis, steps, sizes } = layout;
  const share = shareOf(fn, layout, countTiles(extents, sizes, kept), index);
  const tile = moveTile(fn, firstTile(extents, sizes), kept, share.tile);
  const dtype = gatheringDType(kernel);
  const identity = (): Lanes => literal(fn, dtype, identityOf(combine, dtype));

  const eachBlock = (body: (block: Block, vectors: readonly Vector[]) => void): void =>
    walk(fn, tile, kept, steps, cornerOf(tile), (block) => body(block, vectorsOf(block, resultAxis)));
  const eachStretch = (body: (stretch: Tile) => void): void =>
    fn.loop(share.first, share.end, 1, (stretch) => body(moveTile(fn, tile, reduced, stretch)));
  const totalsOf = (stretch: Tile, block: Block): Lanes[] => {
    const totals = reduceStretch(context, kernel, layout, stretch, block);
    watch?.(totals);
    return totals;
  };
  const gather = ({ count }: Vector, earlier: Lanes, total: Lanes): Lanes => {
    const site = siteOf(context, count);
    return apply(site, COMBINERS[combine], earlier, convert(site, total, dtype));
  };
  const finish = (vector: Vector, total: Lanes): void => {
    if (partials) writeView(fn, segmentView(context, target, partials, share.segment), vector, total);
    else new Evaluator(context, vector, total).store(target, value);
  };

  if (layout.stretches === 1) {
    eachBlock((block, vectors) => totalsOf(tile, block).forEach((total, i) => finish(vectors[i], total)));
  } else if (axis !== resultAxis) {
    eachBlock((block, [vector]) => {
      const total = new Accumulator(fn, identity(), vector.count);
      eachStretch((stretch) => total.set(gather(vector, total.get(), totalsOf(stretch, block)[0])));
      finish(vector, total.get());
    });
  } else {
    // Memory is read in order only if a stretch crosses the whole tile, so the totals wait in scratch.
    const waiting = viewFrom(fn, tile, context.scratch, dtype, stridesOf(sizes.slice(0, kept.length)));
    const read = (vector: Vector): Lanes => fn.fence(() => readView(fn, waiting, vector));
    eachBlock((_, vectors) => vectors.forEach((vector) => writeView(fn, waiting, vector, identity())));
    eachStretch((stretch) =>
      eachBlock((block, vectors) =>
        totalsOf(stretch, block).forEach((total, i) =>
          writeView(fn, waiting, vectors[i], gather(vectors[i], read(vectors[i]), total)),
        ),
      ),
    );
    eachBlock((_, vectors) => vectors.forEach((vector) => finish(vector, read(vector))));
  }
}

function reduceRoutine(kernel: ReduceKernel, layout: Layout, partials: Buffer | undefined): Routine {
  const { kept, axis, resultAxis, sizes, stretches, segments, work } = layout;
  const term = kernel.combine === "sum" ? withPlainProducts(kernel.term, work) : undefined;
  const waiting = stretches > 1 && axis === resultAxis ? productOf(sizes, kept) : 0;
  return {
    tiles: countTiles(kernel.extents, sizes, kept) * segments,
    work,
    scratchBytes: waiting * bytesPerElement(gatheringDType(kernel)),
    emit: (context, index) => reduceTile(context, kernel, layout, partials, index),
    attempt:
      term &&
      ((context, index) =>
        watchForNaN(context.fn, term, (watch) =>
          reduceTile(context, { ...kernel, term }, layout, partials, index, watch),
        )),
  };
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
