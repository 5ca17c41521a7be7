/**
 * Contractions. A tile of the result takes the inner axes a chunk at a time: it packs that chunk of the wide operand
 * into panels, then runs a block of registers, a few rows of the tall operand by one panel, over the tile.
 * Operands are read through their strides, so transposes, batches and convolution patches are never copied whole.
 */
import { computeDTypeOf } from "../../../core/dtype.js";
import type { Buffer, ContractKernel, Expr, ReduceKernel } from "../../../compiler/lower/index.js";
import type { Value } from "../code/function.js";
import { MIN_LANES, type Processor } from "../processor.js";
import { addProduct, apply } from "../vector/elementwise.js";
import { literal } from "../vector/lanes.js";
import { Accumulator } from "../vector/accumulator.js";
import { assignRoles, lastOf, tileContraction, type ContractTiling } from "./contract-tiling.js";
import { exprCost } from "./cost.js";
import { Evaluator, placesIn, readView, siteOf, viewOf, writeView, type View } from "./evaluate.js";
import { cornerOf, countTiles, firstTile, moveTile, productOf, stepsOf, vectorsOf, walk } from "./loops.js";
import type { Block, Tile } from "./loops.js";
import { pack, packedBytes, type Side } from "./pack.js";
import { prefetch } from "./prefetch.js";
import { combineSegments, scheduleReduce } from "./reduce.js";
import type { Context, Schedule } from "./routine.js";
import { mirroring, unlessMirrored } from "./symmetric.js";
import { segmentView, shareOf } from "./segments.js";

const sidesOf = ({ wide, columns, tall, rows }: ContractTiling): readonly [wide: Side, tall: Side] => [
  { operand: wide, axes: columns },
  { operand: tall, axes: rows },
];

/** The scratch that the wide operand's panels take, and then the tall one's. */
const scratchOf = (tiling: ContractTiling): number[] =>
  sidesOf(tiling).map((side, i) => ([tiling.packsWide, tiling.packsTall][i] ? packedBytes(tiling, side) : 0));

/** Adds the products of one chunk, at one point of the batch, to `totals`, or stores them there if `resumes` is 0. */
function multiplyChunk(
  context: Context,
  tiling: ContractTiling,
  tile: Tile,
  outer: Block,
  totals: View,
  resumes: Value,
): void {
  const { fn, scratch } = context;
  const { rows, columns, inner, steps } = tiling;
  const [site, bytes] = [siteOf(context, fn.lanes), scratchOf(tiling)];
  const [wide, tall] = sidesOf(tiling).map((side, i) =>
    bytes[i] > 0
      ? pack(context, tiling, tile, outer, side, fn.add(scratch, i * bytes[0]))
      : viewOf(context, side.operand),
  );
  const multiplyBlock = (block: Block): void => {
    const vectors = vectorsOf(fn, block, lastOf(columns));
    const registers = vectors.map(({ count }) => new Accumulator(fn, literal(fn, totals.dtype, 0), count));
    if (tiling.prefetchesTotals) for (const vector of vectors) prefetch(fn, placesIn(fn, totals, vector));
    walk(fn, tile, inner, stepsOf(block.at.length), block, (terms) =>
      registers.forEach((register, i) => {
        const term = { ...vectors[i], block: terms };
        register.set(addProduct(site, register.get(), readView(fn, tall, term), readView(fn, wide, term)));
      }),
    );
    const resume = (): void =>
      registers.forEach((register, i) =>
        register.set(apply(site, "add", register.get(), readView(fn, totals, vectors[i]))),
      );
    if (resumes !== 0) fn.when(resumes, resume);
    registers.forEach((register, i) => writeView(fn, totals, vectors[i], register.get()));
  };
  const visit = (block: Block): void => unlessMirrored(fn, tiling, block, () => multiplyBlock(block));
  fn.fence(() => walk(fn, tile, [...rows, ...columns], steps, outer, visit));
}

/** The same sum as a reduction, which may put its lanes along a batch or an inner axis. */
function asReduction({ extents, roles, left, right, target, value }: ContractKernel): ReduceKernel {
  const typed = { dtype: computeDTypeOf(left.buffer.dtype), varies: 2 ** extents.length - 1 };
  const args = [left, right].map((address): Expr => ({ ...typed, kind: "load", address }));
  const term: Expr = { ...typed, kind: "apply", fn: "mul", args };
  return { kind: "reduce", combine: "sum", extents, kept: roles.indexOf("inner"), term, target, value };
}

export function scheduleContract(kernel: ContractKernel, processor: Processor): Schedule {
  const { extents, target, value } = kernel;
  const roles = assignRoles(kernel, processor);
  const axis = lastOf(roles.columns);
  const isThin = extents[axis] < MIN_LANES && productOf(extents, roles.inner) >= 2 * MIN_LANES;
  if (isThin) return scheduleReduce(asReduction(kernel), processor);

  const tiling = tileContraction(kernel, roles, processor);
  const { lanes, batch, rows, columns, inner, sizes, steps, segments } = tiling;
  const dtype = computeDTypeOf(tiling.wide.buffer.dtype);
  const kept = [...batch, ...columns, ...rows];
  const tiles = countTiles(extents, sizes, kept);
  // The totals build up in the target itself wherever they can.
  const isDirect = segments === 1 && !tiling.isSymmetric && dtype === target.buffer.dtype;
  const partials: Buffer | undefined = isDirect ? undefined : { dtype, size: segments * target.buffer.size };

  const emit = (context: Context, index: Value): void => {
    const { fn } = context;
    const share = shareOf(fn, tiling, tiles, index);
    const tile = moveTile(fn, firstTile(extents, sizes), kept, share.tile);
    const totals = partials ? segmentView(context, target, partials, share.segment) : viewOf(context, target);
    walk(fn, tile, batch, steps, cornerOf(tile), (outer) => {
      unlessMirrored(fn, tiling, { at: tile.starts, widths: sizes }, () =>
        fn.loop(share.first, share.end, 1, (chunk) => {
          const resumes = chunk === share.first ? 0 : fn.op("int.ne", chunk, share.first);
          multiplyChunk(context, tiling, moveTile(fn, tile, inner, chunk), outer, totals, resumes);
        }),
      );
      if (partials || value.kind === "total") return;
      // A float64 panel may be an odd number of registers.
      const step = steps[axis] % lanes === 0 ? lanes : lanes / 2;
      walk(fn, tile, [...rows, ...columns], stepsOf(extents.length, [axis, step]), outer, (block) => {
        const [vector] = vectorsOf(fn, block, axis);
        const total = fn.fence(() => readView(fn, totals, vector));
        new Evaluator(context, vector, total).store(target, value);
      });
    });
  };
  const epilogue = ((exprCost(value, { axis, lanes }) + 2) * MIN_LANES) / lanes;
  const work = tiling.work + target.buffer.size * epilogue;
  const [wideBytes, tallBytes] = scratchOf(tiling);
  const routine = { lanes, tiles: tiles * segments, work, scratchBytes: wideBytes + tallBytes, emit };
  return {
    routines: partials
      ? [routine, combineSegments(kernel, kept.length, partials, processor, mirroring(tiling))]
      : [routine],
    partials,
  };
}
