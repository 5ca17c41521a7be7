/**
 * Contractions. A tile of the result takes the inner axes a stretch at a time: it packs that stretch of the wide
 * operand into panels, then runs a block of registers, a few rows by one panel, over each strip of the tall one.
 * Operands are read through their strides, so transposes, batches and convolution patches are never copied whole.
 */
import { bytesPerElement } from "../../../core/dtype.js";
import { range, sizeOf } from "../../../core/shape.js";
import type { Address, Buffer, ContractKernel, Expr, ReduceKernel, Role } from "../../lower/index.js";
import type { Value } from "../assembly/function.js";
import { addProduct, apply } from "../vector/elementwise.js";
import { LANES, literal } from "../vector/lanes.js";
import { Accumulator } from "./accumulator.js";
import { cheapestAxis, exprCost, padding } from "./cost.js";
import { Evaluator, readView, siteOf, viewFrom, viewOf, writeView, type View } from "./evaluate.js";
import { cornerOf, countTiles, firstTile, growTile, moveTile, productOf, roundUp, stepsOf } from "./loops.js";
import { vectorsOf, walk, type Block, type Sizes, type Tile } from "./loops.js";
import { combineSegments, scheduleReduce, segmentRange, segmentView } from "./reduce.js";
import { PARALLEL_WORK, TILE_WORK, type Context, type Schedule } from "./routine.js";

const TUNE = globalThis.process?.env ?? {};
/** The block of registers: 4 rows of two vectors, which with its operands fills the 15 that x86-64 leaves free. */
const BLOCK_ROWS = Number(TUNE.MR ?? 4);
const PANEL_BYTES = Number(TUNE.NB ?? 32);
const STRETCH = Number(TUNE.KC ?? 256);
const UNROLL = Number(TUNE.KU ?? 1);
/** The most rows of a tile, and the most bytes in a row of it. Its panels fill about a quarter of an L2 cache. */
const TILE_ROWS = Number(TUNE.MC ?? 256);
const TILE_ROW_BYTES = Number(TUNE.NC ?? 1024);
/** What an L1 cache holds. */
const NEAR_BYTES = 2 ** 15;

/** The vector axis is the last of `columns`, along which `wide` moves. The block's rows are the last of `rows`. */
interface Roles {
  readonly batch: readonly number[];
  readonly rows: readonly number[];
  readonly columns: readonly number[];
  readonly inner: readonly number[];
  readonly tall: Address;
  readonly wide: Address;
}

interface Layout extends Roles {
  readonly steps: Sizes;
  /** Those of a tile, and of a stretch along the inner axes. */
  readonly sizes: Sizes;
  readonly packsTall: boolean;
  readonly packsWide: boolean;
  readonly segments: number;
}

const lastOf = (axes: readonly number[]): number => axes[axes.length - 1];
const endingIn = (axes: readonly number[], last: number): number[] => [...axes.filter((axis) => axis !== last), last];

/** Either operand may be the wide one: the choice goes by idle lanes, strided stores and strided packing. */
function assignRoles({ extents, roles, left, right, target }: ContractKernel): Roles {
  const playing = (role: Role): number[] => range(roles.length).filter((axis) => roles[axis] === role);
  const [batch, inner] = [playing("batch"), playing("inner")];
  const sidesOf = (axis: number): Pick<Roles, "rows" | "columns" | "tall" | "wide"> =>
    roles[axis] === "column"
      ? { rows: playing("row"), columns: playing("column"), tall: left, wide: right }
      : { rows: playing("column"), columns: playing("row"), tall: right, wide: left };
  const costAlong = (axis: number): number => {
    const { rows, wide } = sidesOf(axis);
    const stores = target.strides[axis] === 1 ? 0 : 32 / Math.min(productOf(extents, inner), STRETCH);
    const packing = (wide.strides[axis] === 1 ? 2 : 6) / Math.min(productOf(extents, rows), TILE_ROWS);
    return padding(extents, axis) * (extents[axis] <= LANES ? 1.3 : 1) + stores + packing;
  };
  const axis = cheapestAxis([...playing("row"), ...playing("column")], costAlong);
  const { rows, columns, tall, wide } = sidesOf(axis);
  const rowAxis = cheapestAxis(rows, (each) => Math.max(1.15, roundUp(extents[each], BLOCK_ROWS) / extents[each]));
  return { batch, inner, tall, wide, rows: endingIn(rows, rowAxis), columns: endingIn(columns, axis) };
}

