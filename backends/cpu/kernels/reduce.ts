/** Reductions. Terms combine in registers a chunk at a time, and float32 sums gather the chunks in float64. */
import { bytesPerElement, isFullFloat, type AnyDType } from "../../../core/dtype.js";
import { COMBINERS, identityOf } from "../../../core/scalar.js";
import { range, stridesOf } from "../../../core/shape.js";
import { Expressions } from "../../../compiler/lower/expression.js";
import type { Address, Buffer, ContractKernel, Expr, ReduceKernel } from "../../../compiler/lower/index.js";
import type { Value } from "../code/function.js";
import type { Processor } from "../processor.js";
import { convert, widenMask } from "../vector/convert.js";
import { addProduct, apply } from "../vector/elementwise.js";
import { blend, constant, literal, mapParts, type Lanes, type Site } from "../vector/lanes.js";
import { foldRows } from "../vector/shuffle.js";
import { Accumulator } from "../vector/accumulator.js";
import { Evaluator, orderOf, readView, siteOf, viewFrom, writeView } from "./evaluate.js";
import { watchForNaN, withPlainProducts, type NaNWatch } from "./speculate.js";
import { cornerOf, countTiles, firstTile, moveTile, productOf, vectorsOf, walk } from "./loops.js";
import type { Block, Tile, Vector } from "./loops.js";
import { mapRoutine } from "./map.js";
import { readingAhead } from "./prefetch.js";
import { tileReduction, type ReduceTiling } from "./reduce-tiling.js";
import type { Context, Routine, Schedule } from "./routine.js";
import { segmentView, shareOf } from "./segments.js";

/** `x`, with `fill` in the lanes that do not count. */
function padLanes(site: Site, x: Lanes, fill: Lanes): Lanes {
  const { fn, count } = site;
  const bits = range(fn.lanes).map((lane) => (lane < count ? -1 : 0));
  const mask: Lanes = { dtype: "bool", parts: [constant(fn, "int32", ...bits)] };
  const masks = x.dtype === "float64" ? widenMask({ ...site, count: fn.lanes }, mask) : mask;
  return mapParts(x.dtype, [masks, x, fill], (test, a, b) => blend(fn, test, a, b));
}

