/**
 * Copies one chunk of a tile of a contraction's operand into scratch, in the order that the blocks of registers read
 * it: panel by panel, each a block wide, and within a panel term by term.
 */
import { bytesPerElement, computeDTypeOf } from "../../../core/dtype.js";
import type { Address } from "../../../compiler/lower/index.js";
import type { Value } from "../code/function.js";
import { CACHE_LINE } from "../processor.js";
import { lastOf, type ContractTiling } from "./contract-tiling.js";
import { placesIn, readView, viewFrom, viewOf, writeView, type View } from "./evaluate.js";
import { productOf, roundUp, vectorsOf, walk, type Block, type Sizes, type Tile } from "./loops.js";
import { isUncached, prefetch } from "./prefetch.js";
import type { Context } from "./routine.js";

/** A tile's runs of memory are too short, or too many, for the processor to foresee. They are asked for this many terms early. */
const [ROWS_AHEAD, TERMS_AHEAD] = [8, 32];

/** An operand, and the rows or columns along which it moves. Panels are cut along the last of those. */
export interface Side {
  readonly operand: Address;
  readonly axes: readonly number[];
}

/** Row-major strides over `axes` of a tile, with `unit` elements at each point. Other axes do not move. */
const packedStrides = (sizes: Sizes, axes: readonly number[], unit: number): number[] =>
  sizes.map((_, axis) => (axes.includes(axis) ? unit * productOf(sizes, axes.slice(axes.indexOf(axis) + 1)) : 0));

/** A tile's sizes, with room for its last panel to be as wide as the others. */
const paddedSizes = ({ sizes, steps }: ContractTiling, axis: number): Sizes =>
  sizes.with(axis, roundUp(sizes[axis], steps[axis]));

const elementBytes = ({ buffer }: Address): number => bytesPerElement(computeDTypeOf(buffer.dtype));

/** The terms that a panel has room for. A spare cache line keeps panels that are filled together out of one cache set. */
const termsIn = ({ sizes, steps, inner }: ContractTiling, { operand, axes }: Side): number =>
  productOf(sizes, inner) + Math.ceil(CACHE_LINE / (steps[lastOf(axes)] * elementBytes(operand)));

export function packedBytes(tiling: ContractTiling, side: Side): number {
  const width = productOf(paddedSizes(tiling, lastOf(side.axes)), side.axes);
  return roundUp(width * termsIn(tiling, side) * elementBytes(side.operand), CACHE_LINE);
}

/** Gives the panels, which start at `address`. */
export function pack(
  context: Context,
  tiling: ContractTiling,
  tile: Tile,
  outer: Block,
  { operand, axes }: Side,
  address: Value,
): View {
  const { fn } = context;
  const { sizes, steps, inner } = tiling;
  const axis = lastOf(axes);
  const inPanel = packedStrides(sizes, inner, steps[axis]);
  const ofPanel = packedStrides(paddedSizes(tiling, axis), axes, termsIn(tiling, { operand, axes }));
  const strides = inPanel.map((stride, each) => stride + ofPanel[each]);
  const panels = {
    ...viewFrom(fn, tile, address, computeDTypeOf(operand.buffer.dtype), strides),
    blockStrides: inPanel.with(axis, 1),
  };
  // The operand is read in the order of memory. Only a transposition needs several terms at once.
  const isAlong = operand.strides[axis] === 1;
  const [order, by] = isAlong ? [[...inner, ...axes], steps.with(lastOf(inner), 1)] : [[...axes, ...inner], steps];
  const source = viewOf(context, operand);
  const termBytes = operand.strides[lastOf(inner)] * bytesPerElement(operand.buffer.dtype);
  const ahead = isUncached(fn.processor, operand.buffer) ? termBytes * (isAlong ? ROWS_AHEAD : TERMS_AHEAD) : 0;
  walk(fn, tile, order, by, outer, (block) => {
    for (const vector of vectorsOf(fn, block, axis)) {
      if (ahead !== 0 && vector.shift[lastOf(inner)] === 0) prefetch(fn, placesIn(fn, source, vector), ahead);
      writeView(fn, panels, vector, readView(fn, source, vector));
    }
  });
  return panels;
}