function layOut(kernel: ContractKernel, roles: Roles, threads: number): Layout {
  const { extents } = kernel;
  const { batch, rows, columns, inner, tall, wide } = roles;
  const [height, width, depth] = [rows, columns, inner].map((axes) => productOf(extents, axes));
  const [bytes, work] = [bytesPerElement(wide.buffer.dtype), sizeOf(extents)];
  const panel = PANEL_BYTES / bytes;
  const steps = stepsOf(extents.length, [lastOf(rows), BLOCK_ROWS], [lastOf(columns), panel], [lastOf(inner), LANES]);

  const isContiguous = wide.strides[lastOf(columns)] === 1;
  const isNear = width * depth * bytes <= NEAR_BYTES;
  const isStreamed = isContiguous && !isNear && height <= 2 * BLOCK_ROWS;
  const packsWide = isContiguous ? !isNear && !isStreamed : height > BLOCK_ROWS || !isNear;
  const packsTall = Math.abs(tall.strides[lastOf(inner)]) * bytes >= 64 && width > 2 * panel && depth > 16;

  const least = steps.map((step, axis) => Math.min(step, extents[axis]));
  const stretch = growTile(extents, least, inner, isStreamed ? 16 : STRETCH);
  const sizesFor = (tileRows: number, tileColumns: number): Sizes => {
    const sizes = growTile(extents, growTile(extents, stretch, rows, tileRows), columns, tileColumns);
    return growTile(extents, sizes, batch, TILE_WORK / (productOf(sizes, [...rows, ...columns]) * depth));
  };

  // Segments change the order of a sum, so they go by the shape. Tiles do not, and shrink to suit the threads.
  const stretches = countTiles(extents, stretch, inner);
  const most = work < PARALLEL_WORK ? 1 : Math.min(2 ** 17 / (work / depth), depth / 1024, work / TILE_WORK, 64);
  const segments = Math.ceil(stretches / Math.ceil(stretches / Math.max(1, Math.floor(most))));
  const wanted = threads === 1 || work < PARALLEL_WORK ? 1 : Math.min(4 * threads, work / TILE_WORK);
  let [tileRows, tileColumns] = [
    Math.min(height, TILE_ROWS),
    Math.min(width, ((isStreamed ? 4 : 1) * TILE_ROW_BYTES) / bytes),
  ];
  while (segments * countTiles(extents, sizesFor(tileRows, tileColumns), [...batch, ...rows, ...columns]) < wanted) {
    const prefersRows = tileRows * (packsTall ? 1 : 4) > tileColumns * (packsWide ? 1 : 4) * (packsTall ? 1 : 16);
    if (tileRows > 4 * BLOCK_ROWS && (prefersRows || tileColumns <= 4 * panel)) tileRows /= 2;
    else if (tileColumns > 2 * panel) tileColumns /= 2;
    else break;
  }
  return { ...roles, steps, sizes: sizesFor(tileRows, tileColumns), packsTall, packsWide, segments };
}

/** Row-major strides over `axes` of a tile, with `unit` elements at each point. Other axes do not move. */
function packedStrides(sizes: Sizes, axes: readonly number[], unit: number): number[] {
  return sizes.map((_, axis) =>
    axes.includes(axis) ? unit * productOf(sizes, axes.slice(axes.indexOf(axis) + 1)) : 0,
  );
}

/** The elements that the panels of a tile take, and those that a strip takes. */
function packedSizes({ sizes, steps, columns, inner, packsTall, packsWide }: Layout): [number, number] {
  const [axis, depth] = [lastOf(columns), productOf(sizes, inner)];
  const width = productOf(sizes, columns.slice(0, -1)) * roundUp(sizes[axis], steps[axis]);
  return [packsWide ? width * depth : 0, packsTall ? roundUp(BLOCK_ROWS, LANES) * depth : 0];
}

/** Copies `axes` of the tile, as vectors along `axis`. Whole vectors are stored, so none is read half written. */
function pack(
  context: Context,
  tile: Tile,
  steps: Sizes,
  outer: Block,
  axes: readonly number[],
  axis: number,
  from: View,
  to: View,
): View {
  const { fn } = context;
  walk(fn, tile, axes, steps, outer, (block) => {
    for (const vector of vectorsOf(block, axis)) writeView(fn, to, vector, readView(fn, from, vector));
  });
  return to;
}

function packPanels(context: Context, layout: Layout, tile: Tile, outer: Block): View {
  const { sizes, steps, columns, inner, wide } = layout;
  const axis = lastOf(columns);
  const inPanel = packedStrides(sizes, inner, steps[axis]);
  const ofPanel = packedStrides(sizes.with(axis, roundUp(sizes[axis], steps[axis])), columns, productOf(sizes, inner));
  const strides = inPanel.map((stride, each) => stride + ofPanel[each]);
  const panels = {
    ...viewFrom(context.fn, tile, context.scratch, wide.buffer.dtype, strides),
    blockStrides: inPanel.with(axis, 1),
  };
  const order = wide.strides[axis] === 1 ? [...inner, ...columns] : [...columns, ...inner];
  return pack(context, tile, steps, outer, order, axis, viewOf(context, wide), panels);
}

function packStrip(context: Context, layout: Layout, tile: Tile, strip: Block): View {
  const { sizes, steps, rows, inner, tall } = layout;
  const { dtype } = tall.buffer;
  const strides = packedStrides(sizes, inner, roundUp(BLOCK_ROWS, LANES));
  const address = context.fn.add(context.scratch, packedSizes(layout)[0] * bytesPerElement(dtype));
  const packed = {
    ...viewFrom(context.fn, tile, address, dtype, strides),
    blockStrides: strides.with(lastOf(rows), 1),
  };
  return pack(context, tile, steps, strip, inner, lastOf(rows), viewOf(context, tall), packed);
}