/** The totals of one chunk, for each vector of a block of results. */
function reduceChunk(
  context: Context,
  kernel: ReduceKernel,
  tiling: ReduceTiling,
  tile: Tile,
  results: Block,
): Lanes[] {
  const { fn } = context;
  const { term, combine } = kernel;
  const { reduced, axis, resultAxis, steps } = tiling;
  const isAcross = axis === resultAxis;
  const site = siteOf(context, fn.lanes);
  if (combine === "max" && isFullFloat(term.dtype) && !fn.processor.hasExtremes) {
    // max x = -min -x, whose chain of dependent instructions is half as long.
    const negated: Expr = { kind: "apply", fn: "neg", args: [term], dtype: term.dtype, varies: term.varies };
    const least = reduceChunk(context, { ...kernel, combine: "min", term: negated }, tiling, tile, results);
    return least.map((total) => apply(site, "neg", total));
  }
  const join = (a: Lanes, b: Lanes): Lanes => apply(site, COMBINERS[combine], a, b);
  const identity = literal(fn, term.dtype, identityOf(combine, term.dtype));

  // There is a register for each vector of results, or where lanes share a result, for each vector of the widest block.
  const widths = isAcross ? results.widths : results.widths.with(axis, Math.min(steps[axis], tile.extents[axis]));
  const vectors = vectorsOf(fn, { at: results.at, widths }, axis);
  const keyOf = ({ shift }: Vector): string => `${shift[resultAxis]} ${shift[axis]}`;
  const registers = new Map(
    vectors.map((vector) => [keyOf(vector), new Accumulator(fn, identity, isAcross ? vector.count : fn.lanes)]),
  );
  const readAhead = readingAhead(term, kernel.extents, axis, fn.processor);
  walk(fn, tile, reduced, steps, results, (block) => {
    for (const vector of vectorsOf(fn, block, axis)) {
      const [at, register] = [new Evaluator(context, vector), registers.get(keyOf(vector))!];
      readAhead(at);
      if (!isAcross && vector.count < fn.lanes) {
        register.set(join(register.get(), padLanes(at.site, at.value(term), identity)));
      } else if (combine === "sum" && term.kind === "apply" && term.fn === "mul") {
        // A sum that starts at +0 shows the sign of no zero.
        const [a, b] = term.args.map((arg) => at.value(arg).upToZeroSign ?? at.value(arg));
        register.set(addProduct(site, register.get(), a, b));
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
  return [foldRows(fn, join, rows)];
}

const gatheringDType = ({ combine, term: { dtype } }: ReduceKernel): AnyDType =>
  combine === "sum" && dtype === "float32" ? "float64" : dtype;

function reduceTile(
  context: Context,
  kernel: ReduceKernel,
  tiling: ReduceTiling,
  partials: Buffer | undefined,
  index: Value,
  watch?: NaNWatch,
): void {
  const { fn } = context;
  const { extents, combine, target, value } = kernel;
  const { kept, reduced, axis, resultAxis, steps, sizes } = tiling;
  const share = shareOf(fn, tiling, countTiles(extents, sizes, kept), index);
  const tile = moveTile(fn, firstTile(extents, sizes), kept, share.tile);
  const dtype = gatheringDType(kernel);
  const identity = (): Lanes => literal(fn, dtype, identityOf(combine, dtype));

  const eachBlock = (body: (block: Block, vectors: readonly Vector[]) => void): void =>
    walk(fn, tile, kept, steps, cornerOf(tile), (block) => body(block, vectorsOf(fn, block, resultAxis)));
  const eachChunk = (body: (chunk: Tile) => void): void =>
    fn.loop(share.first, share.end, 1, (chunk) => body(moveTile(fn, tile, reduced, chunk)));
  const totalsOf = (chunk: Tile, block: Block): Lanes[] => {
    const totals = reduceChunk(context, kernel, tiling, chunk, block);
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

  if (tiling.chunks === 1) {
    eachBlock((block, vectors) => totalsOf(tile, block).forEach((total, i) => finish(vectors[i], total)));
  } else if (axis !== resultAxis) {
    eachBlock((block, [vector]) => {
      const total = new Accumulator(fn, identity(), vector.count);
      eachChunk((chunk) => total.set(gather(vector, total.get(), totalsOf(chunk, block)[0])));
      finish(vector, total.get());
    });
  } else {
    // Memory is read in order only if a chunk crosses the whole tile, so the totals wait in scratch.
    const waiting = viewFrom(fn, tile, context.scratch, dtype, stridesOf(sizes.slice(0, kept.length)));
    const read = (vector: Vector): Lanes => fn.fence(() => readView(fn, waiting, vector));
    eachBlock((_, vectors) => vectors.forEach((vector) => writeView(fn, waiting, vector, identity())));
    eachChunk((chunk) =>
      eachBlock((block, vectors) =>
        totalsOf(chunk, block).forEach((total, i) =>
          writeView(fn, waiting, vectors[i], gather(vectors[i], read(vectors[i]), total)),
        ),
      ),
    );
    eachBlock((_, vectors) => vectors.forEach((vector) => finish(vector, read(vector))));
  }
}

function reduceRoutine(
  kernel: ReduceKernel,
  tiling: ReduceTiling,
  partials: Buffer | undefined,
  processor: Processor,
): Routine {
  const { kept, axis, resultAxis, sizes, chunks, segments, work } = tiling;
  const term = kernel.combine === "sum" && processor.speculates ? withPlainProducts(kernel.term, work) : undefined;
  const waiting = chunks > 1 && axis === resultAxis ? productOf(sizes, kept) : 0;
  return {
    lanes: tiling.lanes,
    tiles: countTiles(kernel.extents, sizes, kept) * segments,
    work,
    scratchBytes: waiting * bytesPerElement(gatheringDType(kernel)),
    emit: (context, index) => reduceTile(context, kernel, tiling, partials, index),
    attempt:
      term &&
      ((context, index) =>
        watchForNaN(context.fn, term, (watch) =>
          reduceTile(context, { ...kernel, term }, tiling, partials, index, watch),
        )),
  };
}

/** `value`, as a function of `total` in place of the kernel's own. No address depends on that. */
function withTotal(value: Expr, total: Expr): Expr {
  const remade = new Map<Expr, Expr>();
  const remake = (expr: Expr): Expr => {
    if (expr.kind === "apply") return { ...expr, args: expr.args.map((arg) => remade.get(arg)!) };
    if (expr.kind === "convert") return { ...expr, arg: remade.get(expr.arg)! };
    return expr.kind === "total" ? total : expr;
  };
  for (const expr of orderOf(value)) remade.set(expr, remake(expr));
  return remade.get(value)!;
}

/** Combines the segments of `partials`, and does the kernel's elementwise work on the totals. `read` may change how. */
export function combineSegments(
  kernel: ReduceKernel | ContractKernel,
  kept: number,
  partials: Buffer,
  processor: Processor,
  read = (exprs: Expressions, address: Address): Expr => exprs.load(address),
): Routine {
  const { target, value } = kernel;
  const extents = [...kernel.extents.slice(0, kept), partials.size / target.buffer.size];
  const address = { buffer: partials, offset: 0, strides: [...target.strides.slice(0, kept), target.buffer.size] };
  const term = read(new Expressions(), address);
  if (partials.size === target.buffer.size) {
    return mapRoutine(
      { kind: "map", extents: extents.slice(0, kept), target, value: withTotal(value, term) },
      processor,
    );
  }
  const combine = kernel.kind === "reduce" ? kernel.combine : "sum";
  const second: ReduceKernel = { kind: "reduce", combine, extents, kept, term, target, value };
  return reduceRoutine(second, { ...tileReduction(second, processor), segments: 1 }, undefined, processor);
}

export function scheduleReduce(kernel: ReduceKernel, processor: Processor): Schedule {
  const tiling = tileReduction(kernel, processor);
  if (tiling.segments === 1) return { routines: [reduceRoutine(kernel, tiling, undefined, processor)] };
  const partials = { dtype: gatheringDType(kernel), size: tiling.segments * kernel.target.buffer.size };
  return {
    routines: [
      reduceRoutine(kernel, tiling, partials, processor),
      combineSegments(kernel, kernel.kept, partials, processor),
    ],
    partials,
  };
}
