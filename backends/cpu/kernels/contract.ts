/**
 * Contractions. A tile of the result takes the inner axes a chunk at a time: it packs that chunk of the wide
 * operand into panels, then runs a block of registers, a few rows by one panel, over each strip of the tall one.
 * Operands are read through their strides, so transposes, batches and convolution patches are never copied whole.
 */
import { bytesPerElement, computeDTypeOf } from "../../../core/dtype.js";
import type { Buffer, ContractKernel, Expr, ReduceKernel } from "../../lower/index.js";
import type { Value } from "../code/function.js";
import { MIN_LANES, type Processor } from "../processor.js";
import { addProduct, apply } from "../vector/elementwise.js";
import { literal } from "../vector/lanes.js";
import { Accumulator } from "../vector/accumulator.js";
import { assignRoles, lastOf, tileContraction, type ContractTiling } from "./contract-tiling.js";
import { exprCost } from "./cost.js";
import { Evaluator, readView, siteOf, viewFrom, viewOf, writeView, type View } from "./evaluate.js";
import { cornerOf, countTiles, firstTile, moveTile, productOf, roundUp, stepsOf, vectorsOf, walk } from "./loops.js";
import type { Block, Sizes, Tile } from "./loops.js";
import { combineSegments, scheduleReduce } from "./reduce.js";
import type { Context, Schedule } from "./routine.js";
import { segmentView, shareOf } from "./segments.js";

/** Row-major strides over `axes` of a tile, with `unit` elements at each point. Other axes do not move. */
const packedStrides = (sizes: Sizes, axes: readonly number[], unit: number): number[] =>
  sizes.map((_, axis) => (axes.includes(axis) ? unit * productOf(sizes, axes.slice(axes.indexOf(axis) + 1)) : 0));

/** The bytes of scratch that a tile's panels take, and those that a strip takes after them. */
function packedBytes({
  sizes,
  steps,
  rows,
  columns,
  inner,
  wide,
  packsTall,
  packsWide,
}: ContractTiling): [panels: number, strip: number] {
  const [axis, chunkBytes] = [
    lastOf(columns),
    productOf(sizes, inner) * bytesPerElement(computeDTypeOf(wide.buffer.dtype)),
  ];
  const width = productOf(sizes, columns.slice(0, -1)) * roundUp(sizes[axis], steps[axis]);
  return [packsWide ? width * chunkBytes : 0, packsTall ? steps[lastOf(rows)] * chunkBytes : 0];
}

/** One chunk of one tile, at one point of the batch. */
class Chunk {
  readonly #context: Context;
  readonly #tiling: ContractTiling;
  readonly #tile: Tile;

  constructor(context: Context, tiling: ContractTiling, tile: Tile) {
    [this.#context, this.#tiling, this.#tile] = [context, tiling, tile];
  }

  /** Adds its products to `totals`, or stores them there if `resumes` is 0. */
  multiply(outer: Block, totals: View, resumes: Value): void {
    const [context, tiling, tile] = [this.#context, this.#tiling, this.#tile];
    const { fn } = context;
    const wide = tiling.packsWide ? this.#packPanels(outer) : viewOf(context, tiling.wide);
    walk(fn, tile, tiling.rows, tiling.steps, outer, (strip) => {
      const tall = tiling.packsTall ? this.#packStrip(strip) : viewOf(context, tiling.tall);
      const multiply = (block: Block): void => this.#multiplyBlock(block, tall, wide, totals, resumes);
      fn.fence(() => walk(fn, tile, tiling.columns, tiling.steps, strip, multiply));
    });
  }

  #multiplyBlock(block: Block, tall: View, wide: View, totals: View, resumes: Value): void {
    const { fn } = this.#context;
    const site = siteOf(this.#context, fn.lanes);
    const vectors = vectorsOf(fn, block, lastOf(this.#tiling.columns));
    const registers = vectors.map(({ count }) => new Accumulator(fn, literal(fn, totals.dtype, 0), count));
    walk(fn, this.#tile, this.#tiling.inner, stepsOf(block.at.length), block, (terms) =>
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
  }

  #packPanels(outer: Block): View {
    const { fn, scratch } = this.#context;
    const { sizes, steps, columns, inner, wide } = this.#tiling;
    const axis = lastOf(columns);
    const inPanel = packedStrides(sizes, inner, steps[axis]);
    const ofPanel = packedStrides(
      sizes.with(axis, roundUp(sizes[axis], steps[axis])),
      columns,
      productOf(sizes, inner),
    );
    const strides = inPanel.map((stride, each) => stride + ofPanel[each]);
    const panels = {
      ...viewFrom(fn, this.#tile, scratch, computeDTypeOf(wide.buffer.dtype), strides),
      blockStrides: inPanel.with(axis, 1),
    };
    const order = wide.strides[axis] === 1 ? [...inner, ...columns] : [...columns, ...inner];
    this.#copy(outer, order, axis, viewOf(this.#context, wide), panels);
    return panels;
  }

  #packStrip(strip: Block): View {
    const { fn, scratch } = this.#context;
    const { sizes, steps, rows, inner, tall } = this.#tiling;
    const strides = packedStrides(sizes, inner, steps[lastOf(rows)]);
    const address = fn.add(scratch, packedBytes(this.#tiling)[0]);
    const packed = {
      ...viewFrom(fn, this.#tile, address, computeDTypeOf(tall.buffer.dtype), strides),
      blockStrides: strides.with(lastOf(rows), 1),
    };
    this.#copy(strip, inner, lastOf(rows), viewOf(this.#context, tall), packed);
    return packed;
  }

  /** Walks `axes`, with vectors along `axis`. */
  #copy(outer: Block, axes: readonly number[], axis: number, from: View, to: View): void {
    const { fn } = this.#context;
    walk(fn, this.#tile, axes, this.#tiling.steps, outer, (block) => {
      for (const vector of vectorsOf(fn, block, axis)) writeView(fn, to, vector, readView(fn, from, vector));
    });
  }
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
  const isDirect = segments === 1 && dtype === target.buffer.dtype;
  const partials: Buffer | undefined = isDirect ? undefined : { dtype, size: segments * target.buffer.size };

  const emit = (context: Context, index: Value): void => {
    const { fn } = context;
    const share = shareOf(fn, tiling, tiles, index);
    const tile = moveTile(fn, firstTile(extents, sizes), kept, share.tile);
    const totals = partials ? segmentView(context, target, partials, share.segment) : viewOf(context, target);
    walk(fn, tile, batch, steps, cornerOf(tile), (outer) => {
      fn.loop(share.first, share.end, 1, (chunk) => {
        const resumes = chunk === share.first ? 0 : fn.op("int.ne", chunk, share.first);
        new Chunk(context, tiling, moveTile(fn, tile, inner, chunk)).multiply(outer, totals, resumes);
      });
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
  const [panels, strip] = packedBytes(tiling);
  const routine = { lanes, tiles: tiles * segments, work, scratchBytes: panels + strip, emit };
  return {
    routines: partials ? [routine, combineSegments(kernel, kept.length, partials, processor)] : [routine],
    partials,
  };
}