/** Adds one stretch's products to a block of `totals`, or stores them there if `resumes` is 0. */
function multiplyBlock(
  context: Context,
  layout: Layout,
  tile: Tile,
  block: Block,
  [tall, wide, totals]: readonly View[],
  resumes: Value,
): void {
  const { fn } = context;
  const { columns, inner } = layout;
  const vectors = vectorsOf(block, lastOf(columns));
  const site = siteOf(context, LANES);
  const registers = vectors.map(({ count }) => new Accumulator(fn, literal(fn, totals.dtype, 0), count));
  const steps = stepsOf(block.at.length, [lastOf(inner), UNROLL]);
  walk(fn, tile, inner, steps, block, (terms) => {
    for (const k of range(terms.widths[lastOf(inner)])) {
      vectors.forEach((vector, i) => {
        const term = { ...vector, block: terms, shift: vector.shift.with(lastOf(inner), k) };
        registers[i].set(addProduct(site, registers[i].get(), readView(fn, tall, term), readView(fn, wide, term)));
      });
    }
  });
  if (resumes !== 0) {
    fn.when(resumes, () =>
      vectors.forEach((vector, i) =>
        registers[i].set(apply(site, "add", registers[i].get(), readView(fn, totals, vector))),
      ),
    );
  }
  vectors.forEach((vector, i) => writeView(fn, totals, vector, registers[i].get()));
}

function multiplyStretch(
  context: Context,
  layout: Layout,
  tile: Tile,
  outer: Block,
  totals: View,
  resumes: Value,
): void {
  const { fn } = context;
  const { steps, rows, columns } = layout;
  const wide = layout.packsWide ? packPanels(context, layout, tile, outer) : viewOf(context, layout.wide);
  walk(fn, tile, rows, steps, outer, (strip) => {
    const tall = layout.packsTall ? packStrip(context, layout, tile, strip) : viewOf(context, layout.tall);
    fn.fence(() =>
      walk(fn, tile, columns, steps, strip, (block) =>
        multiplyBlock(context, layout, tile, block, [tall, wide, totals], resumes),
      ),
    );
  });
}

/** The same sum as a reduction, which may put its lanes along a batch or an inner axis. */
function asReduction({ extents, roles, left, right, target, value }: ContractKernel): ReduceKernel {
  const typed = { dtype: left.buffer.dtype, varies: 2 ** extents.length - 1 };
  const args = [left, right].map((address): Expr => ({ ...typed, kind: "load", address }));
  const term: Expr = { ...typed, kind: "apply", fn: "mul", args };
  return { kind: "reduce", combine: "sum", extents, kept: roles.indexOf("inner"), term, target, value };
}

export function scheduleContract(kernel: ContractKernel, threads: number): Schedule {
  const { extents, target, value } = kernel;
  const roles = assignRoles(kernel);
  const axis = lastOf(roles.columns);
  if (extents[axis] < LANES) return scheduleReduce(asReduction(kernel));

  const layout = layOut(kernel, roles, threads);
  const { batch, rows, columns, inner, sizes, steps, segments } = layout;
  const { dtype } = layout.wide.buffer;
  const kept = [...batch, ...columns, ...rows];
  const [tiles, stretches] = [countTiles(extents, sizes, kept), countTiles(extents, sizes, inner)];
  // The totals build up in the target itself wherever they can.
  const isDirect = segments === 1 && dtype === target.buffer.dtype;
  const partials: Buffer | undefined = isDirect ? undefined : { dtype, size: segments * target.buffer.size };

  const emit = (context: Context, index: Value): void => {
    const { fn } = context;
    const segment = segments > 1 ? fn.op("i32.div_u", index, tiles) : 0;
    const tile = moveTile(fn, firstTile(extents, sizes), kept, segments > 1 ? fn.op("i32.rem_u", index, tiles) : index);
    const totals = partials ? segmentView(context, target, partials, segment) : viewOf(context, target);
    const [first, end] = segmentRange(context, segment, segments, stretches);
    walk(fn, tile, batch, steps, cornerOf(tile), (outer) => {
      fn.loop(first, end, 1, (stretch) => {
        const resumes = stretch === first ? 0 : fn.op("i32.ne", stretch, first);
        multiplyStretch(context, layout, moveTile(fn, tile, inner, stretch), outer, totals, resumes);
      });
      if (partials || value.kind === "total") return;
      walk(fn, tile, [...rows, ...columns], stepsOf(extents.length, [axis, LANES]), outer, (block) => {
        const [vector] = vectorsOf(block, axis);
        new Evaluator(
          context,
          vector,
          fn.fence(() => readView(fn, totals, vector)),
        ).store(target, value);
      });
    });
  };
  const bytes = bytesPerElement(dtype);
  const work = (sizeOf(extents) * bytes) / 4 + target.buffer.size * (exprCost(value, axis) + 2);
  const routine = {
    tiles: tiles * segments,
    work,
    scratchBytes: packedSizes(layout).reduce((a, b) => a + b) * bytes,
    emit,
  };
  return { routines: partials ? [routine, combineSegments(kernel, kept.length, partials)] : [routine], partials };
}
