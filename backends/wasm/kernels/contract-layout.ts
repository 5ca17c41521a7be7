/** Chooses a contraction's block of registers, its tiles, and which operands to pack. */
import { bytesPerElement } from "../../../core/dtype.js";
import { range, sizeOf } from "../../../core/shape.js";
import type { Address, ContractKernel, Role } from "../../lower/index.js";
import { LANES } from "../vector/lanes.js";
import { cheapestAxis, padding } from "./cost.js";
import { countTiles, endingIn, growTile, productOf, roundUp, stepsOf, type Sizes } from "./loops.js";
import { PARALLEL_WORK, TILE_WORK } from "./routine.js";
import { cut, ENOUGH_TILES, type Cuts } from "./segments.js";

/** The block of registers is 4 rows of two vectors, which with its operands fills the 15 that V8 uses on x86-64. */
export const BLOCK_ROWS = LANES;
const PANEL_BYTES = 32;
const STRETCH = 256;
/** The most rows of a tile, and the most bytes in a row of it. Its panels fill about a quarter of an L2 cache. */
const TILE_ROWS = 256;
const TILE_ROW_BYTES = 1024;
/** Enough that a thread which starts late leaves the others something to take over. */
const TILES_PER_THREAD = 4;
/** What an L1 cache holds. */
const NEAR_BYTES = 2 ** 15;
/** The stretch where the wide operand is used too little to be packed, and its rows are read side by side. */
const STREAMED_STRETCH = 8;

/** The vector axis is the last of `columns`, along which `wide` moves. The block's rows are the last of `rows`. */
export interface Roles {
  readonly batch: readonly number[];
  readonly rows: readonly number[];
  readonly columns: readonly number[];
  readonly inner: readonly number[];
  readonly tall: Address;
  readonly wide: Address;
}

export interface Layout extends Roles, Cuts {
  readonly steps: Sizes;
  /** Those of a tile, and of a stretch along the inner axes. */
  readonly sizes: Sizes;
  readonly packsTall: boolean;
  readonly packsWide: boolean;
}

export const lastOf = (axes: readonly number[]): number => axes[axes.length - 1];

/** Either operand may be the wide one: the choice goes by idle lanes, strided stores and strided packing. */
export function assignRoles({ extents, roles, left, right, target }: ContractKernel): Roles {
  const playing = (role: Role): number[] => range(roles.length).filter((axis) => roles[axis] === role);
  const [batch, inner] = [playing("batch"), playing("inner")];
  const sidesOf = (axis: number): Pick<Roles, "rows" | "columns" | "tall" | "wide"> =>
    roles[axis] === "column"
      ? { rows: playing("row"), columns: playing("column"), tall: left, wide: right }
      : { rows: playing("column"), columns: playing("row"), tall: right, wide: left };
  const costAlong = (axis: number): number => {
    const { rows, columns, tall, wide } = sidesOf(axis);
    const stores = target.strides[axis] === 1 ? 0 : 32 / Math.min(productOf(extents, inner), STRETCH);
    // A read against the grain is paid once for all the rows, or columns, that a tile has.
    const reads = (stride: number, sharers: readonly number[]): number =>
      (stride === 1 ? 1 : 6) / Math.min(productOf(extents, sharers), TILE_ROWS);
    const operands = reads(wide.strides[axis], rows) + reads(tall.strides[lastOf(inner)], columns);
    return padding(extents, axis) * (extents[axis] <= LANES ? 1.3 : 1) + stores + operands;
  };
  const axis = cheapestAxis([...playing("row"), ...playing("column")], costAlong);
  const { rows, columns, tall, wide } = sidesOf(axis);
  const rowAxis = cheapestAxis(rows, (each) => Math.max(1.15, roundUp(extents[each], BLOCK_ROWS) / extents[each]));
  return { batch, inner, tall, wide, rows: endingIn(rows, rowAxis), columns: endingIn(columns, axis) };
}

export function layOut({ extents }: ContractKernel, roles: Roles, threads: number): Layout {
  const { batch, rows, columns, inner, tall, wide } = roles;
  const [height, width, depth] = [rows, columns, inner].map((axes) => productOf(extents, axes));
  const [bytes, work] = [bytesPerElement(wide.buffer.dtype), sizeOf(extents)];
  const panel = PANEL_BYTES / bytes;
  const steps = stepsOf(extents.length, [lastOf(rows), BLOCK_ROWS], [lastOf(columns), panel], [lastOf(inner), LANES]);

  const isContiguous = wide.strides[lastOf(columns)] === 1;
  const isNear = width * depth * bytes <= NEAR_BYTES || (width <= 2 * panel && wide.strides[lastOf(inner)] === width);
  const isStreamed = isContiguous && !isNear && height <= 2 * BLOCK_ROWS;
  const packsWide = isContiguous ? !isNear && !isStreamed : height > BLOCK_ROWS || !isNear;
  const packsTall = Math.abs(tall.strides[lastOf(inner)]) * bytes >= 64 && width > 2 * panel && depth > 16;

  // A narrow tile can afford a longer stretch, which reads the tall operand in longer runs.
  const length = isStreamed ? STREAMED_STRETCH : width <= 2 * panel ? 4 * STRETCH : STRETCH;
  const stretch = growTile(
    extents,
    steps.map((step, axis) => Math.min(step, extents[axis])),
    inner,
    length,
  );
  const sizesFor = (tileRows: number, tileColumns: number): Sizes => {
    const sizes = growTile(extents, growTile(extents, stretch, rows, tileRows), columns, tileColumns);
    return growTile(extents, sizes, batch, TILE_WORK / (productOf(sizes, [...rows, ...columns]) * depth));
  };

  // Segments change the order of a sum, so they go by the shape. Tiles do not, and shrink to suit the threads.
  const most = Math.min(2 ** 17 / (work / depth), depth / 1024, work / TILE_WORK, ENOUGH_TILES);
  const cuts = cut(countTiles(extents, stretch, inner), work < PARALLEL_WORK ? 1 : most);
  const wanted = threads === 1 || work < PARALLEL_WORK ? 1 : Math.min(TILES_PER_THREAD * threads, work / TILE_WORK);
  let tileRows = Math.min(height, Math.max(TILE_ROWS, TILE_WORK / (width * depth)));
  let tileColumns = Math.min(width, ((isStreamed ? 8 : 1) * TILE_ROW_BYTES) / bytes);
  while (
    cuts.segments * countTiles(extents, sizesFor(tileRows, tileColumns), [...batch, ...rows, ...columns]) <
    wanted
  ) {
    // Each tile reads, and perhaps packs, its share of both operands. Halve the side that adds less of that.
    const [byRows, byColumns] = [(packsWide ? 4 : 1) / tileRows, (packsTall ? 4 : 1) / tileColumns];
    if (tileRows > 4 * BLOCK_ROWS && (byRows <= byColumns || tileColumns <= 2 * panel)) tileRows /= 2;
    else if (tileColumns > 2 * panel) tileColumns /= 2;
    else break;
  }
  return { ...roles, ...cuts, steps, sizes: sizesFor(tileRows, tileColumns), packsTall, packsWide };
}
